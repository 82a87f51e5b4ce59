"""What does a method predict instead?"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from derivbench.evaluation import errors, ngrams
from derivbench.evaluation.errors import KINDS, Classifier, Pair
from derivbench.evaluation.retrieval import TOP
from derivbench.results.outcome import Outcome
from derivbench.results.registry import Tabulation, table

BATCH = 1 << 16
NUMBER_OF = {kind: number for number, kind in enumerate(KINDS)}


@table("tables/errors.tsv")
def by_kind(tabulation: Tabulation) -> pd.DataFrame:
    return tabulation.stacked(_rows)


def _rows(outcome: Outcome) -> pd.DataFrame:
    wrong = pd.concat(_wrong_answers(outcome))
    kinds = _kinds(outcome, wrong["pair"].to_numpy(), wrong["row"].to_numpy())
    kinds[(kinds == NUMBER_OF["other"]) & wrong["hub"]] = NUMBER_OF["hub"]
    counts = np.zeros((len(outcome.configurations), len(KINDS)), int)
    np.add.at(counts, (wrong["configuration"], kinds), 1)
    frame = outcome.keys()
    frame = frame.loc[frame.index.repeat(len(KINDS))]
    frame["kind"] = np.tile(list(KINDS), len(counts))
    frame["pairs"] = counts.ravel()
    frame["share"] = frame["pairs"] / np.repeat(counts.sum(axis=1), len(KINDS))
    return frame


def _wrong_answers(outcome: Outcome) -> Iterator[pd.DataFrame]:
    """For each pair that a configuration got wrong, the row that it put first."""
    candidates = outcome.tested["candidates"].mean()
    answer_rows = pa.array(outcome.listed["answer_rows"], pa.list_(pa.int64()))
    answers = pc.list_parent_indices(answer_rows).to_numpy() * len(outcome.space)
    answers = answers + answer_rows.flatten().to_numpy()  # a number for each pair and row
    for file in outcome.files.ranks:
        asked, lists = _top_lists(outcome, file)
        for key, places in asked.groupby(["method", "scaling"]).indices.items():
            if key not in outcome.configurations:
                continue
            top = lists[places]
            is_hub = errors.hubs(np.bincount(top[top >= 0]), candidates)
            missed = (asked["rank"].to_numpy()[places] > 1) & (top[:, 0] >= 0)
            pairs, top = asked["pair"].to_numpy()[places][missed], top[missed]
            # An answer that only ties for the first place may still head the list.
            tied = np.isin(pairs * len(outcome.space) + top[:, 0], answers) & (top[:, 1] >= 0)
            rows = np.where(tied, top[:, 1], top[:, 0])
            number = outcome.configurations.index(key)
            columns = {"configuration": number, "pair": pairs, "row": rows, "hub": is_hub[rows]}
            yield pd.DataFrame(columns)


def _top_lists(outcome: Outcome, file: Path) -> tuple[pd.DataFrame, np.ndarray]:
    """A file of ranks, and its lists of words as the space's rows, padded with -1."""
    space = outcome.space
    names = ["method", "scaling"]
    asked = pd.read_parquet(file, columns=["pair", *names, "rank"], read_dictionary=names)
    lists = np.full((len(asked), TOP), -1, np.int32)
    start = 0
    for batch in pq.ParquetFile(file).iter_batches(BATCH, columns=["neighbors"]):
        words = batch["neighbors"]
        filled = np.arange(TOP) < pc.list_value_length(words).to_numpy()[:, None]
        rows = pc.index_in(words.flatten(), space.words[: len(space)])
        lists[start : start + len(batch)][filled] = rows.to_numpy()
        start += len(batch)
    return asked, lists


def _kinds(outcome: Outcome, pairs: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The number of each wrong answer's kind. Methods share many, which are judged once."""
    space = outcome.space
    kept = outcome.listed[outcome.listed["dropped"].isna()]
    spelt = zip(
        kept["pattern"].tolist(),
        ngrams.spellings(space, kept["base_row"].to_numpy()),
        ngrams.spellings(space, np.array([answers[0] for answers in kept["answer_rows"]])),
        kept["fold"].tolist(),
        kept["family"].tolist(),
        strict=True,
    )
    pair_at = dict(zip(kept.index, map(Pair._make, spelt), strict=True))
    language = outcome.experiment.language or space.matching.language or ""
    classifier = Classifier(list(pair_at.values()), language)
    places, distinct = pd.factorize(pairs * len(space) + rows)
    pairs, rows = np.divmod(distinct, len(space))
    asked = zip(pairs.tolist(), ngrams.spellings(space, rows), strict=True)
    kinds = [NUMBER_OF[classifier.kind(pair_at[pair], word)] for pair, word in asked]
    return np.array(kinds, int)[places]
