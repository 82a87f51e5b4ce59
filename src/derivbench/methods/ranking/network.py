"""A small network that scores candidates, so that a softmax over each list picks its answer.

    score = linear · features + Σ output · ramp(hidden · features + shift), over the hidden units

Each pattern has shifts of its own, and a correction to the outputs. The ramp is smooth, and the
weights are averaged over the later steps, so another CPU's rounding barely moves them.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

UNITS = 64
EPOCHS = 12
BATCH, LEAST_BATCHES = 32, 10  # lists in a step, and steps in an epoch
RATE = 0.01
CORRECTION = 0.5  # how much a pattern's own outputs count beside the shared ones


class Network(NamedTuple):
    linear: np.ndarray  # [feature]
    hidden: np.ndarray  # [feature, unit]
    shifts: np.ndarray  # [pattern, unit]
    outputs: np.ndarray  # [unit]
    corrections: np.ndarray  # [pattern, unit]

    def scores(self, features: np.ndarray, patterns: np.ndarray) -> np.ndarray:
        """From [list, candidate, feature] and each list's pattern to [list, candidate]."""
        return _Pass(self, features, patterns).scores


PENALTIES = (1.2, 6.0, 6.0, 6.0, 6.0)
"""On the squares of each of a network's five arrays. With few lists, they keep scores near 0."""


class Examples(NamedTuple):
    """Lists of candidates. The answer comes first in each."""

    features: np.ndarray  # float32 [list, candidate, feature]
    offsets: np.ndarray  # added to the scores; minus infinity marks an empty place
    patterns: np.ndarray
    weights: np.ndarray

    def take(self, chosen: np.ndarray) -> "Examples":
        return Examples(*(array[chosen] for array in self))


class _Pass:
    """The scores of some lists, with the values on the way that the gradient needs."""

    def __init__(self, network: Network, features: np.ndarray, patterns: np.ndarray) -> None:
        inputs = features @ network.hidden
        inputs += network.shifts[patterns, None]
        self.roots = np.sqrt(inputs * inputs + 0.25)
        self.ramps = (inputs + self.roots) / 2
        self.outputs = network.outputs + CORRECTION * network.corrections[patterns]
        self.scores = features @ network.linear + (self.ramps @ self.outputs[..., None])[..., 0]


def gradient(network: Network, examples: Examples) -> Network:
    """Of the weighted mean of the answers' negative log probabilities."""
    features, offsets, patterns, weights = examples
    forward = _Pass(network, features, patterns)
    errors = softmax(offsets + forward.scores, axis=1)
    errors[:, 0] -= 1
    errors *= weights[:, None] / len(weights)

    at_outputs = (errors[:, None] @ forward.ramps)[:, 0]
    at_inputs = forward.ramps / forward.roots  # the ramp's slope
    at_inputs *= errors[..., None]
    at_inputs *= forward.outputs[:, None]
    flat = features.reshape(errors.size, -1)
    of_pattern = (np.arange(len(network.shifts))[:, None] == patterns).astype(errors.dtype)
    return Network(
        linear=errors.ravel() @ flat,
        hidden=flat.T @ at_inputs.reshape(errors.size, -1),
        shifts=of_pattern @ at_inputs.sum(axis=1),
        outputs=at_outputs.sum(axis=0),
        corrections=CORRECTION * of_pattern @ at_outputs,
    )


def fit(examples: Examples, patterns: int, random: np.random.Generator) -> Network:
    """By Adam (Kingma and Ba 2015). A pattern without lists keeps the shared weights."""
    count, _, size = examples.features.shape
    shapes = [size, (size, UNITS), (patterns, UNITS), UNITS, (patterns, UNITS)]
    network, means, squares, average = (
        Network(*(np.zeros(shape, np.float32) for shape in shapes)) for _ in range(4)
    )
    network.hidden[:] = random.normal(0, 0.1, (size, UNITS))
    in_epoch = min(max(count // BATCH, LEAST_BATCHES), count)
    epochs = (np.array_split(random.permutation(count), in_epoch) for _ in range(EPOCHS))
    batches = [batch for epoch in epochs for batch in epoch]
    averaged = len(batches) // 2

    for step, batch in enumerate(batches, start=1):
        for at, slope in enumerate(gradient(network, examples.take(batch))):
            weights, mean, square = network[at], means[at], squares[at]
            slope += PENALTIES[at] / count * weights
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            usual_size = np.sqrt(square / (1 - 0.99**step)) + 1e-6
            weights -= RATE / (1 - 0.9**step) * mean / usual_size
            if step > len(batches) - averaged:
                average[at][:] += weights / averaged
    return average
