"""The configuration: the catalogue, merged with the user's entries, and the selection."""

import os
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from derivbench import bundle
from derivbench.config import limits
from derivbench.config.analyses import Controls, Curves, Headline, Repeats
from derivbench.config.datasets import DatasetSpec, FoldSettings
from derivbench.config.errors import InputError, unknown
from derivbench.config.settings import Name, Settings
from derivbench.config.spaces import SpaceSpec
from derivbench.config.spelling import Spelling

STUDY = ["baseline", "avgadd", "bestadd1", "bestadd3", "bestadd5"]
ANY_LANGUAGE = "und"
"""That of files given to `evaluate`, which meet every other entry."""

FILES = ("config/config.yaml", "config.yaml")
"""Looked for in the working folder; the first one found is used."""

Names = Annotated[
    list[Name],
    BeforeValidator(
        lambda given: [n.strip() for n in given.split(",")] if isinstance(given, str) else given
    ),
    AfterValidator(lambda names: list(dict.fromkeys(names))),
    Field(min_length=1),
]


class Selection(FoldSettings):
    spaces: Names = ["de-lemmas", "en_core_web_lg"]
    datasets: Names = ["pv-open", "kisselew-open", "lazaridou-open"]
    methods: Names = [*STUDY, "scaledadd", "ridge", "ranker"]
    scalings: Names = ["none", "ls15"]
    headline: Headline = Field("recall@5", description="The metric of the tables and the tests.")
    equal_terms: bool = Field(True, description="Narrow a language's spaces to their shared words.")
    scaled_hubness: bool = Field(False, description="Also for large spaces, by a second search.")


class Sweep(Settings):
    exemplars: list[PositiveInt] = Field([1, 2, 3, 5, 10, 20, 50], min_length=1)
    neighbors: list[Annotated[int, Field(ge=1, le=limits.NEIGHBORS)]] = [1, 5, 10, 15, 30]


def _folder(path: str) -> str:
    if set(path) & set("{}") or not path:
        raise InputError("a folder's name cannot be empty or hold braces")
    return os.path.normpath(os.path.expanduser(path))


class Paths(Settings):
    results: Annotated[str, AfterValidator(_folder)] = "results"
    work: Annotated[str, AfterValidator(_folder)] = "work"
    logs: Annotated[str, AfterValidator(_folder)] = "logs"


class Config(Settings):
    spaces: dict[Name, SpaceSpec] = {}
    datasets: dict[Name, DatasetSpec] = {}
    run: Selection = Selection()
    modules: list[str] = Field([], description="Python files or modules with your own methods.")
    predicted: dict[Name, str] = Field({}, description="Vectors predicted elsewhere, as methods.")
    rules: list[str] = Field([], description="Files with your own Snakemake rules.")
    controls: Controls = Controls()
    sweep: Sweep = Sweep()
    curves: Curves = Curves()
    repeats: Repeats = Repeats()
    spelling: Spelling = Spelling()
    paths: Paths = Paths()

    @model_validator(mode="after")
    def _selects_what_exists(self) -> Self:
        borrowed = [spec.vocabulary for spec in self.spaces.values() if spec.vocabulary]
        for key, names, known in (
            ("run.spaces", self.run.spaces, self.spaces),
            ("run.datasets", self.run.datasets, self.datasets),
            ("vocabulary", borrowed, self.spaces),
        ):
            for name in names:
                if name not in known:
                    kind = "dataset" if known is self.datasets else "space"
                    raise InputError(f"{key}: {unknown(kind, name, known)}")
        return self

    def experiments(self) -> list[tuple[str, str]]:
        """Each selected dataset with each selected space of its language."""
        found = []
        for dataset, space in product(self.run.datasets, self.run.spaces):
            languages = {self.datasets[dataset].language, self.spaces[space].language}
            if len(languages - {ANY_LANGUAGE}) < 2:
                found.append((dataset, space))
        return found


def load(given: Mapping[str, Any]) -> Config:
    catalogue = read_yaml(bundle.ROOT / "config/catalogue.yaml")
    for entry in catalogue["datasets"].values():
        if "embedded" in entry:
            entry["pairs"] = str(bundle.ROOT / "resources" / entry.pop("embedded"))
    for entry in catalogue["spaces"].values():
        for key, name in entry.pop("embedded", {}).items():
            entry[key] = str(bundle.ROOT / "resources" / name)
    # A heading with nothing under it is null in YAML.
    whole = merged(catalogue, {k: v for k, v in given.items() if v is not None})
    for kind in ("spaces", "datasets"):
        if isinstance(entries := whole[kind], Mapping):
            whole[kind] = {name: _completed(kind, name, entries) for name in entries}
    return Config.parse(whole)


def _completed(kind: str, name: str, entries: Mapping[str, Any]) -> Any:
    """An entry with `like: other` starts from the other one's settings."""
    entry = entries[name]
    if not isinstance(entry, Mapping) or "like" not in entry:
        return entry
    others = {key: value for key, value in entries.items() if key != name}
    if not isinstance(others.get(like := str(entry["like"])), Mapping):
        raise InputError(f"{kind}.{name}.like: {unknown('entry', like, map(str, others))}")
    changes = {key: value for key, value in entry.items() if key != "like"}
    return merged(_completed(kind, like, others), changes)


def default_file() -> list[Path]:
    """The working folder's configuration file, or none."""
    return [Path(name) for name in FILES if os.path.exists(name)][:1]


def from_files(files: list[Path]) -> Config:
    """As the workflow does it: the working folder's file, then the given ones over it."""
    given: dict[str, Any] = {}
    for file in [*default_file(), *files]:
        given = merged(given, read_yaml(file))
    return load(given)


def merged(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge, except that a file's location is replaced whole, with its checksums."""
    result = dict(below)
    for key, value in above.items():
        both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        whole = key in ("vectors", "corpus", "pairs")
        result[key] = merged(result[key], value) if both and not whole else value
    return result


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        """YAML forbids a key that stands twice, but PyYAML would keep the last."""
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines and name != "<<":
                raise yaml.YAMLError(
                    f"the key {name!r} is given twice, in lines {lines[name]} and {line}; join them"
                )
            lines[name] = line
        return super().construct_mapping(node, deep)


def read_yaml(file: str | Path) -> dict[str, Any]:
    try:
        content = yaml.load(Path(file).read_bytes(), _Loader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{file}: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{file}: expected keys such as `run:` at the top")
    return content
