"""Tables as Markdown, LaTeX and TSV. Whatever a cell holds stays text."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from derivbench.config.settings import plain_name

WIDEST_PADDING = 40


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # leading columns that hold words; the others hold our own numbers
    footer: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()


# An underscore inside a word is plain text, and names are full of them.
_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")
_CONTROL = re.compile(r"[\0-\x1f\x7f-\x9f]")


def _escaped(text: str) -> str:
    text = html.escape(text, quote=False)
    text = _SPECIAL.sub(r"\\\g<0>", text)
    return _CONTROL.sub(" ", text)


def markdown(grid: Grid) -> str:
    header = [_escaped(cell) for cell in grid.header]
    body = [
        [*map(_escaped, row[: grid.labels]), *row[grid.labels :]]
        for row in [*grid.rows, *grid.footer]
    ]
    columns = zip(header, *body, strict=True)
    widths = [min(max(3, *map(len, column)), WIDEST_PADDING) for column in columns]
    left, right = widths[: grid.labels], widths[grid.labels :]
    rule = ["-" * width for width in left] + ["-" * (width - 1) + ":" for width in right]
    cells = [f"{{:<{width}}}" for width in left] + [f"{{:>{width}}}" for width in right]
    line = f"| {' | '.join(cells)} |\n"
    table = "".join(line.format(*row) for row in [header, rule, *body])
    return table + "".join(f"\n{_escaped(note)}\n" for note in grid.notes)


def for_terminal(text: str) -> str:
    """What `markdown` wrote, without the escapes that only a renderer would take out."""
    return html.unescape(re.sub(r"\\(.)", r"\1", text))


_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"†": r"$^\dagger$", "‡": r"$^\ddagger$", "§": r"\S{}", "–": "--", "\n": " "}
)


def latex(grid: Grid) -> str:
    """A tabular for \\input, which needs no package. The notes stand above it as comments."""

    def block(rows: Sequence[Sequence[str]]) -> str:
        lines = (" & ".join(cell.translate(_LATEX) for cell in row) + " \\\\\n" for row in rows)
        return "".join(lines) + "\\hline\n" if rows else ""

    notes = "".join(f"% {' '.join(note.split())}\n" for note in grid.notes)
    columns = "l" * grid.labels + "r" * (len(grid.header) - grid.labels)
    body = block([grid.header]) + block(grid.rows) + block(grid.footer)
    return f"{notes}\\begin{{tabular}}{{{columns}}}\n\\hline\n{body}\\end{{tabular}}\n"


def tsv(frame: pd.DataFrame) -> str:
    """Refuses all but names and numbers: a spreadsheet would run a word such as -ly."""
    for _, cells in frame.select_dtypes(exclude=["number", "bool"]).items():
        for cell in cells.dropna().unique():
            if isinstance(cell, str):
                plain_name(cell)
    return str(frame.round(12).to_csv(sep="\t", index=False, lineterminator="\n"))
