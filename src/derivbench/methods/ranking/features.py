"""What the network gets to know about a base and a candidate, in named groups.

A candidate that is itself a training word gets no vote from its own pair. So it is scored like any
other word, and is neither favoured nor struck out by its identity.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from derivbench.compute import cpus
from derivbench.methods.ranking.models import MOST_OFFSETS, Pattern, Trend
from derivbench.methods.ranking.prediction import Prediction
from derivbench.methods.ranking.whitening import ISOLATION_BONUS, normalised

Features = dict[str, np.ndarray]
"""By name, each [base, candidate] or something that broadcasts to it."""
PLACES = 3000  # that are described at a time
BANDS = {"leading axes": (0, 0.1), "middle axes": (0.1, 0.35), "trailing axes": (0.75, 1)}
UNLIKE_A_BASE = 0.4  # taken off the cosine of a rival base that looks like a derived word


class Lists:
    """Some bases of one pattern, each with its candidates. Each distinct word is looked at once."""

    def __init__(self, pattern: Pattern, predicted: Prediction, rows: np.ndarray) -> None:
        self.pattern, self.predicted, self.rows = pattern, predicted, rows
        self.view = pattern.view
        self.distinct, places = np.unique(rows.astype(np.int32), return_inverse=True)
        self.places = places.reshape(rows.shape)
        self.base = self.view.unit[predicted.bases]
        self.words = self.view.unit[self.distinct]
        self.is_answer_of = self.distinct[:, None] == pattern.pairs[:, 1]  # [word, training pair]

    def products(self, of_bases: np.ndarray, of_words: np.ndarray) -> np.ndarray:
        """From a vector for each base and one for each distinct word to [base, candidate]."""
        return (of_words @ of_bases.T)[self.places, np.arange(len(of_bases))[:, None]]

    def spread(self, of_words: np.ndarray) -> np.ndarray:
        return of_words[self.places]

    @cached_property
    def centered_words(self) -> np.ndarray:
        return normalised(self.words - self.pattern.derived_mean)

    @cached_property
    def cosines(self) -> np.ndarray:
        return self.products(self.base, self.words)

    @cached_property
    def centered_cosines(self) -> np.ndarray:
        """Between what sets the base apart from other bases, and the word from derived words."""
        return self.products(normalised(self.base - self.pattern.base_mean), self.centered_words)

    @cached_property
    def shares(self) -> np.ndarray:
        """A word's own training pairs, as a share of the pattern's other pairs."""
        count = self.is_answer_of.sum(axis=1)
        return count / np.maximum(len(self.pattern.pairs) - count, 1)

    @cached_property
    def to_derived_mean(self) -> np.ndarray:
        products = self.words @ self.pattern.derived_mean
        return self.spread(products - self.shares * (1 - products))


def prediction(lists: Lists) -> Features:
    """How well the candidate matches the prediction, and how well the list's best one does."""
    pattern, predicted = lists.pattern, lists.predicted
    by_base = predicted.vectors - pattern.derived_mean
    products = lists.products(by_base, lists.words) - (by_base @ pattern.derived_mean)[:, None]
    answers, pairs = np.nonzero(lists.is_answer_of)
    agreement = (lists.words[answers] - pattern.derived_mean) * pattern.residuals[pairs]
    votes = predicted.exemplar_weights[:, pairs] * agreement.sum(axis=1)
    votes_for_self = np.zeros((len(lists.base), len(lists.words)), np.float32)
    np.add.at(votes_for_self.T, answers, votes.T)
    products -= np.take_along_axis(votes_for_self, lists.places, axis=1)
    lengths = np.linalg.norm(predicted.vectors, axis=1, keepdims=True) + 1e-4
    cosines = (lists.to_derived_mean + products) / lengths
    scores = cosines + ISOLATION_BONUS * lists.view.mu[lists.rows]
    return {"shortlist": scores, "best of the list": scores.max(axis=1, keepdims=True)}


def similarity(lists: Lists) -> Features:
    """Cosines with the base: whole, without the pattern's means, and by bands of axes."""
    features = {"cosine": lists.cosines, "centered cosine": lists.centered_cosines}
    size = lists.base.shape[1]
    for name, (start, stop) in BANDS.items():
        axes = slice(int(start * size), int(stop * size))
        features[name] = lists.products(lists.base[:, axes], lists.words[:, axes])
    return features


def offsets(lists: Lists) -> Features:
    """Does the step from the base to the candidate resemble all training offsets, or a few?"""
    known = lists.pattern.offsets
    distances = np.sqrt(np.maximum(2 - 2 * lists.cosines, 1e-3))
    cosines = lists.spread(lists.words @ known.T)
    cosines -= (lists.base @ known.T)[:, None]
    cosines /= distances[..., None]
    silent = lists.spread(lists.is_answer_of[:, :MOST_OFFSETS])
    return {
        "mean offset": _mean_without(cosines, silent),
        "nearest offsets": _soft_maximum(cosines, silent, 10),
    }


