"""Running a plan in this process, as the workflow's default target does with jobs."""

from pathlib import Path

from derivbench.pipeline import publishing
from derivbench.pipeline.plan import parts, targets
from derivbench.pipeline.plan.project import Plan
from derivbench.results.files import REPORT_FILES, table_files


def run(plan: Plan, out: Path, report: bool, threads: int) -> None:
    """Trained vectors are published only in their own project's results."""
    publishing.refuse_foreign(out, table_files() + (REPORT_FILES if report else []))
    wanted = [parts.folds(plan, *experiment) for experiment in plan.experiments]
    if out == plan.results:
        wanted += [parts.vectors(plan, Path(name).name) for name in targets.trained_files(plan)]
    wanted += [
        parts.optional(plan, table)
        for table, target in parts.OPTIONAL_TABLES.items()
        if target in plan.targets
    ]
    wanted.append(parts.tables(plan))
    for part in wanted:  # all folds come first, so that a mistake shows early
        part.step.make(threads)
    for part in wanted:
        publishing.publish(part.step.folder, parts.publication(plan, part, out))
    if report:
        part = parts.report(plan, out)
        publishing.publish(part.step.make(threads), parts.publication(plan, part, out))
