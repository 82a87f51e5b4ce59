"""How frequent a space's words are, bands of frequency, and pairs matched by it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from derivbench.spaces.space import Space

BANDS = 4


class Frequencies(NamedTuple):
    source: str  # counts or row_order
    values: np.ndarray  # for each row its count, or its place from 1 for the most frequent

    def known(self, rows: np.ndarray) -> np.ndarray:
        """A list of counts may lack a word."""
        return self.values[rows] > 0

    def bands(self, rows: np.ndarray) -> np.ndarray:
        """Quartiles of these rows from 0 for the rarest, or -1. Equal frequencies share a band."""
        known = self.known(rows)
        values = self.values[rows[known]].astype(float)
        if self.source == "row_order":
            values = -values
        rarer = np.searchsorted(np.sort(values), values)
        bands = np.full(len(rows), -1)
        bands[known] = BANDS * rarer // max(len(values), 1)
        return bands


def of(space: Space) -> Frequencies | None:
    if space.geometry.counts is not None:
        return Frequencies("counts", space.geometry.counts)
    if space.frequency_ranks is not None:
        return Frequencies("row_order", space.frequency_ranks)
    return None


def matched(
    frequencies: Frequencies, first: np.ndarray, second: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Equally many pairs from two lists of rows [pair, (base, answer)], as places in each.

    Every chosen pair has a partner in the other list whose base and whose answer lie between the
    same two powers of 2 in frequency. Where one list has more to offer, a lot decides.
    """
    random = np.random.default_rng(seed)
    sides = []
    for rows in (first, second):
        places = random.permutation(np.flatnonzero(frequencies.known(rows).all(axis=1)))
        octaves = np.floor(np.log2(frequencies.values[rows[places]]))
        side = pd.DataFrame(octaves, columns=["base", "answer"])
        side["turn"] = side.groupby(["base", "answer"]).cumcount()
        sides.append(side.assign(place=places))
    partners = sides[0].merge(sides[1], on=["base", "answer", "turn"])
    return np.sort(partners["place_x"]), np.sort(partners["place_y"])
