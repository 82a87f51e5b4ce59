"""A control that shows how much the pattern gives away without the word."""

import numpy as np

from derivbench.methods.contract import Bases, Training, method


@method("centroid")
def centroid(train: Training, test: Bases) -> np.ndarray:
    """The centroid of the training answers, whatever the base."""
    return np.broadcast_to(train.derived.mean(axis=0), test.base.shape)
