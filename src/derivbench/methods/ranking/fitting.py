"""Fitting the ranker on one training fold.

The network must learn how far each feature can be trusted for a word that no model has seen. So
its lists come from inner folds: each is made and described by models without its word family.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from derivbench.datasets.folds import families
from derivbench.methods.contract import Fold
from derivbench.methods.ranking import network
from derivbench.methods.ranking.features import Features, describe
from derivbench.methods.ranking.models import Models, Pattern
from derivbench.methods.ranking.whitening import Whitened

DEPTH = 200
MOST_PAIRS = 600  # of one pattern, since the smooth BestAdd takes cubic time
INNER_FOLDS = 4
MOST_LISTS = 2400
WRONG_PLACES = np.r_[0:12, 13:48:4, 52 : DEPTH - 1 : 14]
"""A training list keeps its first wrong candidates, then ever fewer, which stand for the rest."""
OUTLIER = 4  # standard deviations, at which a feature is cut


class TrainingLists(NamedTuple):
    """The answer comes first in each."""

    features: Features
    multiplicities: np.ndarray  # [list, candidate]: how many candidates each stands for
    patterns: np.ndarray


class Scorer:
    """The shortlist's score plus the network's. Few lists leave it near the shortlist's."""

    def __init__(
        self, lists: TrainingLists | None, seed: int, without: Collection[str] = ()
    ) -> None:
        """`without` names features, for ablations."""
        self.network: network.Network | None = None
        if lists is None:
            return
        self.names = [name for name in lists.features if name not in without]
        self.means = np.array([lists.features[name].mean() for name in self.names])
        self.scales = np.array([lists.features[name].std() + 1e-3 for name in self.names])
        self.sharpness = 1 / (lists.features["shortlist"][:, 1:].std(axis=1).mean() + 1e-3)
        known, patterns, sizes = np.unique(lists.patterns, return_inverse=True, return_counts=True)
        self.numbers = {pattern: number for number, pattern in enumerate(known.tolist())}

        with np.errstate(divide="ignore"):
            offsets = self.sharpness * lists.features["shortlist"] + np.log(lists.multiplicities)
        # Patterns count equally in the score, but the lists of small ones are the noisier.
        weights = sizes[patterns] ** -0.5
        examples = network.Examples(
            self._standardised(lists.features),
            offsets.astype(np.float32),
            patterns,
            weights / weights.mean(),
        )
        # The last number stands for all patterns without lists.
        self.network = network.fit(examples, len(known) + 1, np.random.default_rng(seed))

    def __call__(self, features: Features, pattern: int) -> np.ndarray:
        if self.network is None:
            return features["shortlist"]
        standard = self._standardised(features)
        patterns = np.full(len(standard), self.numbers.get(pattern, len(self.numbers)))
        return self.sharpness * features["shortlist"] + self.network.scores(standard, patterns)

    def _standardised(self, features: Features) -> np.ndarray:
        stacked = np.dstack([features[name] for name in self.names])
        return ((stacked - self.means) / self.scales).clip(-OUTLIER, OUTLIER)


def fit(fold: Fold, blind: bool = False) -> tuple[Models, TrainingLists | None]:
    """`blind` gives all pairs of a pattern one and the same base, which then tells nothing."""
    view = fold.space.once(Whitened)
    random = np.random.default_rng(fold.seed)
    pairs = [random.permutation(rows)[:MOST_PAIRS] for rows in fold.pairs]
    # Families are numbered pattern by pattern, so each pattern is spread over the inner folds.
    inner = families(np.concatenate(pairs).tolist()) % INNER_FOLDS
    inner_folds = np.split(inner, np.cumsum([len(rows) for rows in pairs])[:-1])
    if blind:
        for rows in pairs:
            rows[:, 0] = rows[:1, 0]

    parts: list[TrainingLists] = []
    wanted = MOST_LISTS
    for number in range(INNER_FOLDS):
        known = [rows[at != number] for rows, at in zip(pairs, inner_folds, strict=True)]
        held_out = [rows[at == number] for rows, at in zip(pairs, inner_folds, strict=True)]
        asked = _within_quota(known, held_out, wanted)
        if asked:
            parts += _lists(Models(view, known), asked)
            wanted -= sum(map(len, asked.values()))
        if wanted < MOST_LISTS / 8:  # too few to repay another set of models
            break
    return Models(view, pairs), _joined(parts) if parts else None


def _within_quota(
    known: list[np.ndarray], held_out: list[np.ndarray], wanted: int
) -> dict[int, np.ndarray]:
    """The held-out pairs to make lists for, by pattern. Of many patterns, the largest serve."""
    usable = [p for p in range(len(known)) if len(known[p]) and len(held_out[p])]
    usable = sorted(usable, key=lambda p: -len(held_out[p]))[: wanted // 8]
    total = sum(len(held_out[p]) for p in usable)
    return {p: held_out[p][: len(held_out[p]) * wanted // total + 1] for p in usable}


def _lists(models: Models, asked: dict[int, np.ndarray]) -> list[TrainingLists]:
    """The shortlists that hold their answer. From the others, a reranker can learn nothing."""
    view = models.view
    predictions = [models.predict(pattern, pairs[:, 0]) for pattern, pairs in asked.items()]
    bases, answers = np.concatenate(list(asked.values())).T
    queries = np.concatenate([predicted.vectors for predicted in predictions])
    shortlists = view.nearest(queries, bases, view.space.geometry.groups[answers], DEPTH)
    by_pattern = np.split(shortlists, np.cumsum([len(pairs) for pairs in asked.values()])[:-1])

    parts = []
    for (pattern, pairs), predicted, rows in zip(
        asked.items(), predictions, by_pattern, strict=True
    ):
        is_answer = rows == pairs[:, 1:]
        found = is_answer.any(axis=1)
        if found.any():
            wrong = rows[found][~is_answer[found]].reshape(-1, DEPTH - 1)[:, WRONG_PLACES]
            kept = np.column_stack([pairs[found, 1], wrong])
            multiplicities = np.r_[1, np.diff(WRONG_PLACES, append=DEPTH - 1)] * (kept >= 0)
            kept = np.where(kept >= 0, kept, kept[:, :1])
            features = describe(Pattern(models, pattern), predicted.take(found), kept)
            parts.append(TrainingLists(features, multiplicities, np.full(len(kept), pattern)))
    return parts


def _joined(parts: list[TrainingLists]) -> TrainingLists:
    names = parts[0].features
    return TrainingLists(
        {name: np.concatenate([part.features[name] for part in parts]) for name in names},
        np.concatenate([part.multiplicities for part in parts]),
        np.concatenate([part.patterns for part in parts]),
    )
