"""The description of a run, from which its results are assembled. It is stored as run.json."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 1
KEYS = ["dataset", "space", "method", "scaling"]
Configuration = tuple[str, str]  # a method and a scaling
REFERENCE = ("bestadd5", "ls15")
"""The study's best configuration, which every other is tested against."""


class Experiment(BaseModel):
    """One dataset with one space."""

    dataset: str
    space: str
    language: str = ""
    edition_of: str | None = None
    rating: str | None = None
    breakdown: list[str] = []
    note: str = ""
    cite: list[str] = []


class Run(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    format: int = FORMAT
    experiments: list[Experiment] = Field(alias="meetings")  # their name in the file
    methods: list[str]
    scalings: list[str]
    seed: int
    equal_terms: bool = False
    skips: dict[str, dict[str, str]] = {}
    configuration: dict[str, Any] = {}
    # Filled in when the tables are written:
    versions: dict[str, str] = {}
    spaces: dict[str, dict[str, Any]] = {}
    datasets: dict[str, dict[str, str]] = {}
    hubness: dict[str, list[dict[str, Any]]] = {}
    claims: list[dict[str, Any]] = []

    def label(self, dataset: str, space: str) -> str:
        """The space is named only where the dataset meets several."""
        several = sum(experiment.dataset == dataset for experiment in self.experiments) > 1
        return f"{dataset} / {space}" if several else dataset


TABLES = [
    "predictions.parquet",
    "dropped.parquet",
    "run.json",
    "tables/scores.tsv",
    "tables/main.md",
    "tables/main.tex",
    "tables/all.md",
    "tables/significance.tsv",
    "tables/patterns.md",
    "tables/patterns.parquet",
    "tables/breakdown.md",
    "tables/breakdown.parquet",
    "tables/ratings.tsv",
    "tables/dropped.md",
    "tables/hubness.tsv",
]


PAGE = Path(__file__).with_name("page")


def where(folder: Path) -> str:
    """The report is named only if it is not left over from an earlier run."""
    page, names = folder / "report.html", ["tables", "predictions.parquet"]
    if page.exists() and page.stat().st_mtime >= (folder / "run.json").stat().st_mtime:
        names = ["report.html", "figures", *names]
    return "Results: " + ", ".join(str(folder / name) for name in names)
