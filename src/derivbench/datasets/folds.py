"""Word families, and the folds that keep each family together."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from derivbench.config.errors import InputError

TRAIN_ONLY = -1


def families(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """Number the groups of pairs that shared rows link, in order of their first pair."""
    parent: dict[int, int] = {}

    def root(row: int) -> int:
        while (above := parent.setdefault(row, row)) != row:
            parent[row] = row = parent[above]
        return row

    for first, *others in rows:
        for other in others:
            parent[root(other)] = root(first)
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(root(own[0]), len(numbers)) for own in rows], np.int32)


def assign(
    patterns: Sequence[str], bases: Sequence[str], family: np.ndarray, folds: int, seed: int
) -> np.ndarray:
    """Place large families first, each in the fold where its patterns are thinnest so far."""
    members = defaultdict(list)
    for at, number in enumerate(family.tolist()):
        members[number].append(at)

    def lot(pairs: list[int]) -> bytes:
        name = min((patterns[at], bases[at]) for at in pairs)
        return hashlib.sha256(repr((seed, name)).encode()).digest()

    filled = {pattern: [0] * folds for pattern in patterns}
    sizes, totals = Counter(patterns), [0] * folds
    result = np.empty(len(family), np.int32)
    for _, drawn, pairs in sorted((-len(pairs), lot(pairs), pairs) for pairs in members.values()):
        needs = sorted(Counter(patterns[at] for at in pairs).items())
        turn = int.from_bytes(drawn[-4:])
        fold = min(
            (sum(filled[p][f] * n / sizes[p] for p, n in needs), totals[f], (f + turn) % folds, f)
            for f in range(folds)
        )[-1]
        for pattern, count in needs:
            filled[pattern][fold] += count
        totals[fold] += len(pairs)
        result[pairs] = fold
    return result


def imported(labels: Sequence[str], column: str) -> np.ndarray:
    """Whole numbers are kept; "train" and "dev" are never tested; other labels are numbered."""
    labels = [label.casefold() for label in labels]
    if "" in labels:
        raise InputError(f"the fold column {column!r} has empty cells; fill them in")
    numbers = dict.fromkeys(("train", "training", "dev", "validation", "-1"), TRAIN_ONLY)
    tested = sorted(set(labels) - set(numbers))
    if not tested or len(set(labels)) < 2 or len(tested) > 1000:
        raise InputError(f"the fold column {column!r} needs train and test, or 2 to 1,000 folds")
    numeric = all(label.isdecimal() and len(label) < 9 for label in tested)
    numbers |= {label: int(label) if numeric else at for at, label in enumerate(tested)}
    return np.array([numbers[label] for label in labels], np.int32)
