"""The settings of a dataset."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from derivbench.config.locations import Location
from derivbench.config.settings import Encoding, Language, Settings


class Columns(Settings):
    """What the file calls each column, or its place from 1 in a file without a header."""

    pattern: PositiveInt | str = "pattern"
    base: PositiveInt | str = "base"
    derived: PositiveInt | str = "derived"
    base_pos: PositiveInt | str | None = Field(None, description="Used with a tagged space.")
    derived_pos: PositiveInt | str | None = None


class PairSettings(Settings):
    """How a pair list is read."""

    format: str | None = Field(None, description="By default recognised from the content.")
    encoding: Encoding | None = Field(None, description="That of a file which is not UTF-8.")
    member: str | None = Field(None, description="The file inside an archive.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    columns: Columns = Columns()
    tagged: bool = Field(False, description="Words are lemma_POS.")
    answer_separator: str | None = Field(
        None, description="Between answers; '' for none. By default a slash, but not in Lehrer/in."
    )
    reverse: bool = Field(False, description="Predict the base from the derived word.")
    patterns: list[str] | None = Field(None, description="Only these patterns.")
    largest: PositiveInt | None = Field(None, description="Only this many patterns, by size.")
    min_pairs: PositiveInt | None = Field(None, description="Only patterns that list this many.")
    fold_column: str | None = Field(None, description="Take folds, or train and test, from here.")
    min_coverage: float | None = Field(None, ge=0, le=1, description="Accept this share of pairs.")
    rating: str | None = Field(None, description="A column of ratings to correlate with.")
    breakdown: list[str] = Field([], description="Columns to break the scores down by.")
    protocol: Literal["families", "vecto"] = Field(
        "families", description="vecto leaves one pair out, and strikes out the question's words."
    )

    @model_validator(mode="after")
    def _one_kind_of_folds(self) -> Self:
        if self.protocol == "vecto":
            self.refuse(["fold_column"], "protocol", "vecto's, which leaves one pair out")
        return self

    @property
    def separator(self) -> str | None:
        """Between answers. vecto splits at every slash."""
        by_protocol = "/" if self.protocol == "vecto" else None
        return by_protocol if self.answer_separator is None else self.answer_separator


class DatasetSpec(PairSettings):
    language: Language
    pairs: Location
    edition_of: str | None = Field(None, description="The original that this list imitates.")
    obtain: str = Field("", description="Where to get the file, if it cannot be downloaded.")
    cite: str = ""


class FoldSettings(Settings):
    folds: int = Field(10, ge=2, le=1000, description="Folds of the cross-validation.")
    seed: int = Field(0, ge=0, description="Decides the folds and the resampling.")
