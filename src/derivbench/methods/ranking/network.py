"""A network with one hidden layer that learns to pick the answer from a list of candidates.

scikit-learn's have no loss over lists, and PyTorch is too heavy a dependency for this much.
"""

import numpy as np

HIDDEN = 48
STEPS = 800
BATCH = 64
RATE = 0.01
DECAY = 0.01


class Network:
    def __init__(self, lists: np.ndarray, weights: np.ndarray, random: np.random.Generator) -> None:
        """`lists` is [list, candidate, feature], with the answer first in each."""
        size = lists.shape[2]
        self.mean, self.scale = lists.mean(axis=(0, 1)), lists.std(axis=(0, 1)) + np.float32(1e-3)
        shapes = [((size, HIDDEN), size**-0.5), ((HIDDEN,), 0), ((HIDDEN,), 0.01), ((size,), 0)]
        self.parameters = [
            (s * random.standard_normal(shape)).astype(np.float32) for shape, s in shapes
        ]
        moments = [(np.zeros_like(p), np.zeros_like(p)) for p in self.parameters]
        inputs = (lists - self.mean) / self.scale
        batches = random.choice(len(lists), (STEPS, BATCH), p=weights / weights.sum())
        for step, batch in enumerate(batches, 1):
            gradients = self._gradients(inputs[batch])
            for value, (first, second), gradient in zip(
                self.parameters, moments, gradients, strict=True
            ):
                gradient += DECAY * value  # then Adam, at a falling rate
                first += 0.1 * (gradient - first)
                second += 0.01 * (gradient**2 - second)
                value -= (
                    RATE * (1 - step / STEPS) * first / (np.sqrt(second / (1 - 0.99**step)) + 1e-8)
                )

    def __call__(self, lists: np.ndarray) -> np.ndarray:
        inputs = ((lists - self.mean) / self.scale).reshape(-1, lists.shape[2])
        return self._forward(inputs)[1].reshape(lists.shape[:2])

    def _forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inner, bias, outer, direct = self.parameters
        hidden = np.maximum(inputs @ inner + bias, 0)
        return hidden, hidden @ outer + inputs @ direct

    def _gradients(self, lists: np.ndarray) -> list[np.ndarray]:
        """Of the softmax loss on each list's first candidate."""
        inputs, outer = lists.reshape(-1, lists.shape[2]), self.parameters[2]
        hidden, scores = self._forward(inputs)
        scores = scores.reshape(lists.shape[:2])
        errors = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[:, 0] -= 1
        errors = errors.ravel() / len(lists)
        active = (hidden > 0) * errors[:, None]
        return [
            inputs.T @ active * outer,
            active.sum(axis=0) * outer,
            errors @ hidden,
            errors @ inputs,
        ]
