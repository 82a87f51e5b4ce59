"""The composition models that Lazaridou, Marelli, Zamparelli and Baroni (2013) apply to affixes.

They take them from the DISSECT toolkit (Dinu, Pham and Baroni 2013). There, an affix's vector u
sums the contexts of the words that carry it; here it is the direction of their centroid.
"""

import numpy as np

from derivbench.methods import regression
from derivbench.methods.contract import Bases, Fold, Training, method


def affix(train: Training) -> np.ndarray:
    centroid = train.derived.mean(axis=0)
    return centroid / max(np.linalg.norm(centroid), 1e-12)


def _weights(train: Training, *terms: np.ndarray) -> np.ndarray:
    """The least-squares weights with which the terms add up to the derived vectors."""
    columns = [np.broadcast_to(term, train.base.shape).ravel() for term in terms]
    return np.linalg.lstsq(np.column_stack(columns), train.derived.ravel())[0]


@method("wadd")
def weighted_additive(train: Training, test: Bases) -> np.ndarray:
    """α u + β b, with u the affix's vector (Mitchell and Lapata 2010)."""
    u = affix(train)
    alpha, beta = _weights(train, u, train.base)
    return alpha * u + beta * test.base


@method("mult")
def multiplicative(train: Training, test: Bases) -> np.ndarray:
    """u ⊙ b, meant for count vectors without negative values (Mitchell and Lapata 2010)."""
    return affix(train) * test.base


@method("dilation")
def dilation(train: Training, test: Bases) -> np.ndarray:
    """b + (λ − 1)(u · b) u: the base, stretched along the affix (Mitchell and Lapata 2010)."""
    u = affix(train)
    stretch, scale = _weights(train, np.outer(train.base @ u, u), train.base)
    return scale * test.base + stretch * np.outer(test.base @ u, u)


@method("fulladd")
def full_additive(train: Training, test: Bases) -> np.ndarray:
    """A u + B b, with A and B shared by all patterns (Guevara 2010; Zanzotto et al. 2010)."""
    return train.fold.once(_shared_map)(_with_affix(train, test))


def _with_affix(train: Training, words: Bases) -> np.ndarray:
    return np.hstack([np.broadcast_to(affix(train), words.base.shape), words.base])


def _shared_map(fold: Fold) -> regression.Map:
    # An even share of each pattern at most, which bounds the memory for any size of dataset.
    most = max(2_000_000 // fold.space.unit.shape[1] // len(fold), 2)
    inputs, targets = [], []
    for pattern in range(len(fold)):
        train = fold[pattern]
        chosen = np.sort(train.random().permutation(len(train))[:most])
        inputs.append(_with_affix(train, train)[chosen])
        targets.append(train.derived[chosen])
    return regression.fit(np.vstack(inputs), np.vstack(targets))


@method("lexfunc")
def lexical_function(train: Training, test: Bases) -> np.ndarray:
    """A b, with one matrix for each affix (Baroni and Zamparelli 2010; FRACSS)."""
    return regression.fit(train.base, train.derived)(test.base)
