"""Which configurations use which folders of `work` and of the cache, and finding the rest.

Each run leaves a note in both places. So cleaning in one project spares what others use.
"""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from derivbench.config.plugins import discover
from derivbench.io import atomic, cache, fingerprint, home
from derivbench.pipeline.plan import parts, results
from derivbench.pipeline.plan.project import Plan
from derivbench.pipeline.plan.sources import Fetch
from derivbench.pipeline.step import Step

NOTES = "used-by"
_KEY = re.compile(r"\.*([0-9a-f]{20}(?:-\d+)?)(\.partial-.*)?")  # also a killed job's draft


def note(plan: Plan, configfiles: Sequence[Any], steps: Iterable[Step] = ()) -> None:
    """Record that this configuration uses these steps, and those of its whole run."""
    user = {
        "project": str(Path.cwd()),
        "configfiles": [str(Path(file).resolve()) for file in configfiles or ()],
    }
    name = f"{fingerprint.of_text(user)}.json"
    uses = sorted(_folders(plan, steps))
    for root in (plan.work, home.cache_root()):
        with suppress(OSError):  # a run that has nothing to do needs no place to write to
            atomic.write_text(root / NOTES / name, json.dumps(user | {"uses": uses}))


def _folders(plan: Plan, more: Iterable[Step]) -> set[str]:
    roots = [*more, parts.report(plan, plan.results).step]
    roots += [optional(plan) for optional in results.OPTIONAL.values()]
    names = set()
    for step in {given for root in roots for given in root.upstream()}:
        if isinstance(step, Step) and parts.known_key(step):
            names.add(step.folder.name)
        if isinstance(step, Fetch):
            names.add(cache.folder_of(step.location).name)
    return names


def unused(root: Path, stages: Iterable[Path]) -> list[Path]:
    """The folders of these stages that no configuration with a note in `root` uses."""
    used = set()
    for file in (root / NOTES).glob("*.json"):
        user = json.loads(file.read_bytes())
        if all(Path(path).exists() for path in [user["project"], *user["configfiles"]]):
            used.update(user["uses"])
    folders = set()
    for stage in stages:
        for entry in stage.glob("*"):
            found = _KEY.fullmatch(entry.name)
            if found and found[1] not in used:
                folders.add(stage / found[1])
    return sorted(folders)


def stage_folders(work: Path) -> list[Path]:
    """Those of the stages whose results can be made again."""
    stages = [
        vars(module)[module.__name__.rpartition(".")[2]]
        for module in discover("derivbench.pipeline.stages")
    ]
    return [work / stage.name for stage in stages if not stage.irreplaceable]
