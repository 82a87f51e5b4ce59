"""A control that shows how much the pattern gives away without the word."""

import numpy as np

from derivbench.methods.contract import Bases, Training, method

ONE_PREDICTION = {"isf": "it predicts one vector for all words, so every candidate would tie"}


@method("centroid", skip=ONE_PREDICTION)
def centroid(train: Training, test: Bases) -> np.ndarray:
    """The centroid of the training answers, whatever the base."""
    return np.broadcast_to(train.derived.mean(axis=0), test.base.shape)
