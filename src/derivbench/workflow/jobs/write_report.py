"""Write the report, the figures and the workbook."""

from pathlib import Path

from derivbench.results import report
from derivbench.results.folder import Results


def run(extras: list[Path], page: Path, threads: int, **others: object) -> None:
    report.write(Results(page.parent), {table.stem: table for table in extras})
