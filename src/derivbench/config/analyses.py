"""The settings of the headline, the controls, the learning curves and the repeats."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt

from derivbench.config.errors import InputError
from derivbench.config.settings import Name, Settings

_RECALL = r"recall@[1-9][0-9]{0,8}"


def headline(name: str) -> str:
    if not re.fullmatch(rf"(micro_)?({_RECALL}|mrr|median_rank)|{_RECALL}_large", name):
        raise InputError(
            f"{name!r:.80} is no metric: use recall@K with any K from 1, mrr or median_rank. Put "
            "micro_ before it to average over pairs, or _large after a recall to leave out small "
            "patterns"
        )
    return name


Headline = Annotated[str, AfterValidator(headline)]


class Controls(Settings):
    letters: list[Name] = Field(["avgadd"], description="Methods to run on letters alone.")


class Curves(Settings):
    sizes: list[PositiveInt] = Field(
        [2, 5, 10, 20, 50, 100], min_length=1, max_length=50, description="Pairs per pattern."
    )


class Repeats(Settings):
    folds: int = Field(5, ge=1, le=100, description="Seeds of the folds, with the run's own.")
    training: int = Field(3, ge=1, le=100, description="Seeds of each trained space, with its own.")
