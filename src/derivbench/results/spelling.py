"""The spelling track's results."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from derivbench.evaluation import spelling as track
from derivbench.evaluation.training import items_of
from derivbench.io import atomic
from derivbench.results import grids, markup, scores, significance
from derivbench.results.run import Run
from derivbench.results.tabulate import Files, outcomes_of, write_predictions, write_tsv
from derivbench.spaces.space import Space
from derivbench.spelling import rules
from derivbench.spelling.contract import Lexicon, by_pattern


def write(run: Run, files: Sequence[Files], out: Path) -> None:
    outcomes, frames, induced = outcomes_of(run, files), [], []
    for outcome, own in zip(outcomes, files, strict=True):
        space, pairs = Space(own.space), pq.read_table(own.pairs)
        items = items_of(pairs)
        examples = track.examples_of(pairs, items, space)
        altered = outcome.tested.index.isin(items.pair[track.is_altered(examples)])
        frame = scores.overall(outcome)
        frame["recall@1_altered"] = (
            (outcome.ranks[:, altered] == 1).mean(axis=1) if altered.any() else np.nan
        )
        frame["pairs_altered"] = altered.sum()
        frames.append(frame)
        labels = dict(
            zip(items.pattern.tolist(), outcome.listed["pattern"][items.pair], strict=True)
        )
        lexicon, label = (
            Lexicon(space),
            run.label(outcome.experiment.dataset, outcome.experiment.space),
        )
        for pattern, examples_of_it in by_pattern(examples).items():
            book = [
                r for own in rules.induce(examples_of_it, lexicon).values() for r in own.values()
            ]
            induced += [
                [
                    label,
                    labels[pattern],
                    r.when(),
                    str(r.edit),
                    f"{r.right} of {r.tried}",
                    f"{r.confidence:.2f}",
                ]
                for r in sorted(book, key=lambda rule: -rule.confidence)
            ]
    overall = pd.concat(frames)
    write_predictions(outcomes, files, out / "spelling.parquet")
    write_tsv(significance.table(outcomes, run, top=1), out / "tables/spelling-significance.tsv")
    atomic.write_text(out / "tables/spelling.md", markup.markdown(grids.spelling(overall, run)))
    header = ["Dataset", "Pattern", "If the base", "Then", "Right", "Confidence"]
    note = (
        "Right counts the bases for which a rule makes a word of the vocabulary. These rules are "
        "induced from all pairs, for reading; the scores come from each fold's own."
    )
    atomic.write_text(
        out / "tables/rules.md", markup.markdown(markup.Grid(header, induced, 4, notes=[note]))
    )
    write_tsv(overall, out / "tables/spelling.tsv")
