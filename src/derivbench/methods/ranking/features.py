"""What the softmax gets to know about a base and a candidate, in named groups.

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
        return np.take_along_axis(of_bases @ of_words.T, self.places, axis=1)

    def spread(self, of_words: np.ndarray) -> np.ndarray:
        return of_words[self.places]

    @cached_property
    def centered_base(self) -> np.ndarray:
        return normalised(self.base - self.pattern.base_mean)

    @cached_property
    def centered_words(self) -> np.ndarray:
        return normalised(self.words - self.pattern.derived_mean)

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
    """How well the candidate matches the prediction, and its two terms that depend on the base."""
    pattern, predicted = lists.pattern, lists.predicted
    words = lists.words - pattern.derived_mean
    shared = lists.products(predicted.shared_term, words)
    exemplars = lists.products(predicted.exemplar_weights @ pattern.residuals, words)
    answers, pairs = np.nonzero(lists.is_answer_of)
    votes_for_self = np.zeros((len(lists.base), len(words)), np.float32)
    agreement = (words[answers] * pattern.residuals[pairs]).sum(axis=1)
    np.add.at(votes_for_self.T, answers, (predicted.exemplar_weights[:, pairs] * agreement).T)
    exemplars -= np.take_along_axis(votes_for_self, lists.places, axis=1)
    lengths = np.linalg.norm(predicted.vectors, axis=1, keepdims=True) + 1e-4
    cosine = (lists.to_derived_mean + shared + exemplars) / lengths
    return {
        "shortlist": cosine + ISOLATION_BONUS * lists.view.mu[lists.rows],
        "shared map": shared,
        "exemplars": exemplars,
    }


def similarity(lists: Lists) -> Features:
    """Cosines with the base: plain, whitened, by bands of axes, and without the pattern's means."""
    unit = lists.view.space.unit
    features = {
        "plain cosine": lists.products(unit[lists.predicted.bases], unit[lists.distinct]),
        "whitened cosine": lists.products(lists.base, lists.words),
        "centered cosine": lists.products(lists.centered_base, lists.centered_words),
    }
    for name, (start, stop) in BANDS.items():
        axes = slice(int(start * unit.shape[1]), int(stop * unit.shape[1]))
        features[name] = lists.products(lists.base[:, axes], lists.words[:, axes])
    return features


def offsets(lists: Lists) -> Features:
    """Does the step from the base to the candidate resemble all training offsets, or a few?"""
    known = lists.pattern.offsets
    distances = np.sqrt(np.maximum(2 - 2 * lists.products(lists.base, lists.words), 1e-3))
    cosines = lists.spread(lists.words @ known.T)
    cosines -= (lists.base @ known.T)[:, None]
    cosines /= distances[..., None]
    silent = lists.spread(lists.is_answer_of[:, :MOST_OFFSETS])
    return {
        "mean offset": _mean_without(cosines, silent),
        "nearest offsets": _soft_maximum(cosines, silent, 10),
    }


def word_class(lists: Lists) -> Features:
    """Does the candidate look like a derived word of this pattern, whatever its base?"""
    pattern = lists.pattern
    cosines = lists.words @ pattern.derived.T
    cosines[lists.is_answer_of] = -1
    nearest = _soft_maximum(cosines, lists.is_answer_of, 8)
    scores = pattern.discriminate(lists.words, lists.shares)
    scores = (scores - pattern.typical) / pattern.typical_spread
    return {
        "mean derived word": lists.to_derived_mean / (np.linalg.norm(pattern.derived_mean) + 1e-4),
        "nearest derived words": lists.spread(nearest),
        "nearest derived word": lists.spread(cosines.max(axis=1)),
        "mean base": lists.spread(lists.words @ normalised(pattern.base_mean[None])[0]),
        "against neighbors of bases": lists.spread(scores[:, 0]),
        "against neighbors of derived words": lists.spread(scores[:, 1]),
    }


def all_patterns(lists: Lists) -> Features:
    """Does it look like a derived word of any pattern? All particle verbs have much in common."""
    models = lists.pattern.models
    direction = (models.precision @ models.answer_mean).astype(np.float32)
    scores = np.column_stack([lists.words @ models.answer_mean, lists.words @ direction])
    known = np.isin(lists.distinct, models.answers)
    words = lists.words[known]
    steps = (words - models.answer_mean) / max(len(models.answers) - 1, 1)
    scores[known, 0] -= (words * steps).sum(axis=1)
    scores[known, 1] -= ((words @ models.precision) * steps).sum(axis=1)
    return {
        "mean of all derived words": lists.spread(scores[:, 0]),
        "against any word": lists.spread(scores[:, 1]),
    }


def other_bases(lists: Lists) -> Features:
    """A candidate that is as close to many other bases says little about this one."""
    pattern = lists.pattern
    cosines = lists.centered_words @ pattern.other_bases.T
    is_itself = lists.distinct[:, None] == pattern.other_base_rows
    rivals = lists.spread(_soft_maximum(cosines, is_itself, 15)) + np.log(cosines.shape[1]) / 15
    this_base = lists.products(lists.centered_base, lists.centered_words)
    return {"all bases": np.logaddexp(15 * rivals, 15 * this_base) / 15}


def neighborhoods(lists: Lists) -> Features:
    """A rare word's neighbors are steadier than its vector; inflected forms share theirs."""
    view, bases = lists.view, lists.predicted.bases
    around_base, around_words = view.neighborhoods(bases), view.neighborhoods(lists.distinct)
    return {
        "base's neighbors": lists.products(around_base, lists.words),
        "candidate's neighbors": lists.products(lists.base, around_words),
        "both words' neighbors": lists.products(around_base, around_words),
        "cohesion": lists.spread(np.einsum("nd,nd->n", lists.words, around_words)),
        "mu": view.mu[lists.rows],
        "base's mu": view.mu[bases, None],
    }


def frequency(lists: Lists) -> Features:
    """Where the space has counts. A derived word is mostly rarer than its base."""
    return {} if lists.view.counts is None else _beside_base(lists, "count", lists.view.counts)


def length(lists: Lists) -> Features:
    """A vector's original length reflects how frequent and how specific its word is."""
    return _beside_base(lists, "length", lists.view.lengths)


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
    all_patterns,
    other_bases,
    neighborhoods,
    frequency,
    length,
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
                    features[name] = np.empty(rows.shape)
                features[name][span] = values
    return features
