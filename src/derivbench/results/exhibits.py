"""What the report and the paper files are made of. All text in them is plain, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlencode

from matplotlib.figure import Figure

from derivbench.results.markup import Grid
from derivbench.results.run import Experiment


class Cell(NamedTuple):
    text: str
    mark: str = ""  # of significance
    detail: str = ""  # in small print: an interval
    link: str = ""
    best: bool = False


@dataclass
class Table:
    name: str  # in the page's address, and of the CSV and LaTeX files
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    labels: int = 1  # leading columns that hold words; the others hold numbers
    notes: Sequence[str] = ()
    folded: bool = True
    in_paper: bool = False

    @classmethod
    def of_grid(cls, name: str, title: str, grid: Grid) -> "Table":
        return cls(name, title, grid.header, grid.rows, grid.labels, grid.notes[:1])


class Plot(NamedTuple):
    name: str  # its path under figures/
    caption: str
    figure: Figure


class Answer(NamedTuple):
    about: str
    text: str
    link: str = ""
    link_text: str = ""


@dataclass
class Question:
    """A section of the report. One without answers, tables or plots is left out."""

    name: str
    title: str
    explanation: str
    answers: list[Answer] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)


def explorer_link(experiment: Experiment, **filters: str) -> str:
    """The address of the explorer's list of these pairs. `page/address.js` reads it."""
    dataset = f"{experiment.dataset}/{experiment.space}"
    return "#explorer&" + urlencode({"dataset": dataset, **filters})


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
