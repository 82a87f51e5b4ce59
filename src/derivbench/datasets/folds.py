"""Word families, and the folds that keep each family together."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from derivbench.config.errors import InputError

TRAIN_ONLY = -1
MOST_FOLDS = 1000
ENOUGH_TO_TRAIN = 50


def families(links: Sequence[Sequence[Hashable]]) -> np.ndarray:
    """Number the groups of pairs that shared rows or words link, in order of their first pair."""
    parent: dict[Hashable, Hashable] = {}

    def root(node: Hashable) -> Hashable:
        while (above := parent.setdefault(node, node)) != node:
            parent[node] = parent[above]  # halves the path for the next search
            node = parent[node]
        return node

    for first, *others in links:
        for other in others:
            parent[root(other)] = root(first)
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(root(nodes[0]), len(numbers)) for nodes in links], np.int32)


def assign(
    patterns: Sequence[str], bases: Sequence[str], family: np.ndarray, folds: int, seed: int
) -> np.ndarray:
    """Place large families first, each in the fold where its patterns are thinnest so far."""
    members = defaultdict(list)
    for at, number in enumerate(family.tolist()):
        members[number].append(at)

    def lot(pairs: list[int]) -> bytes:
        """Random, but fixed by the seed and the family's words, whatever the list's order."""
        name = min((patterns[at], bases[at]) for at in pairs)
        return hashlib.sha256(repr((seed, name)).encode()).digest()

    pattern_sizes = Counter(patterns)
    filled = {pattern: [0] * folds for pattern in pattern_sizes}
    totals = [0] * folds
    result = np.empty(len(family), np.int32)
    for _, drawn, pairs in sorted((-len(pairs), lot(pairs), pairs) for pairs in members.values()):
        counts = sorted(Counter(patterns[at] for at in pairs).items())
        # Not `sum`: its rounding changed in Python 3.12, and the last bit can break a tie.
        crowding = [0.0] * folds
        for pattern, count in counts:
            size = pattern_sizes[pattern]
            for fold, placed in enumerate(filled[pattern]):
                crowding[fold] += placed * count / size
        turn = int.from_bytes(drawn[-4:]) % folds
        lots = [*range(turn, folds), *range(turn)]
        best = min(zip(crowding, totals, lots, range(folds), strict=True))[-1]
        for pattern, count in counts:
            filled[pattern][best] += count
        totals[best] += len(pairs)
        result[pairs] = best
    return result


def imported(labels: Sequence[str], column: str) -> np.ndarray:
    """Whole numbers are kept; "train" and "dev" are never tested; other labels are numbered."""
    labels = [label.casefold() for label in labels]
    if "" in labels:
        raise InputError(f"the fold column {column!r} has empty cells; fill them in")
    numbers = dict.fromkeys(("train", "training", "dev", "validation", "-1"), TRAIN_ONLY)
    tested = sorted(set(labels) - set(numbers))
    if not tested or len(set(labels)) < 2 or len(tested) > MOST_FOLDS:
        raise InputError(
            f"the fold column {column!r} needs train and test, or 2 to {MOST_FOLDS:,} folds"
        )
    numeric = all(label.isdecimal() and len(label) < 9 for label in tested)
    numbers |= {label: int(label) if numeric else at for at, label in enumerate(tested)}
    return np.array([numbers[label] for label in labels], np.int32)
