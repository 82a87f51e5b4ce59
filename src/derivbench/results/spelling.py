"""The spelling track's results."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from derivbench.evaluation import spelling as track
from derivbench.evaluation.training import Items, items_of
from derivbench.results import grids, predictions, registry, scores
from derivbench.results.markup import Grid
from derivbench.results.outcome import Files, Outcome, outcomes_of, probes_of
from derivbench.results.run import Run
from derivbench.results.tables.significance import tests_of
from derivbench.spelling import rules
from derivbench.spelling.contract import Example, Lexicon, by_pattern

RULES_HEADER = ["Dataset", "Pattern", "If the base", "Then", "Right", "Confidence"]
RULES_NOTE = (
    "Right counts the bases for which a rule makes a word of the vocabulary. These rules are "
    "induced from all pairs, for reading; the scores come from each fold's own."
)


def write(run: Run, files: Sequence[Files], out: Path) -> None:
    run = run.model_copy(update={"headline": "recall@1"})
    outcomes = outcomes_of(run, files)
    run.probes = probes_of(outcomes)
    frames, induced = [], []
    for outcome in outcomes:
        pairs = pq.read_table(outcome.files.pairs)
        items = items_of(pairs)
        examples = track.examples_of(pairs, items, outcome.space)
        frames.append(_scores(outcome, items, examples))
        label = run.label(outcome.experiment.dataset, outcome.experiment.space)
        induced += [[label, *cells] for cells in _rules(outcome, items, examples)]
    overall = registry.stack(frames)
    predictions.write(outcomes, out / "spelling.parquet")
    registry.write(tests_of(outcomes, run), out / "tables/spelling-significance.tsv")
    registry.write(grids.spelling(overall, run), out / "tables/spelling.md")
    registry.write(Grid(RULES_HEADER, induced, 4, notes=[RULES_NOTE]), out / "tables/rules.md")
    registry.write(overall, out / "tables/spelling.tsv")


def _scores(outcome: Outcome, items: Items, examples: list[Example]) -> pd.DataFrame:
    altered = outcome.tested.index.isin(items.pair[track.is_altered(examples)])
    hits = outcome.ranks[:, altered] == 1
    frame = scores.overall(outcome)
    frame["recall@1_altered"] = hits.mean(axis=1) if altered.any() else np.nan
    frame["pairs_altered"] = altered.sum()
    return frame


def _rules(outcome: Outcome, items: Items, examples: list[Example]) -> Iterator[list[str]]:
    """Each pattern's rules, the surest first."""
    labels = dict(zip(items.pattern.tolist(), outcome.listed["pattern"][items.pair], strict=True))
    lexicon = Lexicon(outcome.space)
    for pattern, its_examples in by_pattern(examples).items():
        by_edit = rules.induce(its_examples, lexicon)
        found = [rule for by_condition in by_edit.values() for rule in by_condition.values()]
        for rule in sorted(found, key=lambda rule: -rule.confidence):
            record = f"{rule.right} of {rule.tried}"
            yield [labels[pattern], rule.when(), str(rule.edit), record, f"{rule.confidence:.2f}"]
