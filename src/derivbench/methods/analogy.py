"""Analogy solvers, as in gensim and vecto. Their example pairs are the nearest training pairs."""

import numpy as np

from derivbench.methods.additive import SHOWN, summed_offsets
from derivbench.methods.contract import Bases, Scoring, Training, method


@method("3cosadd<k>", k=1)
def three_cos_add(train: Training, test: Bases, k: int) -> Scoring:
    """cos(y, b + Σ (dᵢ − bᵢ)) over k exemplars, by default one (Mikolov et al. 2013)."""
    exemplars = train.nearest(test, k)
    return Scoring(test.base + summed_offsets(train, exemplars), exemplars=exemplars[:, :SHOWN])


@method("3cosmul<k>", k=1)
def three_cos_mul(train: Training, test: Bases, k: int) -> Scoring:
    """s(y, b) Π s(y, dᵢ) / (Π s(y, bᵢ) + ε), s = (1 + cos) / 2 (Levy and Goldberg 2014)."""
    exemplars = train.nearest(test, k)
    terms = [test.base[:, None], train.derived[exemplars], train.base[exemplars]]
    positive = 1 + exemplars.shape[1]

    def combine(cosines: np.ndarray) -> np.ndarray:
        shifted = (1 + cosines) / 2
        return shifted[:positive].prod(axis=0) / (shifted[positive:].prod(axis=0) + 1e-6)

    return Scoring(np.hstack(terms), combine, exemplars=exemplars[:, :SHOWN])


@method("pairdistance")
def pair_distance(train: Training, test: Bases) -> Scoring:
    """cos(y − b, d₁ − b₁) for the nearest exemplar (Levy and Goldberg 2014)."""
    exemplars = train.nearest(test, 1)
    offset = summed_offsets(train, exemplars)
    length = np.maximum(np.linalg.norm(offset, axis=1), 1e-12)
    base_along = (test.base * offset).sum(axis=1) / length

    def combine(cosines: np.ndarray, base_along: np.ndarray) -> np.ndarray:
        distance = np.sqrt(np.maximum(2 - 2 * cosines[1], 1e-6))
        return (cosines[0] - base_along) / distance

    terms = np.stack([offset, test.base], axis=1)
    return Scoring(terms, combine, (base_along,), exemplars=exemplars)


@method("lrcos")
def lr_cos(train: Training, test: Bases) -> Scoring:
    """P(y is a derived word) · cos(y, b), P by logistic regression (Drozd et al. 2016)."""
    from sklearn.linear_model import LogisticRegression

    random_rows = train.random().choice(train.space.candidates, len(train))
    words = np.vstack([train.derived, train.base, train.space.unit[random_rows]])
    is_derived = np.arange(len(words)) < len(train)
    # vecto lists each base four times beside the random words, and then balances the two classes.
    importance = np.repeat([3.0, 2.4, 0.6], len(train))
    model = LogisticRegression(solver="liblinear", random_state=0).fit(
        words, is_derived, importance
    )
    weights, intercept = model.coef_[0], model.intercept_[0]
    length = np.linalg.norm(weights)  # the search scales every query to unit length

    def combine(cosines: np.ndarray) -> np.ndarray:
        return cosines[1] / (1 + np.exp(-length * cosines[0] - intercept))

    return Scoring(np.stack(np.broadcast_arrays(weights, test.base), axis=1), combine)