def word_class(lists: Lists) -> Features:
    """Does the candidate look like a derived word of this pattern, and the base like a base?"""
    pattern = lists.pattern
    cosines = lists.words @ pattern.derived.T
    cosines[lists.is_answer_of] = -1
    nearest = _soft_maximum(cosines, lists.is_answer_of, 8)
    scores = pattern.discriminate(lists.words, lists.shares)
    scores = (scores - pattern.typical) / pattern.typical_spread
    usual_base = normalised(pattern.base_mean[None])[0]
    return {
        "mean derived word": lists.to_derived_mean / (np.linalg.norm(pattern.derived_mean) + 1e-4),
        "nearest derived words": lists.spread(nearest),
        "nearest derived word": lists.spread(cosines.max(axis=1)),
        "mean base": lists.spread(lists.words @ usual_base),
        "base's mean base": (lists.base @ usual_base)[:, None],
        "against neighbors of bases": lists.spread(scores[:, 0]),
        "against neighbors of derived words": lists.spread(scores[:, 1]),
    }


def rival_bases(lists: Lists) -> Features:
    """Does it belong to another base? *Rapidly* is close to *quick*, but closer to *rapid*."""
    pattern = lists.pattern
    cosines = lists.centered_words @ pattern.other_bases.T
    is_itself = lists.distinct[:, None] == pattern.other_base_rows
    known = lists.spread(_soft_maximum(cosines, is_itself, 15)) + np.log(cosines.shape[1]) / 15

    rows = lists.view.rivals[lists.predicted.bases]
    rivals = lists.view.unit[rows]
    cosines = lists.spread(lists.centered_words) @ normalised(rivals - pattern.base_mean).mT
    silent = (lists.rows[..., None] == rows[:, None]) | (rows[:, None] < 0)
    weighted = cosines - UNLIKE_A_BASE * pattern.unlike_a_base(rivals)[:, None]
    near = _soft_maximum(weighted, silent, 20) + np.log(rows.shape[1]) / 20
    return {
        "training bases": np.logaddexp(15 * known, 15 * lists.centered_cosines) / 15,
        "base's neighbors": _soft_maximum(cosines, silent, 20),
        "bases among them": np.logaddexp(20 * near, 20 * lists.centered_cosines) / 20,
    }


def neighborhoods(lists: Lists) -> Features:
    """A rare word's neighbors are steadier than its vector; inflected forms share theirs."""
    view, bases = lists.view, lists.predicted.bases
    around_base, around_words = view.neighborhoods(bases), view.neighborhoods(lists.distinct)
    return {
        "candidate's neighbors": lists.products(lists.base, around_words),
        "both words' neighbors": lists.products(around_base, around_words),
        "cohesion": lists.spread(np.einsum("nd,nd->n", lists.words, around_words)),
        "mu": view.mu[lists.rows],
        "base's mu": view.mu[bases, None],
    }


def frequency(lists: Lists) -> Features:
    """A derived word is mostly rarer than its base."""
    return _beside_base(lists, "frequency", lists.view.frequency)


def oddness(lists: Lists) -> Features:
    """Words of a narrow use lie far out on the minor axes, and so do their derived words."""
    return _beside_base(lists, "oddness", lists.view.oddness)


def _beside_base(lists: Lists, name: str, values: np.ndarray) -> Features:
    of_base, of_words = values[lists.predicted.bases, None], values[lists.rows]
    surprise = Trend.of(values, lists.pattern.pairs).surprise(of_base, of_words)
    return {name: of_words, f"base's {name}": of_base, f"{name} given the base's": surprise}


def _soft_maximum(cosines: np.ndarray, silent: np.ndarray, sharpness: float) -> np.ndarray:
    """Over the last axis, less the few places that `silent` marks. With none left, it is −1."""
    weights = np.multiply(cosines, sharpness, dtype=np.float32)
    np.exp(weights, out=weights)
    return np.log(_mean_without(weights, silent) + np.exp(-sharpness)) / sharpness


def _mean_without(values: np.ndarray, silent: np.ndarray) -> np.ndarray:
    """Over the last axis. The silent places of `values` are set to zero."""
    size = values.shape[-1]
    places = np.flatnonzero(silent)
    values.put(places, 0)
    missing = np.bincount(places // size, minlength=values.size // size).reshape(values.shape[:-1])
    return values @ np.ones(size, values.dtype) / np.maximum(size - missing, 1)


GROUPS: list[Callable[[Lists], Features]] = [
    prediction,
    similarity,
    offsets,
    word_class,
    rival_bases,
    neighborhoods,
    frequency,
    oddness,
]


def describe(pattern: Pattern, predicted: Prediction, rows: np.ndarray) -> Features:
    """All features of the candidates in `rows`, [base, candidate]."""
    features: Features = {}
    for span in cpus.spans(len(rows), PLACES // rows.shape[1] + 1):
        lists = Lists(pattern, predicted.take(span), rows[span])
        for group in GROUPS:
            for name, values in group(lists).items():
                if name not in features:
                    features[name] = np.empty(rows.shape, np.float32)
                features[name][span] = values
    return features
