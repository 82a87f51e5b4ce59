"""Write the report, the figures and the workbook."""

from pathlib import Path

from derivbench.results import report
from derivbench.results.folder import Results


def run(pairs: list[Path], page: Path, threads: int, **others: object) -> None:
    """Tables of other targets are shown if they are newer than the pairs and folds.

    They are no inputs unless asked for, or every later run would have to keep them current.
    """
    made = max(file.stat().st_mtime_ns for file in pairs)
    extras = [page.parent / f"tables/{name}.tsv" for name in ("sweep", "spelling")]
    current = {
        file.stem: file for file in extras if file.exists() and file.stat().st_mtime_ns >= made
    }
    report.write(Results(page.parent), current, page.parent)
