"""The files to paste into a paper: tables, figures, a paragraph on the method, and references."""

import shutil
from pathlib import Path

from derivbench.io import atomic
from derivbench.results.exhibits import Plot, Table
from derivbench.results.paper import latex, methods, tables
from derivbench.results.paper.references import References
from derivbench.results.view import View

PREAMBLE = f"% Written by derivbench. Needs booktabs, graphicx and natbib.\n{latex.MACROS}\n"


def write(
    view: View,
    references: References,
    others: list[Table],
    plots: list[Plot],
    drawn: Path,
    out: Path,
) -> None:
    """`others` are the tables beside the scores, and `drawn` is the folder of the plots' files."""
    files = {"methods.tex": methods.paragraph(view, references)}
    for table in [tables.main(view), tables.metrics(view), *others]:
        files[f"tables/{table.name}.tex"] = tables.floats(table)
    for plot in plots:
        files[f"figures/{plot.name}.tex"] = _figure(plot)
    for name, text in files.items():
        atomic.write_text(out / name, PREAMBLE + text)
    for plot in plots:
        shutil.copyfile(drawn / f"{plot.name}.pdf", out / f"figures/{plot.name}.pdf")
    atomic.write_text(out / "references.bib", references.as_bibtex())


def _figure(plot: Plot) -> str:
    return (
        "\\begin{figure}[tp]\n\\centering\n"
        f"\\includegraphics[width=\\linewidth,height=0.85\\textheight,keepaspectratio]"
        f"{{figures/{plot.name}.pdf}}\n"
        f"\\caption{{{latex.escape(plot.caption)}}}\n"
        f"\\label{{fig:{plot.name.replace('/', ':')}}}\n\\end{{figure}}\n"
    )
