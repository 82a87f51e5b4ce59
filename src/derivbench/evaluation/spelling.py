"""Running a spelling model on the same pairs and folds as the vector methods."""

from collections import Counter, defaultdict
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
    words, rows = space.words.take(wanted).to_pylist(), space.rows[wanted].tolist()
    for word, row in zip(words, rows, strict=True):
        names.setdefault(row, set()).add(tags.split(word)[0] if settings["tagged"] else word)

    def spelled(cell: str, row: int) -> str:
        cell = cell.lower() if settings["lowercase"] else cell
        for part in (cell, *cell.split("/")):
            for form in (part.strip(), tags.split(part)[0]):
                if form in names[row]:
                    return form
        return min(names[row])

    examples = []
    for at, pattern in enumerate(items.pattern.tolist()):
        base_row, derived_row = int(items.base[at]), int(items.answers[at, 0])
        base = spelled(listed["base"][at], base_row)
        derived = spelled(listed["derived"][at], derived_row)
        examples.append(Example(pattern, base, derived, base_row, derived_row))
    return examples


def is_altered(examples: Sequence[Example]) -> np.ndarray:
    """Whether a pair is anything but its base with the pattern's most common affix attached."""
    affixes = [_affix(example) for example in examples]
    counts: dict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
    for example, affix in zip(examples, affixes, strict=True):
        if affix:
            counts[example.pattern][affix] += 1
    usual = {pattern: counted.most_common(1)[0][0] for pattern, counted in counts.items()}
    return np.array(
        [
            affix is None or affix != usual[example.pattern]
            for example, affix in zip(examples, affixes, strict=True)
        ]
    )


def _affix(example: Example) -> tuple[str, str] | None:
    """What stands before and after the base, if the derived word holds it unchanged."""
    before, base, after = example.derived.partition(example.base)
    return (before, after) if base else None


def ranked(
    name: str, pairs: pa.Table, others: Sequence[Path], context: Context
) -> Iterator[pa.Table]:
    """Tables like those of `records.ranked`. The rank is null where the answer is not proposed."""
    spell = speller(name)
    items = items_of(pairs)
    examples = examples_of(pairs, items, context.lexicon.space)
    offered: dict[int, dict[str, None]] = {}
    for file in others:
        for row in pq.read_table(file, columns=["pair", "neighbors"]).to_pylist():
            best = row["neighbors"][: context.settings.shortlist]
            offered.setdefault(row["pair"], {}).update(dict.fromkeys(best))
    for fold in progress.counted(items.folds(), name, len(items.folds())):
        tested = np.flatnonzero(items.fold == fold)
        train = [examples[at] for at in np.flatnonzero(items.fold != fold)]
        test = []
        for at in tested:
            offers = tuple(offered.get(items.pair[at], ()))
            test.append(examples[at]._replace(derived="", derived_row=-1, offered=offers))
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
