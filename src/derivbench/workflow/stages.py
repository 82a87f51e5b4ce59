"""The inputs and the tracked settings of each rule, as functions of its wildcards.

A stage gets only the settings that affect it, so that a change reruns no other.
"""

from pathlib import Path
from typing import Any

from derivbench.config.datasets import PairSettings
from derivbench.config.locations import Download
from derivbench.config.spaces import SpaceSpec, TrainingSettings, VectorSettings
from derivbench.methods.registry import code_of
from derivbench.results.run import PAGE, where
from derivbench.search.scalings import USUAL_DEPTH, Scalings
from derivbench.workflow.plan import EQUAL, Plan, shard_count
from derivbench.workflow.wiring import UserFiles, rows

Named = dict[str, Any]


def reading_of(spec: SpaceSpec) -> Named:
    if spec.vectors is not None:
        return spec.only(*VectorSettings.model_fields)
    made = {"format": "binary"} if spec.corpus else {}
    tagged = {"tagged": True} if spec.tokens == "lemma_POS" else {}
    return spec.only("lowercase", "tagged", "joiner", "candidates") | made | tagged


class Stages:
    def __init__(self, plan: Plan, workflow: Any) -> None:
        self.plan, self.config, self.user = plan, plan.config, UserFiles(workflow)
        self._workflow = workflow

    def _download(self, kind: str, name: str) -> Named | None:
        location = self.plan.location(kind, name)
        return (
            location.model_dump(exclude_defaults=True) if isinstance(location, Download) else None
        )

    def fetch_settings(self, w: Any) -> Named:
        return {"location": self._download(w.kind, w.name)}

    def _source(self, space: str) -> list[str]:
        return self.user.needed(self.plan.source("spaces", space), f"space {space}")

    def corpus_input(self, w: Any) -> Named:
        return {"source": self._source(w.space)}

    def corpus_settings(self, w: Any) -> Named:
        spec = self.config.spaces[w.space]
        return {
            "spec": spec.only(
                *TrainingSettings.model_fields, "language", "member", "lowercase", "tagged"
            ),
            "download": self._download("spaces", w.space),
            "stamp": self.user.stamp(spec.corpus),
        }

    def store_input(self, w: Any) -> Named:
        spec = self.config.spaces[w.space]
        made = f"{self.plan.results}/vectors/{w.space}.{'bin' if spec.corpus else 'parquet'}"
        return {
            "source": self._source(w.space) if spec.vectors else [made],
            "lists": self.user.needed([spec.words, spec.candidates.words], f"space {w.space}"),
        }

    def store_settings(self, w: Any) -> Named:
        spec = self.config.spaces[w.space]
        return {
            "reading": reading_of(spec),
            "recipe": self.plan.recipe(w.space),
            "download": self._download("spaces", w.space) if spec.vectors else None,
            "stamp": self.user.stamp(spec.vectors, spec.words, spec.candidates.words),
        }

    def narrow_input(self, w: Any) -> Named:
        return {"peers": [f"{self.plan.work}/spaces/{name}" for name in self.plan.peers(w.space)]}

    def narrow_settings(self, w: Any) -> Named:
        return {"which": self.plan.peers(w.space).index(w.space)}

    def filter_input(self, w: Any) -> Named:
        source, advice = (
            self.plan.source("datasets", w.dataset),
            self.config.datasets[w.dataset].obtain,
        )
        return {
            "source": self.user.needed(source, f"dataset {w.dataset}", advice),
            "space": self.plan.folder(w.space),
        }

    def filter_settings(self, w: Any) -> Named:
        spec = self.config.datasets[w.dataset]
        return {
            "name": f"{w.dataset} in {w.space}",
            "listing": spec.only(*PairSettings.model_fields),
            "folding": self.plan.run.only("folds", "seed"),
            "download": self._download("datasets", w.dataset),
            "embedded": ""
            if self.plan.source("datasets", w.dataset)
            else Path(str(spec.pairs)).name,
            "stamp": self.user.stamp(spec.pairs),
        }

    def shard_files(self, w: Any, checkpoint: Any) -> list[str]:
        name = w.stored.removesuffix(EQUAL)
        count = shard_count(
            self.config.spaces[name].shards, rows(checkpoint.get(space=name).output[0])
        )
        return [
            f"{self.plan.work}/shards/{w.stored}/k{w.k}/{n}-of-{count}.npy" for n in range(count)
        ]

    def _table(self, space: str, depth: int) -> list[str]:
        return self.plan.table(space, depth, sweep="sweep" in self.targets)

    def hubness_input(self, w: Any) -> Named:
        depth = max(USUAL_DEPTH, *(Scalings()[name].depth for name in self.plan.run.scalings))
        return {"space": self.plan.folder(w.space), "table": self._table(w.space, depth)}

    def hubness_settings(self, w: Any) -> Named:
        return {"scalings": self.plan.run.scalings, "seed": self.plan.run.seed}

    def pairs(self, dataset: str, space: str) -> str:
        return f"{self.plan.work}/pairs/{dataset}/{space}.parquet"

    def _batch_input(self, w: Any, depth: int) -> Named:
        return {
            "space": self.plan.folder(w.space),
            "pairs": self.pairs(w.dataset, w.space),
            "table": self._table(w.space, depth),
        }

    def _ours(self, batch: str) -> list[Any]:
        names = [name for name in self.plan.methods(batch) if name not in self.config.predicted]
        return [self.plan.registry[name] for name in names]

    def _batch_settings(self, w: Any) -> Named:
        modules = {method.module for method in self._ours(w.batch)}
        return {
            "modules": [
                name for name, module in self.plan.registry.loaded.items() if module in modules
            ],
            "depth": self.plan.own_depth(w.batch),
        }

    def train_input(self, w: Any) -> Named:
        given = self.plan.predicted(w.batch, w.dataset, w.space)
        advice = "The target `folds` exports the folds to predict on."
        predicted = self.user.needed([given], f"method {self.plan.methods(w.batch)[0]}", advice)
        return self._batch_input(w, self.plan.own_depth(w.batch)) | {"predicted": predicted}

    def train_settings(self, w: Any) -> Named:
        ours, given = self._ours(w.batch), self.plan.predicted(w.batch, w.dataset, w.space)
        normalised = any("isf" not in method.skip for method in ours)
        return self._batch_settings(w) | {
            "methods": self.plan.methods(w.batch),
            "with_training": normalised and "isf" in self.plan.scalings(w.batch),
            "seed": self.plan.run.seed,
            "stamp": [*(code_of(method.module) for method in ours[:1]), *self.user.stamp(given)],
        }

    def retrieve_input(self, w: Any) -> Named:
        return self._batch_input(w, self.plan.depth_of(w.batch))

    def retrieve_settings(self, w: Any) -> Named:
        skips = {method.name: dict(method.skip) for method in self._ours(w.batch) if method.skip}
        return self._batch_settings(w) | {"scalings": self.plan.scalings(w.batch), "skips": skips}

    def ranks_input(self, batches: Any) -> Named:
        plan = self.plan
        return {
            "spaces": [plan.folder(space) for _, space in plan.experiments],
            "pairs": [self.pairs(*experiment) for experiment in plan.experiments],
            "ranks": [
                f"{plan.work}/ranks/{d}/{s}/{b}.parquet"
                for d, s in plan.experiments
                for b in batches
            ],
        }

    def tables_settings(self, w: Any) -> Named:
        return {"description": self.plan.description().model_dump()}

    def sweep_settings(self, w: Any) -> Named:
        run = self.plan.description(self.plan.methods("sweep"), self.plan.scalings("sweep"))
        return {
            "description": run.model_dump(include={"experiments", "methods", "scalings", "seed"})
        }

    @property
    def targets(self) -> set[str]:
        """What the run was asked for. It is known only once the Snakefile has been read."""
        return set(self._workflow.dag_settings.targets)

    def extras(self, w: Any) -> list[str]:
        asked = sorted(self.targets & {"sweep", "spelling"})
        return [f"{self.plan.results}/tables/{target}.tsv" for target in asked]

    def figures(self) -> list[str]:
        kinds = ("methods", "recall", "patterns")
        names = [f"{kind}/{d}/{s}" for kind in kinds for d, s in self.plan.experiments]
        return names + [f"hubness/{space}" for space in self.plan.spaces]

    def report_settings(self, w: Any) -> Named:
        return {"stamp": self.user.stamp(str(PAGE))}

    def summary(self) -> str:
        """The end of a run. Partial targets leave the main table as it was, so it is not shown."""
        if self.targets - {"all", "default", "tables", "sweep", "spelling"}:
            return ""
        folder = Path(self.plan.results)
        shown = [folder / f"tables/{name}.md" for name in ["main", *self.targets & {"spelling"}]]
        tables = "".join(f"\n{t.read_text(encoding='utf-8')}" for t in shown if t.exists())
        return tables and f"{tables}\n{where(folder)}\n"
