"""Tables as booktabs floats that fit an ACL column or page."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from derivbench.evaluation.metrics import Metric
from derivbench.results import grids, overview
from derivbench.results.exhibits import Cell, Table
from derivbench.results.paper import latex
from derivbench.results.run import Configuration
from derivbench.results.view import View, best_shown, configurations_in, name_of, rows_of

# In points. A table is only shrunk a little, before it gets the page's width or is cut in parts.
COLUMN, PAGE, SHRINK = 219, 455, 0.9
LETTER, GAP = 4.3, 8
MOST_ROWS = 45
MOST_LETTERS = 40  # of a cell
RULE: list[str | Cell] = []  # as a row, it parts two blocks


def main(view: View) -> Table:
    """Every configuration on every dataset, with the controls and the conditions below."""
    run = view.run
    rows: list[Sequence[str | Cell]] = []
    present = configurations_in(view.scores)
    for scaling in dict.fromkeys([*run.scalings, "none"]):
        for method in run.methods:
            if (method, scaling) in present:
                rows.append(_main_row(view, (method, scaling)))
        rows.append(RULE)
    controls = grids.control_rows(view.table("controls"), run)
    rows += [*controls, RULE, *grids.conditions(view.scores, run)]
    marks = grids.MARKS.replace("* the gain", "* differs from the same method unscaled")
    notes = ["The best is in bold.", marks]
    if controls:
        notes.append(grids.CONTROLS)
    notes += grids.context(view.scores, run)
    header = ["Method", *map(view.label, run.experiments)]
    return Table("main", view.metric.description, header, rows, 1, notes)


def _main_row(view: View, configuration: Configuration) -> list[str | Cell]:
    row: list[str | Cell] = [name_of(configuration)]
    for experiment in view.run.experiments:
        cell = overview.score_cell(view, experiment, configuration)
        _, star = view.gain(experiment, configuration)
        row.append(cell._replace(mark=cell.mark + star))
    return row


def metrics(view: View) -> Table:
    """For each dataset, the headline with its interval and the other metrics."""
    headline = view.metric
    others = [Metric(name) for name in headline.measures if name != headline.name]
    rows = []
    for experiment in view.run.experiments:
        scores = rows_of(view.scores, experiment)
        for row in scores.to_dict("records"):
            cells: list[str | Cell] = []
            for metric in [headline, *others]:
                text = metric.show(row[metric.name])
                cells.append(Cell(text, best=text == best_shown(scores[metric.name], metric)))
            cells.insert(1, view.interval(row, headline.name) or "–")
            rows.append([view.label(experiment), name_of((row["method"], row["scaling"])), *cells])
    header = ["Dataset", "Method", headline.label, "95% interval", *(one.label for one in others)]
    legend = (
        f"The first column of scores is: {headline.description}. The others are means over "
        "patterns. The best of each is in bold."
    )
    return Table("metrics", "All metrics", header, rows, 2, [legend, *view.spelling_notes])


def floats(table: Table) -> str:
    """One float for each dataset, and more where it has too many rows or columns for a page."""
    texts: list[str] = []
    for title, header, rows in _by_dataset(table):
        labels = table.labels - (len(table.header) - len(header))
        parts = [
            (rows[start : start + MOST_ROWS], columns)
            for start in range(0, len(rows), MOST_ROWS)
            for columns in _column_groups(header, rows, labels)
        ]
        for number, (some_rows, columns) in enumerate(parts, 1):
            part = f" (part {number} of {len(parts)})" if len(parts) > 1 else ""
            caption = " ".join([f"{title}{part}.", *table.notes])
            label = f"tab:{table.name}-{len(texts) + 1}" if texts else f"tab:{table.name}"
            chosen = [_pick(row, columns) for row in [header, *some_rows]]
            texts.append(_float(label, caption, chosen, labels))
    return "\n".join(texts)


def _pick(row: Sequence[str | Cell], columns: list[int]) -> list[str | Cell]:
    return [row[at] for at in columns] if row else RULE


def _by_dataset(table: Table) -> Iterator[tuple[str, Sequence[str], list[Sequence[str | Cell]]]]:
    if table.header[0] != "Dataset":
        yield table.title, table.header, list(table.rows)
        return
    for label, rows in groupby(table.rows, lambda row: row[0]):
        yield f"{table.title} on {label}", table.header[1:], [row[1:] for row in rows]


def _widths(rows: Sequence[Sequence[str | Cell]]) -> list[float]:
    """An estimate for each column. A long heading takes several lines."""
    header, *body = filter(None, rows)
    longest_lines = [max(_heading_lines(str(name)), key=len) for name in header]
    columns = zip(longest_lines, *body, strict=True)
    return [GAP + LETTER * max(len(_text(cell)) for cell in column) for column in columns]


def _column_groups(
    header: Sequence[str], rows: Sequence[Sequence[str | Cell]], labels: int
) -> list[list[int]]:
    """The columns of each part. Every part repeats the label columns."""
    widths = _widths([header, *rows])
    groups = [list(range(labels))]
    for column in range(labels, len(header)):
        width = sum(widths[at] for at in [*groups[-1], column])
        if width * SHRINK > PAGE and len(groups[-1]) > labels:
            groups.append(list(range(labels)))
        groups[-1].append(column)
    return groups


def _float(label: str, caption: str, rows: Sequence[Sequence[str | Cell]], labels: int) -> str:
    header, *body = rows
    alignment = "l" * labels + "r" * (len(header) - labels)
    headings = []
    for name, side in zip(header, alignment, strict=True):
        lines = [latex.escape(line) for line in _heading_lines(str(name))]
        stacked = f"\\shortstack[{side}]{{" + "\\\\".join(lines) + "}"
        headings.append(stacked if len(lines) > 1 else lines[0])
    # Marks hang to the right of their numbers, so that the digits stay aligned.
    columns = zip(*filter(None, body), strict=True)
    paddings = [max((_cell(cell).mark for cell in column), key=len) for column in columns]
    blocks: list[list[list[str]]] = [[]]
    for row in body:
        if not row:
            blocks.append([])
            continue
        cells = [_latex(cell, paddings[at], at >= labels) for at, cell in enumerate(row)]
        blocks[-1].append(cells)
    wide = sum(_widths(rows)) * SHRINK > COLUMN
    return latex.table(label, latex.escape(caption), alignment, [[headings], *blocks], wide)


def _heading_lines(name: str) -> list[str]:
    if " / " in name:  # a dataset and its space
        return [_text(line) for line in name.split(" / ", 1)]
    first, _, rest = name.partition(" ")
    if len(name) > 10 and len(rest) > 2:
        return [_text(first), _text(rest)]
    return [_text(name)]


def _cell(cell: str | Cell) -> Cell:
    return Cell(cell) if isinstance(cell, str) else cell


def _text(cell: str | Cell) -> str:
    text = _cell(cell).text
    return text if len(text) <= MOST_LETTERS else text[: MOST_LETTERS - 1] + "…"


def _latex(given: str | Cell, padding: str, is_number: bool) -> str:
    cell = _cell(given)
    plain = _text(cell).replace("-", "−") if is_number else _text(cell)
    text = latex.escape(plain)
    if cell.best:
        text = f"\\textbf{{{text}}}"
    if cell.mark:
        text += f"\\rlap{{{latex.escape(cell.mark)}}}"
    return f"{text}\\phantom{{{latex.escape(padding)}}}" if padding else text
