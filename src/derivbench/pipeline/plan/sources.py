"""The files that a run starts from: local ones, downloads, and pretrained models."""

from functools import cached_property
from pathlib import Path

from derivbench.config.locations import Download
from derivbench.io import cache, checksums
from derivbench.pipeline.inputs import File, Input
from derivbench.pipeline.plan.project import Plan, once
from derivbench.pipeline.stages.fetch_files import fetch_files
from derivbench.pipeline.stages.fetch_model import fetch_model
from derivbench.pipeline.step import Step


class Fetch(Step):
    """A download. Where all checksums are pinned, it is known without being fetched."""

    def __init__(self, plan: Plan, location: Download, label: str) -> None:
        self.location = location
        entry = cache.folder_of(location).name
        super().__init__(fetch_files, plan.work, location=location, keyed_on=entry, label=label)

    @cached_property
    def _pins(self) -> dict[str, str]:
        pins = {name: sha.lower() for name, sha in self.location.files.items() if sha}
        return pins if len(pins) == len(self.location.files) else {}

    def is_identified(self) -> bool:
        return bool(self._pins) or super().is_identified()

    @property
    def identity(self) -> str:
        if len(self._pins) > 1:
            return checksums.combined(self._pins)
        return next(iter(self._pins.values())) if self._pins else super().identity

    def origin(self) -> tuple[str, dict[str, str]]:
        found = self._pins or super().origin()[1]
        return next(iter(found)) if len(found) == 1 else self.label, found


def source(plan: Plan, location: str | Download, kind: str, name: str, advice: str = "") -> Input:
    """The input for a location, which belongs to the entry `name` of some `kind`."""
    if isinstance(location, Download):
        return Fetch(plan, location, name)
    return plan.objects.get(location) or File(location, f"{kind} {name}", advice)


def local_file(path: str | None, kind: str, name: str) -> File | None:
    return File(path, f"{kind} {name}") if path else None


def endings(given: Input) -> list[str]:
    """Those of a file's name, which can decide how it is read."""
    return Path(given.origin()[0]).suffixes[-2:]


@once
def model(plan: Plan, kind: str, name: str, revision: str | None) -> dict[str, Input]:
    """A stage's arguments for a pretrained model: its download, or its folder."""
    if Path(name).is_dir():
        return {"model_folder": File(name)}
    download = Step(fetch_model, plan.work, kind=kind, name=name, revision=revision, label=name)
    return {"download": download}
