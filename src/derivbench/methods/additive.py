"""The methods of the study (Köper, Schulte im Walde, Kisselew and Padó 2016), and their control.

The methods of one module are ranked in one pass, in which these share most of their products.
"""

import numpy as np

from derivbench.methods.contract import Bases, Scoring, Training, method
from derivbench.methods.nearby import NEIGHBORS
from derivbench.methods.stretch import best_stretches

SHOWN = 10


@method("baseline")
def baseline(train: Training, test: Bases) -> np.ndarray:
    """The base itself."""
    return test.base


@method("avgadd")
def avgadd(train: Training, test: Bases) -> np.ndarray:
    """The base plus the mean offset of all training pairs."""
    return test.base + train.offsets.mean(axis=0)


@method("bestadd<k>")
def bestadd(train: Training, test: Bases, k: int) -> Scoring:
    """The base plus the mean offset of the k training pairs with the nearest bases."""
    exemplars = train.nearest(test, k)
    offset = summed_offsets(train, exemplars) / exemplars.shape[1]
    return Scoring(test.base + offset, exemplars=exemplars[:, :SHOWN])


@method("scaledadd", neighbors=NEIGHBORS)
def scaledadd(train: Training, test: Bases) -> Scoring:
    """The base plus λ times the mean offset, with λ chosen on the training pairs."""
    plain, scaled = train.fold.once(best_stretches)[train.pattern]
    offset = train.offsets.mean(axis=0)
    when_scaled = None if scaled == plain else test.base + scaled * offset
    return Scoring(test.base + plain * offset, when_scaled=when_scaled)


def summed_offsets(train: Training, exemplars: np.ndarray) -> np.ndarray:
    return np.asarray(sum(train.offsets[pairs] for pairs in exemplars.T))
