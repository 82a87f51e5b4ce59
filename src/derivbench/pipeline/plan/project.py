"""A configuration, checked and ready to be planned."""

from collections.abc import Callable, Collection, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from derivbench.config import naming
from derivbench.config.errors import InputError
from derivbench.config.project import Config
from derivbench.pipeline.extensions import Extensions
from derivbench.pipeline.inputs import InMemory

Arguments = ParamSpec("Arguments")
Planned = TypeVar("Planned")


class Plan:
    """Raises `InputError` for a selection that cannot run.

    targets: The optional targets that were asked for, such as "sweep".
    objects: What a Python caller passed in place of files, by the path that stands for each.
    functions: Methods and scalings that a Python caller passed.
    scratch: Another folder than `work` for the steps that involve pairs.
    """

    def __init__(
        self,
        config: Config,
        targets: Collection[str] = (),
        objects: Mapping[str, InMemory] | None = None,
        functions: Collection[Callable] = (),
        scratch: Path | None = None,
    ) -> None:
        self.config, self.run, self.targets = config, config.run, set(targets)
        self.results, self.work = Path(config.paths.results), Path(config.paths.work)
        self.scratch = scratch or self.work
        self.objects = objects or {}
        self.functions = InMemory(list(functions), "functions") if functions else None
        self.planned: dict[Any, Any] = {}
        for file in config.rules:
            if not Path(file).is_file():
                raise InputError(f"rules: {file}: no such file")
        self.experiments = config.experiments()
        if not self.experiments:
            raise InputError(
                f"run: no dataset has a selected space of its language ({self._languages()})"
            )
        self.spaces = list(dict.fromkeys(space for _, space in self.experiments))
        self.datasets = list(dict.fromkeys(dataset for dataset, _ in self.experiments))
        self.retrained: dict[str, str] = {}
        """The copies that the target `repeats` trains with other seeds, and their originals."""
        self._add_retrained_spaces()
        self.extensions = Extensions(config.modules, functions)
        self.methods, self.scalings = self.extensions.methods, self.extensions.scalings
        self.methods.refuse_taken(config.predicted)
        for name in self.run.methods:
            naming.resolve("method", name, [*self.methods.methods, *config.predicted])
        for name in config.controls.letters:
            if self.methods[name].neighbors:
                raise InputError(
                    f"controls.letters: {name} needs a table of neighbors, which the control "
                    "does not make; choose another method, such as avgadd"
                )
        self.depth = self.depth_for(self.run.methods, self.run.scalings)

    def _add_retrained_spaces(self) -> None:
        entries = dict(self.config.spaces)
        for name in self.spaces:
            spec = entries[name]
            for number in range(1, self.config.repeats.training if spec.corpus else 0):
                seed = (spec.seed + number) % 2**32
                copy = f"{name}+seed{seed}"  # no name of the user's has a plus
                entries[copy] = spec.model_copy(update={"seed": seed})
                self.retrained[copy] = name
        self.config = self.config.model_copy(update={"spaces": entries})

    def _languages(self) -> str:
        entries: list[tuple[str, Any]] = [(n, self.config.datasets[n]) for n in self.run.datasets]
        entries += [(name, self.config.spaces[name]) for name in self.run.spaces]
        return ", ".join(f"{name} is {entry.language}" for name, entry in entries)

    def trained(self, methods: Collection[str]) -> list[str]:
        """The methods that were not predicted elsewhere."""
        return [name for name in methods if name not in self.config.predicted]

    def depth_for(self, methods: Collection[str], scalings: Collection[str]) -> int:
        """The neighbors that these methods and scalings need of each row."""
        depths = [self.methods[name].neighbors for name in self.trained(methods)]
        return max(depths + [self.scalings[name].depth for name in scalings])


def once(
    function: Callable[Concatenate[Plan, Arguments], Planned],
) -> Callable[Concatenate[Plan, Arguments], Planned]:
    """Plan a step once, however many others need it, so that its files are hashed once."""

    @wraps(function)
    def remembered(plan: Plan, /, *given: Arguments.args, **named: Arguments.kwargs) -> Planned:
        call = (function, given, tuple(named.items()))
        if call not in plan.planned:
            plan.planned[call] = function(plan, *given, **named)
        return plan.planned[call]

    return remembered
