"""From an entry under `spaces` to the stored space that is searched."""

import glob
from typing import Any

from derivbench.config.errors import InputError, unknown
from derivbench.config.spaces import EncoderSettings, Matching, VectorSettings
from derivbench.pipeline.inputs import File, Input
from derivbench.pipeline.plan import corpora, sources
from derivbench.pipeline.plan.project import Plan, once
from derivbench.pipeline.stages.choose_candidates import choose_candidates
from derivbench.pipeline.stages.embed_words import embed_words
from derivbench.pipeline.stages.narrow_space import narrow_space
from derivbench.pipeline.stages.store_space import store_space
from derivbench.pipeline.step import Step


@once
def vectors(plan: Plan, name: str) -> Input:
    """The file, the download, or the folder that training makes."""
    spec = plan.config.spaces[name]
    if spec.vectors:
        return sources.source(plan, spec.vectors, "space", name)
    return corpora.trained(plan, name) if spec.corpus else _embedded(plan, name)


def _embedded(plan: Plan, name: str) -> Step:
    spec = plan.config.spaces[name]
    lenders = [name]
    while lender := plan.config.spaces[lenders[-1]].vocabulary:
        if lender in lenders:
            raise InputError(f"spaces.{name}.vocabulary: it leads back to {lender}")
        lenders.append(lender)
    return Step(
        embed_words,
        plan.results / "vectors",
        words=with_candidates(plan, spec.vocabulary)
        if spec.vocabulary
        else sources.local_file(spec.words, "space", name),
        **sources.model(plan, "AutoModel", str(spec.encoder), spec.revision),
        encoder=spec.only(*EncoderSettings.model_fields),
        published=str(plan.results / f"vectors/{name}.parquet"),
        label=name,
    )


@once
def stored(plan: Plan, name: str) -> Step:
    """All rows, whichever of them compete."""
    spec, given = plan.config.spaces[name], vectors(plan, name)
    counts = sources.local_file(spec.counts, "space", name)
    if not spec.vectors:
        reading = _reading_of_trained(plan, name)
        return Step(
            store_space,
            plan.work,
            trained=given,
            counts=counts,
            reading=reading,
            keyed_on=[],
            label=name,
        )
    if spec.format:
        _check_format(name, spec.format)
    beside = []
    if spec.format == "gensim" and isinstance(given, File):
        beside = [File(path) for path in sorted(glob.glob(f"{glob.escape(str(given.path))}.*"))]
    return Step(
        store_space,
        plan.work,
        vectors=given,
        beside=beside,
        words=sources.local_file(spec.words, "space", name),
        counts=counts,
        reading=spec.only(*VectorSettings.model_fields.keys() - {"words", "counts", "candidates"}),
        keyed_on=lambda: sources.endings(given),
        label=name,
    )


def _check_format(name: str, format: str) -> None:
    """Now rather than after a long download. The readers are slow to import, so only if named."""
    from derivbench.spaces.reading import formats

    if format not in formats():
        raise InputError(f"spaces.{name}.format: {unknown('format', format, formats())}")


def _reading_of_trained(plan: Plan, name: str) -> dict[str, Any]:
    spec = plan.config.spaces[name]
    reading = spec.only(*Matching.model_fields.keys() - {"encoding"})
    if spec.corpus or spec.counts:
        reading |= spec.only("encoding")
    if spec.corpus:
        reading |= {"format": "binary", "frequency_order": True}
    if spec.tokens == "lemma_POS":
        reading["tagged"] = True
    return reading


@once
def with_candidates(plan: Plan, name: str) -> Step:
    wanted = plan.config.spaces[name].candidates
    if wanted == type(wanted)():
        return stored(plan, name)
    return Step(
        choose_candidates,
        plan.work,
        space=stored(plan, name),
        words=sources.local_file(wanted.words, "space", name),
        wanted=wanted.model_copy(update={"words": None}),
        label=name,
    )


def peers(plan: Plan, name: str) -> list[str]:
    """The spaces that this one shares its words with, itself included."""
    if original := plan.retrained.get(name):
        return [name if peer == original else peer for peer in peers(plan, original)]
    if not plan.run.equal_terms or name not in plan.spaces:
        return [name]
    datasets = {dataset for dataset, space in plan.experiments if space == name}
    return sorted({space for dataset, space in plan.experiments if dataset in datasets})


@once
def searched(plan: Plan, name: str) -> Step:
    names = peers(plan, name)
    if len(names) == 1:
        return with_candidates(plan, name)
    spaces = [with_candidates(plan, peer) for peer in names]
    return Step(narrow_space, plan.work, spaces=spaces, which=names.index(name), label=name)
