"""The registry of tables. A new one is a marked function in a file of `results/tables/`."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import pandas as pd

from derivbench.config.plugins import discover
from derivbench.results import markup
from derivbench.results.outcome import Outcome
from derivbench.results.run import Run
from derivbench.results.verdicts import Verdicts

Make = TypeVar("Make", bound=Callable[["Tabulation"], pd.DataFrame | markup.Grid])
MOST_THREADS = 3  # each holds one table's working data

_TABLES: dict[str, Callable[["Tabulation"], Any]] = {}


def table(*files: str) -> Callable[[Make], Make]:
    """Mark `function(tabulation)` as what fills these files of the results folder.

    It returns a data frame for .tsv and .parquet, and a `markup.Grid` for .md and .tex. Words and
    pattern labels cannot go into a .tsv, since a spreadsheet would run -ly as a formula.
    """

    def mark(function: Make) -> Make:
        for file in files:
            if file in _TABLES:
                raise ValueError(f"two tables are written to {file}")
            _TABLES[file] = function
        return function

    return mark


@dataclass
class Tabulation:
    """What a table is made from: the run, the ranks of each experiment, and the other tables."""

    run: Run
    outcomes: list[Outcome]
    _made: dict[Callable[..., Any], Any] = field(default_factory=dict)
    _locks: dict[Callable[..., Any], Lock] = field(default_factory=dict)

    def table(self, file: str) -> Any:
        """The content of a registered file, made on first use."""
        make = registered()[file]
        with self._locks.setdefault(make, Lock()):
            if make not in self._made:
                self._made[make] = make(self)
        return self._made[make]

    @cached_property
    def verdicts(self) -> Verdicts:
        return Verdicts(self.table("tables/significance.tsv"), self.run.metric)

    def stacked(self, rows_of: Callable[[Outcome], pd.DataFrame]) -> pd.DataFrame:
        """The rows of each experiment, one below the other."""
        return stack(map(rows_of, self.outcomes))

    def write(self, out: Path, threads: int) -> None:
        # Tables to read go last, since they mostly wait for the tables of data.
        files = sorted(registered(), key=lambda file: file.endswith((".md", ".tex")))
        with ThreadPoolExecutor(min(threads, MOST_THREADS)) as pool:
            for file, content in zip(files, pool.map(self.table, files), strict=True):
                write(content, out / file)


def registered() -> dict[str, Callable[[Tabulation], Any]]:
    discover("derivbench.results.tables")
    return _TABLES


def stack(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Like `pd.concat`, but an empty part has no say in the columns' types."""
    parts = list(parts)
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def write(content: Any, path: Path) -> None:
    """The path's ending decides the format."""
    path.parent.mkdir(parents=True, exist_ok=True)
    match path.suffix:
        case ".parquet":
            content.to_parquet(path, index=False)
        case ".tsv":
            path.write_text(markup.tsv(content), encoding="utf-8")
        case ".md":
            path.write_text(markup.markdown(content), encoding="utf-8")
        case ".tex":
            path.write_text(markup.latex(content), encoding="utf-8")
        case _:
            raise ValueError(f"{path.name}: a table ends in .parquet, .tsv, .md or .tex")
