"""Running a spelling model on the same pairs and folds as the vector methods."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from derivbench.compute import blas, pretrained
from derivbench.config.spelling import NEURAL
from derivbench.corpora import tags
from derivbench.evaluation.records import SCHEMA
from derivbench.evaluation.retrieval import TOP
from derivbench.evaluation.training import Items, items_of
from derivbench.io import progress
from derivbench.spaces.space import Space
from derivbench.spelling import hybrid, ngram, rules
from derivbench.spelling.contract import Context, Example, Lexicon, Proposals, Speller


def speller(name: str) -> Speller:
    if name not in NEURAL:
        return {"rules": rules.spell, "ngram": ngram.spell, "hybrid": hybrid.spell}[name]
    pretrained.require(name)
    from derivbench.spelling import language_model, neural

    return language_model.spell if name == "pretrained" else partial(neural.spell, name)


def examples_of(pairs: pa.Table, items: Items, space: Space) -> list[Example]:
    """A row may have several words, so each word is spelled as the pair list has it."""
    settings = space.about["settings"]
    listed = pairs.select(["base", "derived"]).take(items.pair).to_pydict()
    names: dict[int, set[str]] = {}
    wanted = np.flatnonzero(np.isin(space.rows, [items.base, items.answers[:, 0]]))
    for word, row in zip(
        space.words.take(wanted).to_pylist(), space.rows[wanted].tolist(), strict=True
    ):
        names.setdefault(row, set()).add(tags.split(word)[0] if settings["tagged"] else word)

    def spelled(cell: str, row: int) -> str:
        cell = cell.lower() if settings["lowercase"] else cell
        forms = [
            f for part in (cell, *cell.split("/")) for f in (part.strip(), tags.split(part)[0])
        ]
        return next((form for form in forms if form in names[row]), min(names[row]))

    columns = (items.pattern.tolist(), items.base.tolist(), items.answers[:, 0].tolist())
    return [
        Example(pattern, spelled(base, b), spelled(derived, d), b, d)
        for base, derived, pattern, b, d in zip(*listed.values(), *columns, strict=True)
    ]


def is_altered(examples: Sequence[Example]) -> np.ndarray:
    """Whether a pair is anything but its base with the pattern's most common affix attached."""
    sides = [
        (e.pattern, *e.derived.partition(e.base)[::2]) if e.base in e.derived else None
        for e in examples
    ]
    usual = {side[0]: side for side, _ in Counter(filter(None, sides)).most_common()[::-1]}
    return np.array([side is None or side != usual[side[0]] for side in sides])


def ranked(
    name: str, pairs: pa.Table, others: Sequence[Path], context: Context
) -> Iterator[pa.Table]:
    """Tables like those of `records.ranked`. The rank is null where the answer is not proposed."""
    spell, items = speller(name), items_of(pairs)
    examples = examples_of(pairs, items, context.lexicon.space)
    offered: dict[int, dict[str, None]] = {}
    for file in others:
        for row in pq.read_table(file, columns=["pair", "neighbors"]).to_pylist():
            offered.setdefault(row["pair"], {}).update(
                dict.fromkeys(row["neighbors"][: context.settings.shortlist])
            )
    for fold in progress.counted(items.folds(), name, len(items.folds())):
        tested = np.flatnonzero(items.fold == fold)
        train = [examples[at] for at in np.flatnonzero(items.fold != fold)]
        test = [
            examples[at]._replace(
                derived="", derived_row=-1, offered=tuple(offered.get(items.pair[at], ()))
            )
            for at in tested
        ]
        with blas.single_threaded() if name not in NEURAL else nullcontext():
            proposed = spell(train, test, context)
        rows = [
            {"pair": items.pair[at], "method": name, "scaling": "none", "exemplars": []}
            | _outcome(proposals, items.base[at], items.answers[at], context.lexicon)
            for at, proposals in zip(tested, proposed, strict=True)
        ]
        yield pa.Table.from_pylist(rows, SCHEMA)


def _outcome(
    proposals: Proposals, base: int, answers: np.ndarray, lexicon: Lexicon
) -> dict[str, object]:
    """Words that share a row are one candidate, and ties count against the answer."""
    groups = lexicon.space.geometry.groups
    best: dict[int, tuple[float, str]] = {}
    for word, score in sorted(proposals.items(), key=lambda item: (-item[1], item[0])):
        for row in lexicon.rows[word]:
            if row != base and groups[row] == groups[answers[0]] and row not in best:
                best[row] = score, word
    reached = [best[row][0] for row in answers.tolist() if row in best]
    rank = sum(score >= max(reached) for score, _ in best.values()) if reached else None
    return {"rank": rank, "neighbors": [word for _, word in best.values()][:TOP]}
