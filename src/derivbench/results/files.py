"""The names of the files in a results folder."""

import re
from pathlib import Path

REPORT_FILES = ["report.html", "tables/tables.xlsx", "paper/methods.tex", "paper/references.bib"]
"""Those that every report has."""


def table_files() -> list[str]:
    """They are read off the tables' source, so that planning a run need not load pandas."""
    names = ["run.json", "predictions.parquet"]
    for module in sorted(Path(__file__).with_name("tables").glob("*.py")):
        for marked in re.findall(r"^@table\(([^)]*)\)", module.read_text("utf-8"), re.MULTILINE):
            names += re.findall(r'"([^"]+)"', marked)
    return names
