"""The methods of the study (Köper, Schulte im Walde, Kisselew and Padó 2016)."""

import numpy as np

from derivbench.methods.contract import Bases, Scoring, Training, method

SHOWN = 10


@method("baseline")
def baseline(train: Training, test: Bases) -> np.ndarray:
    """The base itself."""
    return test.base


@method("avgadd")
def avgadd(train: Training, test: Bases) -> np.ndarray:
    """The base plus the mean offset of all training pairs."""
    return test.base + (train.derived - train.base).mean(axis=0)


@method("bestadd<k>")
def bestadd(train: Training, test: Bases, k: int) -> Scoring:
    """The base plus the mean offset of the k training pairs with the nearest bases."""
    exemplars = train.nearest(test, k)
    offset = summed_offsets(train, exemplars) / exemplars.shape[1]
    return Scoring(test.base + offset, exemplars=exemplars[:, :SHOWN])


def summed_offsets(train: Training, exemplars: np.ndarray) -> np.ndarray:
    return np.asarray(sum(train.derived[pairs] - train.base[pairs] for pairs in exemplars.T))
