"""What a configuration asks for: which jobs there are, and where their files lie."""

import math
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from derivbench import bundle
from derivbench.config import naming
from derivbench.config.errors import InputError
from derivbench.config.locations import Download, presentable
from derivbench.config.project import Config
from derivbench.io import fingerprint
from derivbench.methods.registry import Registry
from derivbench.results.run import Experiment, Run
from derivbench.search.scalings import USUAL_DEPTH, Scalings

EQUAL = "@equal"
SHARD_ROWS = 350_000
"""The most rows in a stripe, so that a shard takes about a minute on two cores."""


class Plan:
    """Raises `InputError` for a selection that cannot run."""

    def __init__(self, config: Config) -> None:
        self.config, self.run = config, config.run
        self.results, self.work, self.logs = (
            config.paths.results,
            config.paths.work,
            config.paths.logs,
        )
        for file in config.rules:
            if not os.path.isfile(file):
                raise InputError(f"rules: {file}: no such file")
        self.experiments = config.experiments()
        if not self.experiments:
            raise InputError(
                f"run: no dataset has a selected space of its language ({self._languages()})"
            )
        self.spaces = list(dict.fromkeys(space for _, space in self.experiments))
        self.datasets = list(dict.fromkeys(dataset for dataset, _ in self.experiments))
        self.registry = Registry(config.modules)
        self.registry.refuse_taken(config.predicted)
        self.batches: dict[str, list[str]] = {}
        """Methods of one module are trained in one job, and retrieved in one pass."""
        for name in self.run.methods:
            if name not in config.predicted:
                naming.resolve("method", name, [*self.registry.methods, *config.predicted])
            module = f"predicted-{name}" if name in config.predicted else self.registry[name].module
            self.batches.setdefault(module.removeprefix("derivbench.methods."), []).append(name)
        self.depth = max(USUAL_DEPTH, *map(self.depth_of, self.batches))

    def _languages(self) -> str:
        chosen = {n: self.config.datasets[n].language for n in self.run.datasets}
        spaces = {n: self.config.spaces[n].language for n in self.run.spaces}
        return ", ".join(
            f"{name} is {language}" for name, language in [*chosen.items(), *spaces.items()]
        )

    def methods(self, batch: str) -> list[str]:
        if batch == "sweep":
            return [f"bestadd{k}" for k in sorted(set(self.config.sweep.exemplars))]
        return self.batches[batch]

    def scalings(self, batch: str) -> list[str]:
        if batch == "sweep":
            return ["none", *(f"ls{k}" for k in sorted(set(self.config.sweep.neighbors)))]
        return self.run.scalings

    def predicted(self, batch: str, dataset: str, space: str) -> str | None:
        template = self.config.predicted.get(self.methods(batch)[0]) if batch != "sweep" else None
        return template and template.replace("{dataset}", dataset).replace("{space}", space)

    def own_depth(self, batch: str) -> int:
        """The neighbors that a batch's methods need of each row."""
        ours = [name for name in self.methods(batch) if name not in self.config.predicted]
        return max((self.registry[name].neighbors for name in ours), default=0)

    def depth_of(self, batch: str) -> int:
        return max(
            self.own_depth(batch), *(Scalings()[name].depth for name in self.scalings(batch))
        )

    def peers(self, space: str) -> list[str]:
        language = self.config.spaces[space].language
        return sorted(s for s in self.spaces if self.config.spaces[s].language == language)

    def stored(self, space: str) -> str:
        """The name under which the space that is searched is stored."""
        return space + EQUAL if self.run.equal_terms and len(self.peers(space)) > 1 else space

    def folder(self, space: str) -> str:
        return f"{self.work}/spaces/{self.stored(space)}"

    def recipe(self, space: str) -> str:
        """A hash of the settings that shape a stored space."""
        settings = self.config.spaces[space].model_dump_json(
            exclude={"shards", "note", "cite", "language"}, exclude_defaults=True
        )
        return fingerprint.of_text(settings)

    def table(self, space: str, depth: int, sweep: bool = False) -> list[str]:
        """The shallowest existing table that is deep enough, or the one that this run makes.

        New tables are always deeper than those before, so the choice never changes later.
        """
        if not depth:
            return []
        folder = f"{self.work}/neighbors/{self.stored(space)}"
        names = os.listdir(folder) if os.path.isdir(folder) else []
        depths = [int(found[1]) for name in names if (found := re.fullmatch(r"k(\d+)\.npy", name))]
        new = max(depth, self.depth, self.depth_of("sweep") if sweep else 0)
        chosen = min((k for k in depths if k >= depth), default=new)
        return [f"{folder}/k{chosen}.npy"]

    def location(self, kind: str, name: str) -> str | Download | None:
        if kind == "datasets":
            return self.config.datasets[name].pairs
        return self.config.spaces[name].vectors or self.config.spaces[name].corpus

    def source(self, kind: str, name: str) -> list[str]:
        """The input that stands for an entry's file: itself, or the receipt of its download.

        An embedded list is none, since a reinstall would move it; its hash is a setting instead.
        """
        location = self.location(kind, name)
        if isinstance(location, str):
            return [] if Path(location).is_relative_to(bundle.ROOT / "resources") else [location]
        return [f"{self.work}/downloads/{kind}/{name}.json"]

    @cached_property
    def receipts(self) -> list[str]:
        spaces = list(self.spaces)
        for space in spaces:
            if (lender := self.config.spaces[space].vocabulary) and lender not in spaces:
                spaces.append(lender)
        entries = [*(("spaces", n) for n in spaces), *(("datasets", n) for n in self.datasets)]
        return [self.source(*e)[0] for e in entries if isinstance(self.location(*e), Download)]

    def description(
        self, methods: list[str] | None = None, scalings: list[str] | None = None
    ) -> Run:
        datasets, spaces = self.config.datasets, self.config.spaces
        experiments = [
            Experiment(
                dataset=d,
                space=s,
                note=spaces[s].note,
                cite=[text for text in (datasets[d].cite, spaces[s].cite) if text],
                **datasets[d].only("language", "edition_of", "rating", "breakdown"),
            )
            for d, s in self.experiments
        ]
        methods = methods or self.run.methods
        return Run(
            experiments=experiments,
            methods=methods,
            scalings=scalings or self.run.scalings,
            seed=self.run.seed,
            equal_terms=any(self.stored(s) != s for s in self.spaces),
            skips={
                m: dict(self.registry[m].skip)
                for m in self.run.methods
                if m not in self.config.predicted
            },
            configuration=self._shown(),
        )

    def _shown(self) -> dict[str, Any]:
        """The selected part of the configuration, fit for a page that gets passed around."""
        chosen: Any = {
            "spaces": set(self.spaces),
            "datasets": set(self.datasets),
            "modules": True,
            "predicted": True,
        }
        used = self.config.model_dump(mode="json", include=chosen, exclude_defaults=True)
        return dict(presentable(used | {"run": self.run.model_dump()}))


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint."""
    return "|".join(map(re.escape, names))


def shard_count(wanted: int | None, rows: int) -> int:
    """One, or twice a square: the counts for which all shards have equal work."""
    if wanted is None:
        wanted = 1 if rows < 2 * SHARD_ROWS else math.ceil(rows / SHARD_ROWS / 2) ** 2 * 2
    return 1 if wanted == 1 else math.ceil(math.sqrt(wanted / 2)) ** 2 * 2
