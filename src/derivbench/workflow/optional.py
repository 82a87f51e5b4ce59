"""Like `stages.py`, for the rules with pretrained models and for the spelling track."""

from typing import Any

from derivbench import bundle
from derivbench.compute import pretrained
from derivbench.config.spaces import EncoderSettings
from derivbench.config.spelling import NEURAL, PROPOSERS
from derivbench.io import fingerprint
from derivbench.workflow.stages import Named, Stages

ENVIRONMENT = str(bundle.ROOT / "envs/derivbench.yaml")
NEURAL_ENVIRONMENT = str(bundle.ROOT / "envs/neural.yaml")
_USED = {
    "lstm": ("beam", "steps"),
    "transformer": ("beam", "steps"),
    "pretrained": ("language_model", "shots", "shortlist"),
}


class OptionalStages:
    def __init__(self, stages: Stages) -> None:
        self.stages, self.plan, self.config = stages, stages.plan, stages.config
        self.spelling = self.config.spelling
        self._models = {
            name: {"kind": "AutoModel", "name": spec.encoder, "revision": spec.revision}
            for name, spec in self.config.spaces.items()
            if spec.encoder
        }
        language_model = {"kind": "AutoModelForCausalLM", "name": self.spelling.language_model}
        self._models[""] = language_model | {"revision": None}  # no space can have this name

    def check_extra(self) -> None:
        wanted = [f"space {name}" for name in self.plan.spaces if name in self._models]
        if "spelling" in self.stages.targets:
            wanted += [
                f"the spelling model {name}" for name in self.spelling.models if name in NEURAL
            ]
        for purpose in wanted:
            pretrained.require(purpose)

    def _receipt(self, owner: str) -> str:
        return f"{self.plan.work}/downloads/models/{fingerprint.of_text(self._models[owner])}.txt"

    def receipts(self) -> list[str]:
        """The language model counts once the configuration has a `spelling` section."""
        owners = [name for name in self.plan.spaces if name in self._models]
        asked = "spelling" in self.config.model_fields_set and "pretrained" in self.spelling.models
        return [self._receipt(owner) for owner in owners + [""] * asked]

    def model_settings(self, w: Any) -> Named:
        return next(model for model in self._models.values() if fingerprint.of_text(model) == w.key)

    def embed_input(self, w: Any) -> Named:
        spec = self.config.spaces[w.space]
        lent = [f"{self.plan.work}/spaces/{spec.vocabulary}"] if spec.vocabulary else []
        listed = self.stages.user.needed([spec.words], f"space {w.space}")
        return {"words": lent or listed, "receipt": self._receipt(w.space)}

    def embed_settings(self, w: Any) -> Named:
        spec = self.config.spaces[w.space]
        stamp = self.stages.user.stamp(spec.words, spec.encoder)
        return {"encoding": spec.only(*EncoderSettings.model_fields), "stamp": stamp}

    def _ranks(self, dataset: str, space: str, model: str) -> str:
        return f"{self.plan.work}/spelling/{dataset}/{space}/{model}.parquet"

    def spell_input(self, w: Any) -> Named:
        reranks = w.model == "pretrained"
        others = [name for name in PROPOSERS if name in self.spelling.models] or PROPOSERS[:2]
        return {
            "space": self.plan.folder(w.space),
            "pairs": self.stages.pairs(w.dataset, w.space),
            "others": [self._ranks(w.dataset, w.space, name) for name in others if reranks],
            "receipt": [self._receipt("")] * reranks,
        }

    def spell_settings(self, w: Any) -> Named:
        used = self.spelling.only(*_USED.get(w.model, ()))
        stamp = self.stages.user.stamp(used.get("language_model"))
        return {"model": w.model, "spelling": used, "seed": self.plan.run.seed, "stamp": stamp}

    def spell_environment(self, w: Any) -> str:
        return NEURAL_ENVIRONMENT if w.model in NEURAL else ENVIRONMENT

    def spelling_input(self, w: Any) -> Named:
        models = dict.fromkeys(self.spelling.models)
        ranks = [
            self._ranks(*experiment, model)
            for experiment in self.plan.experiments
            for model in models
        ]
        return self.stages.ranks_input([]) | {"ranks": ranks}

    def spelling_settings(self, w: Any) -> Named:
        run = self.plan.description(list(dict.fromkeys(self.spelling.models)), ["none"])
        return {
            "description": run.model_dump(include={"experiments", "methods", "scalings", "seed"})
        }
