"""Which calls of a method run side by side."""

import threading
import time

import numpy as np

from derivbench.evaluation import training
from derivbench.methods.contract import Method, Vectors
from derivbench.spaces.space import Geometry

PATTERNS = 5


def train_two_folds(predict):
    pairs = np.arange(2 * PATTERNS)
    items = training.Items(pairs, pairs // 2, pairs, pairs[:, None] + len(pairs), pairs % 2)
    rows = 2 * len(pairs)
    geometry = Geometry(np.eye(rows, dtype="f"), np.ones(rows), np.zeros(rows, np.int8))
    method = Method("spy", predict, __name__, "")
    return list(training.train(Vectors(geometry, None), items, [method], seed=0, threads=2))


def test_long_calls_run_side_by_side(monkeypatch):
    monkeypatch.setattr(training, "BRIEF", 0)
    both = threading.Barrier(2, timeout=60)

    def predict(train, test):
        both.wait()
        return test.base

    assert [len(tasks) for tasks in train_two_folds(predict)] == [PATTERNS] * 2


def test_brief_calls_take_turns_after_a_folds_first(monkeypatch):
    """The first call is where a method fits what it shares across patterns."""
    monkeypatch.setattr(training, "BRIEF", np.inf)
    both = threading.Barrier(2, timeout=60)
    running, most = [], []

    def predict(train, test):
        if train.pattern == 0:
            both.wait()
        else:
            running.append(train)
            time.sleep(0.005)  # gives the other thread its chance
            most.append(len(running))
            running.remove(train)
        return test.base

    train_two_folds(predict)
    assert most == [1] * 2 * (PATTERNS - 1)
