"""The scalings' names. They are apart from their code so that planning a run needs no Numba."""

from derivbench.config import limits, naming
from derivbench.config.errors import InputError

USUAL_DEPTH = 15
"""No table is made shallower, so that the study's scaling never needs a second one."""

SCALINGS = {
    "none": "The plain distance, 1 − cosine.",
    "ls<k>": "The study's local scaling (NICDM), by the mean distance to k neighbors.",
    "classic<k>": "Classic local scaling, by the distance to the k-th neighbor.",
    "csls<k>": "Cross-domain similarity local scaling.",
    "dsl<k>": "DisSimLocal, by the distance to the centroid of k neighbors.",
    "mp": "Gaussian mutual proximity, from exact moments.",
    "isf": "Inverted softmax, normalised over the training predictions.",
}


def depth(name: str) -> int:
    """The neighbors that a scaling needs of each row."""
    k = naming.resolve("scaling", name, SCALINGS)[1] or 0
    if k > limits.NEIGHBORS:
        raise InputError(f"scaling {name}: k is over the limit of {limits.NEIGHBORS:,}")
    return k
