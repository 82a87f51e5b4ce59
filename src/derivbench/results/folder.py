"""A folder of results, opened for reading."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from derivbench.config.errors import InputError
from derivbench.results.run import FORMAT, KEYS, Run


def read_tsv(path: Path) -> pd.DataFrame:
    """A space may be called NA, or 300."""
    names = dict.fromkeys([*KEYS, *(f"other_{key}" for key in KEYS)], "str")
    return pd.read_csv(path, sep="\t", dtype=names, keep_default_na=False, na_values=[""])


class Results:
    """What a run wrote, as data frames."""

    def __init__(self, folder: str | Path, lasting: bool = True) -> None:
        """If the folder is not `lasting`, even the large files are read at once."""
        self.folder = Path(folder)
        if not (self.folder / "run.json").is_file():
            raise InputError(f"{folder} holds no results")
        self.run = Run.model_validate_json((self.folder / "run.json").read_bytes())
        if self.run.format > FORMAT:
            raise InputError(f"{folder} was written by a newer derivbench; upgrade to open it")
        self.scores, self.significance, self.ratings, self.hubness = (
            read_tsv(self.folder / f"tables/{name}.tsv")
            for name in ("scores", "significance", "ratings", "hubness")
        )
        self.patterns, self.breakdown, self.dropped = (
            pd.read_parquet(self.folder / f"{name}.parquet")
            for name in ("tables/patterns", "tables/breakdown", "dropped")
        )
        self._main = (self.folder / "tables/main.md").read_text(encoding="utf-8")
        if not lasting:
            _ = self.predictions

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "predictions.parquet")

    def __repr__(self) -> str:
        return self._main

    def _repr_markdown_(self) -> str:
        return self._main
