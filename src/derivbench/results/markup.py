"""Tables of plain text as Markdown and LaTeX. Whatever a cell holds stays text."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # leading columns that hold words; the others hold our own numbers
    footer: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()


def _markdown(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore inside a word is plain text, and names are full of them.
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", text)
    return re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text)


def markdown(grid: Grid) -> str:
    lines = [[_markdown(cell) for cell in grid.header]] + [
        [*map(_markdown, row[: grid.labels]), *row[grid.labels :]]
        for row in [*grid.rows, *grid.footer]
    ]
    widths = [min(max(3, *map(len, column)), 40) for column in zip(*lines, strict=True)]
    lines.insert(
        1, ["-" * (w - 1) + ("-" if at < grid.labels else ":") for at, w in enumerate(widths)]
    )
    table = "".join(
        "| "
        + " | ".join(
            cell.ljust(width) if at < grid.labels else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        + " |\n"
        for line in lines
    )
    return table + "".join(f"\n{_markdown(note)}\n" for note in grid.notes)


_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"†": r"$^\dagger$", "‡": r"$^\ddagger$", "–": "--", "\n": " "}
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
