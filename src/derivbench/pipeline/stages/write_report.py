from pathlib import Path

from derivbench.pipeline.stage import stage


@stage()
def write_report(tables: Path, optional: list[Path], out: Path) -> None:
    """Write the report, the figures and the workbook, with the tables of `optional` targets."""
    from derivbench.results import report
    from derivbench.results.folder import Results

    extras = {file.stem: file for folder in optional for file in folder.glob("tables/*.tsv")}
    report.write(Results(tables), dict(sorted(extras.items())), out)
