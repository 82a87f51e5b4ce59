"""From a corpus to trained vectors."""

import os
from pathlib import Path

from derivbench.config.corpora import (
    LEMMATIZER_SETTINGS,
    TEXT_SETTINGS,
    Repository,
    TrainingSettings,
)
from derivbench.config.locations import Download
from derivbench.io import checksums
from derivbench.pipeline.inputs import File, Input
from derivbench.pipeline.plan import sources
from derivbench.pipeline.plan.project import Plan, once
from derivbench.pipeline.stages.collect_files import collect_files
from derivbench.pipeline.stages.export_repository import export_repository
from derivbench.pipeline.stages.extract_text import extract_text
from derivbench.pipeline.stages.lemmatize_shard import lemmatize_shard
from derivbench.pipeline.stages.train_space import train_space
from derivbench.pipeline.step import Step


def trained(plan: Plan, name: str) -> Step:
    """It lies among the results, since `work` holds only what can be made again."""
    spec = plan.config.spaces[name]
    shaping = [*TrainingSettings.model_fields, "language", "member", "encoding", "lowercase"]
    return Step(
        train_space,
        plan.results / "vectors",
        corpus=_parts(plan, name),
        model=_model_folder(plan, name),
        lemmatized=_shards(plan, name) if spec.lemmatizer else [],
        training=spec.only(*shaping, "tagged"),
        published=str(plan.results / f"vectors/{name}.bin"),
        label=name,
        **_named_formats(plan, name),
    )


def _shards(plan: Plan, name: str) -> list[Step]:
    """Spaces that differ only in their training get the same keys here, and share the work."""
    spec = plan.config.spaces[name]
    text = Step(
        extract_text,
        plan.work,
        corpus=_parts(plan, name),
        reading=spec.only("language", *TEXT_SETTINGS),
        label=name,
        **_named_formats(plan, name),
    )
    return [
        Step(
            lemmatize_shard,
            plan.work,
            text=text,
            model=_model_folder(plan, name),
            lemmatizing=spec.only("language", *LEMMATIZER_SETTINGS),
            number=number,
            total=spec.lemmatizer_shards,
            label=name,
        )
        for number in range(spec.lemmatizer_shards)
    ]


@once
def _model_folder(plan: Plan, name: str) -> File | None:
    model = plan.config.spaces[name].spacy_model
    return File(model) if model and os.path.isdir(os.path.expanduser(model)) else None


@once
def _parts(plan: Plan, name: str) -> list[Input]:
    return [_part(plan, part, name) for part in _listed(plan, name)]


def _listed(plan: Plan, name: str) -> list[str | Download | Repository]:
    corpus = plan.config.spaces[name].corpus
    assert corpus
    return corpus if isinstance(corpus, list) else [corpus]


def _named_formats(plan: Plan, name: str) -> dict[str, list[str | None]]:
    """A file is known by its content, but its name can decide how that is read."""
    from derivbench.corpora import formats

    names: list[str] = []
    for part in _listed(plan, name):
        if not isinstance(part, Repository):
            names += part.files if isinstance(part, Download) else [part]
    told: list[str | None] = [formats.by_name(name) for name in names]
    return {"keyed_on": told} if any(told) and not plan.config.spaces[name].corpus_format else {}


def _part(plan: Plan, part: str | Download | Repository, name: str) -> Input:
    if isinstance(part, Repository):  # the commit says what it holds, wherever it comes from
        content = [part.commit.lower(), part.files, part.exclude]
        return Step(export_repository, plan.work, repository=part, keyed_on=content, label=name)
    if isinstance(part, str) and set(part) & set("*?[") and not Path(part).exists():
        return Step(
            collect_files, plan.work, pattern=part, keyed_on=lambda: _checksum(part), label=name
        )
    return sources.source(plan, part, "space", name)


def _checksum(pattern: str) -> str:
    from derivbench.corpora import parts

    matched = parts.by_name(pattern)
    return checksums.combined({name: checksums.of_file(file) for name, file in matched.items()})
