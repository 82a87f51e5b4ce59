"""Putting the head of an exact ranking into the order of a method's `rerank`."""

import numpy as np

from derivbench.config.errors import InputError
from derivbench.methods.contract import Scoring
from derivbench.search.ranks import Ranking
from derivbench.spaces.space import Geometry


def reranked(
    geometry: Geometry, scoring: Scoring, ranking: Ranking, answers: np.ndarray, top: int
) -> Ranking:
    """Candidates beyond the head keep their rank."""
    assert scoring.rerank
    ranks, rows, keys = (array.copy() for array in ranking)
    longest = int((rows >= 0).sum(axis=1).max())
    depth = min(scoring.depth, longest)
    head = rows[:, :depth]
    present = head >= 0
    scores = np.array(scoring.rerank(np.where(present, head, head[:, :1])), np.float64)
    if scores.shape != head.shape or np.isnan(scores).any():
        raise InputError(f"a reranker must return {head.shape} scores without NaN")
    _keep_ties(geometry, head, keys[:, :depth], scores)
    scores[~present] = -np.inf

    is_answer = (head[:, :, None] == answers[:, None, :]).any(axis=2) & present
    answer_scores = np.where(is_answer, scores, -np.inf).max(axis=1, keepdims=True)
    new_ranks = ((scores >= answer_scores) & present).sum(axis=1)
    # An answer that ties with rows beyond the head has a rank beyond it, and keeps that.
    in_head = is_answer.any(axis=1) & (ranks <= depth)
    ranks[in_head] = new_ranks[in_head]

    order = np.lexsort((head.view(np.uint32), -scores), axis=1)
    keys[:, :depth] = -np.take_along_axis(scores, order, 1)
    rows[:, :depth] = np.take_along_axis(head, order, 1)
    return Ranking(ranks, rows[:, :top], keys[:, :top])


def _keep_ties(geometry: Geometry, rows: np.ndarray, keys: np.ndarray, scores: np.ndarray) -> None:
    """A reranker's BLAS may score equal words differently in the last digit; undo that."""
    known = [geometry.unit, geometry.lengths]
    if geometry.counts is not None:
        known.append(geometry.counts)
    for query, place in np.argwhere(keys[:, 1:] == keys[:, :-1]):
        first, second = rows[query, place : place + 2]
        if all(np.array_equal(values[first], values[second]) for values in known):
            scores[query, place + 1] = scores[query, place]
