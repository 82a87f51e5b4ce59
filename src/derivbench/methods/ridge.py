"""A learned map from the base to its offset."""

import numpy as np

from derivbench.methods import regression
from derivbench.methods.contract import Bases, Training, method


@method("ridge")
def ridge(train: Training, test: Bases) -> np.ndarray:
    """The base plus a ridge regression's estimate of its offset."""
    return test.base + regression.fit(train.base, train.offsets)(test.base)
