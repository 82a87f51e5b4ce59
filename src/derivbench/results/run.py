"""The description of a run, from which its results are assembled. It is stored as run.json."""

from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from derivbench.evaluation.metrics import HEADLINE, Metric

FORMAT = 2
KEYS = ["dataset", "space", "method", "scaling"]
Configuration = tuple[str, str]  # a method and a scaling
REFERENCE = ("bestadd5", "ls15")
"""The study's best configuration, which every other is tested against."""
SPELLING_MARK = "§"


class Experiment(BaseModel):
    """One dataset with one space."""

    dataset: str
    space: str
    language: str = ""
    edition_of: str | None = None
    reverse: bool = False
    protocol: str = "families"
    rating: str | None = None
    breakdown: list[str] = []
    note: str = ""
    cite: list[str] = []


class Run(BaseModel):
    format: int = FORMAT
    # The second name is that of format 1.
    experiments: list[Experiment] = Field(validation_alias=AliasChoices("experiments", "meetings"))
    methods: list[str]
    scalings: list[str]
    seed: int
    folds: int | None = None
    headline: str = HEADLINE
    equal_terms: bool = False
    skips: dict[str, dict[str, str]] = {}
    summaries: dict[str, str] = {}  # a line on each method and scaling
    citations: dict[str, dict[str, str]] = {}  # under "spaces" and "datasets", by name
    configuration: dict[str, Any] = {}
    spaces: dict[str, dict[str, Any]] = {}
    datasets: dict[str, dict[str, Any]] = {}
    # Filled in when the tables are written:
    versions: dict[str, str] = {}
    hubness: dict[str, list[dict[str, Any]]] = {}
    probes: dict[str, dict[str, Any]] = {}
    claims: list[dict[str, Any]] = []

    @property
    def metric(self) -> Metric:
        return Metric(self.headline)

    def carries_spelling(self, space: str) -> bool:
        """Whether the probe could read the spelling of the space's words from their vectors."""
        return bool(self.probes.get(space, {}).get("carries_spelling"))

    def label(self, dataset: str, space: str) -> str:
        """The space is named only where the dataset has several, and marked if it must be."""
        several = sum(experiment.dataset == dataset for experiment in self.experiments) > 1
        label = f"{dataset} / {space}" if several else dataset
        return f"{label} {SPELLING_MARK}" if self.carries_spelling(space) else label


PAGE = Path(__file__).with_name("page")
