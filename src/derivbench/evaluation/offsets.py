"""Is a pattern a direction in the space at all? Two measures of Fournier, Dupoux and Dunbar (2020).

Both look at the offsets derived − base of all of a pattern's pairs, and involve no method.
"""

import numpy as np

MOST_PAIRS = 1000  # of a larger pattern, consistency is measured on a sample
MOST_SHUFFLES = 50
FALSE_OFFSETS = 300  # more pairs need fewer shuffles for the same precision


def concentration(bases: np.ndarray, derived: np.ndarray) -> float:
    """The mean cosine between the offsets of two different pairs."""
    count = len(bases)
    if count < 2:
        return np.nan
    directions = _directions(derived.astype(np.float64) - bases)
    # All products at once, less those of each offset with itself.
    total = np.square(directions.sum(axis=0)).sum() - np.square(directions).sum()
    return float(total / (count * (count - 1)))


def consistency(bases: np.ndarray, derived: np.ndarray, random: np.random.Generator) -> float:
    """The chance that two true offsets are more parallel than two with shuffled derived words.

    Two clusters of words give parallel offsets however they are paired, and then this is 0.5.
    """
    if len(bases) < 3:
        return np.nan
    chosen = random.permutation(len(bases))[:MOST_PAIRS]
    bases, derived, count = bases[chosen], derived[chosen], len(chosen)
    shuffles = min(-(-FALSE_OFFSETS // count), MOST_SHUFFLES, count - 1)
    # The pairs are in random order, so a shift gives each base another pair's derived word.
    shifts = 1 + random.choice(count - 1, shuffles, replace=False)
    partners = (np.arange(count) + shifts[:, None]) % count
    true = _cosines((derived - bases)[None])
    false = _cosines(derived[partners] - bases)
    below = np.searchsorted(false, true, "left")
    not_above = np.searchsorted(false, true, "right")  # a tie counts half
    return float((below + not_above).mean() / 2 / len(false))


def _cosines(offsets: np.ndarray) -> np.ndarray:
    """Between every two offsets of the same set, in ascending order. [set, offset, dimension]."""
    products = offsets @ offsets.transpose(0, 2, 1)
    lengths = np.sqrt(products.diagonal(axis1=1, axis2=2)).clip(min=1e-12)
    products /= lengths[:, :, None] * lengths[:, None, :]
    above_diagonal = ~np.tri(offsets.shape[1], dtype=bool)
    return np.sort(products[:, above_diagonal], axis=None)


def _directions(offsets: np.ndarray) -> np.ndarray:
    return offsets / np.linalg.norm(offsets, axis=1, keepdims=True).clip(min=1e-12)
