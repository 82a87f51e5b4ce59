"""What a run prints at its end."""

import json
from collections.abc import Collection
from pathlib import Path

from derivbench.pipeline import publishing

_WHOLE_RUN = {"all", "default", "tables"}


def after_run(results: Path, targets: Collection[str]) -> str:
    """Partial targets leave the main table as it was, so they show nothing."""
    from derivbench.pipeline.plan.results import OPTIONAL

    if set(targets) - _WHOLE_RUN - set(OPTIONAL) or not (results / "run.json").exists():
        return ""
    return f"\n{outcome(results, spelling='spelling' in targets)}\n{where(results)}\n"


def outcome(results: Path, spelling: bool = False) -> str:
    """The main table and the verdicts on the study's claims."""
    from derivbench.results.markup import for_terminal

    names = ["main", "spelling"] if spelling else ["main"]
    tables = [(results / f"tables/{name}.md").read_text(encoding="utf-8") for name in names]
    return "\n".join([*map(for_terminal, tables), _verdicts(results)])


def _verdicts(results: Path) -> str:
    by_claim: dict[str, dict[str, list[str]]] = {}
    for claim in json.loads((results / "run.json").read_bytes())["claims"]:
        if claim["verdict"] != "not tested":
            verdicts = by_claim.setdefault(claim["claim"], {})
            verdicts.setdefault(claim["verdict"], []).append(claim["on"])
    lines = []
    for claim, verdicts in by_claim.items():
        found = "; ".join(f"{verdict} on {', '.join(on)}" for verdict, on in verdicts.items())
        lines.append(f"{claim}: {found}.\n")
    return "".join(lines)


def where(results: Path) -> str:
    names = ["tables", "predictions.parquet"]
    if "report" in publishing.listed(results):
        names = ["report.html", "paper", "figures", *names]
    return "Results: " + ", ".join(str(results / n) for n in names if (results / n).exists())
