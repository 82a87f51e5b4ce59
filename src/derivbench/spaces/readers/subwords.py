"""Word vectors that are means of rows in a table of n-grams."""

from itertools import chain

import numpy as np


def means(table: np.ndarray, rows: list[list[int]]) -> np.ndarray:
    from scipy.sparse import csr_array

    counts = np.array([len(parts) for parts in rows])
    columns = np.fromiter(chain.from_iterable(rows), np.int64)
    ones = np.ones(len(columns), np.float32)
    choice = csr_array((ones, columns, np.r_[0, counts.cumsum()]), (len(rows), len(table)))
    return choice @ np.asarray(table) / counts[:, None].astype(np.float32)
