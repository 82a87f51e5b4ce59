"""Paired permutation tests, which swap two systems family by family, and Holm's correction."""

from functools import lru_cache

import numpy as np

from derivbench.compute import cpus
from derivbench.compute.compiled import kernel
from derivbench.evaluation.metrics import SMALL, Metric
from derivbench.evaluation.weighted import Scores

FLIPS = 20_000
ROUNDING = 1e-11  # a swapped difference within this of the observed one has reached it


def paired_test(
    first: np.ndarray,
    second: np.ndarray,
    patterns: np.ndarray,
    families: np.ndarray,
    metric: Metric,
    seed: int,
    flips: int = FLIPS,
) -> tuple[np.ndarray, np.ndarray]:
    """The first score less the second, and its two-sided p, for ranks [comparison, pair]."""
    if metric.large_only:
        large = np.bincount(patterns)[patterns] >= SMALL
        if not large.any():
            return np.full(len(first), np.nan), np.ones(len(first))
        first, second = first[:, large], second[:, large]
        patterns, families = patterns[large], families[large]
    family = np.unique(families, return_inverse=True)[1]
    if metric.measure == "median_rank":
        tests = [
            _rescoring_test(np.concatenate(both), patterns, family, metric, seed, flips)
            for both in zip(first, second, strict=True)
        ]
        differences, p = np.transpose(tests)
        return differences, p
    gaps = _credit(first, metric) - _credit(second, metric)
    if metric.over_pairs:
        gaps /= len(patterns)
    else:
        sizes = np.bincount(patterns)
        gaps /= sizes[patterns] * np.count_nonzero(sizes)
    return gaps.sum(axis=1), sign_flip_test(gaps, family, seed, flips)


def _credit(ranks: np.ndarray, metric: Metric) -> np.ndarray:
    return (ranks <= metric.cutoff).astype(float) if metric.cutoff else 1 / ranks


def sign_flip_test(
    gaps: np.ndarray, family: np.ndarray, seed: int, flips: int = FLIPS
) -> np.ndarray:
    """Two-sided p for each row's sum. `gaps` is what each pair adds, [comparison, pair].

    Only families in which the systems differ matter. Where they are so few that `flips` covers
    every way to swap them, p is exact.
    """
    differing, counts = _differing_families(gaps, family.astype(np.int64))
    exact = counts <= np.log2(flips)
    p = np.empty(len(gaps))
    p[exact] = _share_of_all_swaps(differing[exact], counts[exact])
    if not exact.all():
        differing, counts = differing[~exact], counts[~exact]
        octets = -(-int(counts.max()) // 8)
        reached = np.zeros(len(counts), np.int64)
        for block, span in enumerate(cpus.spans(flips, max((1 << 24) // octets, 1024))):
            swaps = _random_bytes(seed, block, octets, span.stop - span.start)
            reached += _count_random_swaps(differing, counts, swaps)
        p[~exact] = (reached + 1) / (flips + 1)
    return p


@lru_cache(maxsize=4)  # thousands of small patterns ask for the same few
def _random_bytes(seed: int, block: int, octets: int, flips: int) -> np.ndarray:
    drawn = np.random.default_rng([seed, block]).bytes(octets * flips)
    return np.frombuffer(drawn, np.uint8).reshape(octets, flips)


@kernel
def _differing_families(gaps: np.ndarray, family: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each family's summed gap with the zeros moved to the back, and the number of the others."""
    differing = np.zeros((len(gaps), family.max() + 8))
    counts = np.zeros(len(gaps), np.int64)
    for row in range(len(gaps)):
        sums = np.zeros(differing.shape[1])
        for pair in range(len(family)):
            sums[family[pair]] += gaps[row, pair]
        for gap in sums:
            if abs(gap) > ROUNDING / 1e4:
                differing[row, counts[row]] = gap
                counts[row] += 1
    return differing, counts


@kernel
def _signed_sums(gaps: np.ndarray) -> np.ndarray:
    """The sum under every choice of signs. Bit i of the index swaps gap i."""
    sums = np.empty(1 << len(gaps))
    sums[0] = gaps.sum()
    for bit, gap in enumerate(gaps):
        known = sums[: 1 << bit]
        swapped = sums[1 << bit : 2 << bit]
        for index in range(len(known)):
            swapped[index] = known[index] - 2 * gap
    return sums


@kernel
def _reaching(sums: np.ndarray, observed: float) -> int:
    count = 0
    for index in range(len(sums)):
        count += abs(sums[index]) >= abs(observed) - ROUNDING
    return count


@kernel
def _share_of_all_swaps(differing: np.ndarray, counts: np.ndarray) -> np.ndarray:
    shares = np.empty(len(counts))
    for row, count in enumerate(counts):
        sums = _signed_sums(differing[row, :count])
        shares[row] = _reaching(sums, sums[0]) / len(sums)
    return shares


@kernel
def _count_random_swaps(differing: np.ndarray, counts: np.ndarray, swaps: np.ndarray) -> np.ndarray:
    """A random byte swaps eight families at once, by picking one of their 256 sums."""
    reached = np.empty(len(counts), np.int64)
    for row, count in enumerate(counts):
        sums = np.zeros(swaps.shape[1])
        for start in range(0, count, 8):
            choices = _signed_sums(differing[row, start : start + 8])
            picked = swaps[start // 8]
            for flip in range(len(sums)):
                sums[flip] += choices[picked[flip]]
        reached[row] = _reaching(sums, differing[row].sum())
    return reached


def _rescoring_test(
    both: np.ndarray,
    patterns: np.ndarray,
    family: np.ndarray,
    metric: Metric,
    seed: int,
    flips: int,
) -> tuple[float, float]:
    """A median is no sum over pairs, so each swap is scored anew.

    `both` holds one system's ranks, then the other's. A mixture of the two gives each family a
    weight of 1 in one half and of 0 in the other.
    """
    count = family.max() + 1
    halves = np.concatenate([family, family + count])
    scores = Scores(both[None], np.tile(patterns, 2), halves, [metric.name])

    def differences(swapped: np.ndarray) -> np.ndarray:
        one = scores(np.concatenate([~swapped, swapped]))
        other = scores(np.concatenate([swapped, ~swapped]))
        return (one - other).ravel()

    observed = differences(np.zeros((count, 1), bool))[0]
    random = np.random.default_rng(seed)
    reached = 0
    for span in cpus.spans(flips, int(np.clip(4_000_000 // count, 16, 1024))):
        swapped = random.integers(2, size=(count, span.stop - span.start), dtype=bool)
        reached += _reaching(differences(swapped), observed)
    return observed, (reached + 1) / (flips + 1)


def holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p, kind="stable")
    stepped = p[order] * np.arange(len(p), 0, -1)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(stepped).clip(max=1)
    return adjusted


def flips_for(tests: int) -> int:
    """Enough that the smallest possible p stays well clear of Holm's strictest bar."""
    return max(FLIPS, 100 * tests)
