"""A folder of results, opened for reading."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from derivbench.config.errors import InputError
from derivbench.results import markup
from derivbench.results.run import FORMAT, KEYS, Run


def read_tsv(path: Path) -> pd.DataFrame:
    """A space may be called NA, or 300."""
    names = dict.fromkeys([*KEYS, *(f"other_{key}" for key in KEYS)], "str")
    return pd.read_csv(path, sep="\t", dtype=names, keep_default_na=False, na_values=[""])


class Results:
    """What a run wrote, as data frames: `results.scores` is tables/scores.tsv, and so on."""

    def __init__(self, folder: str | Path, lasting: bool = True) -> None:
        """If the folder is not `lasting`, all of it is read at once."""
        self.folder = Path(folder)
        self.run = _read_run(self.folder)
        self._files = {path.stem: path for path in _table_files(self.folder)}
        self._frames: dict[str, pd.DataFrame] = {}
        self._main = (self.folder / "tables/main.md").read_text(encoding="utf-8")
        if not lasting:
            _ = self.predictions, self.tables

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return _read(self.folder / "predictions.parquet")

    def predictions_of(self, dataset: str, space: str, columns: list[str]) -> pd.DataFrame:
        """Some columns for one experiment, without reading the rest of a large file."""
        if "predictions" in vars(self):
            return self.predictions.query("dataset == @dataset and space == @space")[columns]
        chosen = [("dataset", "==", dataset), ("space", "==", space)]
        return _read(self.folder / "predictions.parquet", columns=columns, filters=chosen)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of the folder but the predictions, by name and with the scores first."""
        names = sorted(self._files, key=lambda name: name != "scores")
        return {name: self.table(name) for name in names}

    def table(self, name: str) -> pd.DataFrame:
        """One table. It is empty if the run did not write it."""
        if name not in self._files:
            return pd.DataFrame(columns=KEYS)
        if name not in self._frames:
            self._frames[name] = _read(self._files[name])
        return self._frames[name]

    def __getattr__(self, name: str) -> pd.DataFrame:
        present = vars(self).get("_files", {})
        if name not in present:
            raise AttributeError(f"these results have no {name!r}, but {', '.join(present)}")
        return self.table(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._files]

    def __repr__(self) -> str:
        return markup.for_terminal(self._main)

    def _repr_markdown_(self) -> str:
        return self._main


def _read_run(folder: Path) -> Run:
    file = folder / "run.json"
    if not file.is_file():
        raise InputError(f"{folder} holds no results: name the folder that has run.json")
    try:
        described = json.loads(file.read_bytes())
        if described["format"] <= FORMAT:
            return Run.model_validate(described)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{file} is damaged, or not derivbench's; run it again") from None
    raise InputError(f"{folder} was written by a newer derivbench; upgrade to open it")


def _table_files(folder: Path) -> list[Path]:
    """Users may keep files of their own here. Ours start with the column dataset or space."""
    files = [folder / "dropped.parquet", *sorted(folder.glob("tables/*"))]
    return [file for file in files if _first_column(file) in KEYS[:2]]


def _first_column(file: Path) -> str | None:
    try:
        if file.suffix == ".parquet":
            return next(iter(pq.read_schema(file).names), None)
        if file.suffix == ".tsv":
            with open(file, encoding="utf-8") as lines:
                return lines.readline(100).partition("\t")[0]
    except (OSError, ValueError):
        pass
    return None


def _read(file: Path, **selection: Any) -> pd.DataFrame:
    try:
        return read_tsv(file) if file.suffix == ".tsv" else pd.read_parquet(file, **selection)
    except (OSError, ValueError) as error:
        raise InputError(f"{file} cannot be read ({error}); run it again") from None
