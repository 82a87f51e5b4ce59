"""A space's words and vectors, for work of one's own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from derivbench.api import entries
from derivbench.compute import cpus
from derivbench.config.project import ANY_LANGUAGE, Config
from derivbench.io import home
from derivbench.pipeline.plan import spaces
from derivbench.pipeline.plan.project import Plan
from derivbench.spaces.space import Space


@dataclass(frozen=True)
class LoadedSpace:
    words: list[str]
    vectors: np.ndarray
    """One float32 row for each word, at its original length."""
    counts: np.ndarray | None
    """How often each word occurs in the corpus, where that is known."""

    def __repr__(self) -> str:
        return f"<{len(self.words):,} words of {self.vectors.shape[1]:,} dimensions>"


def load_space(space: str | Path, **settings: Any) -> LoadedSpace:
    """The rows that derivbench scores, in the file's order.

    space: A name from `derivbench list`, a path or an address.
    settings: As in the configuration, such as `lowercase=True`.

    Rows that a run drops (zero vectors, repeated words) are left out, and a row that several
    words share stands once, under the first of them.
    """
    given = entries.Given()
    ((name, entry),) = given.spaces(space, settings).items()
    config = Config.parse(
        {
            "spaces": given.lenders | {name: entry},
            "datasets": {"none": {"language": ANY_LANGUAGE, "pairs": "none"}},
            "run": {"spaces": [name], "datasets": ["none"]},
            "paths": {"work": str(home.cache_root() / "work"), "results": given.results_of_project},
        }
    )
    stored = Space(spaces.stored(Plan(config), name).make(cpus.available()))
    geometry = stored.geometry
    vectors = geometry.unit * geometry.lengths.astype(np.float32)[:, None]
    counts = None if geometry.counts is None else np.array(geometry.counts)
    return LoadedSpace(stored.words[: len(stored)].to_pylist(), vectors, counts)
