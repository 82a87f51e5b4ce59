"""Connecting Snakemake's jobs to the plan's steps.

A job's output is the record in its step's folder, so the wildcard `key` names the step. Inputs are
ancient: a date decides nothing, and a job runs only where its folder is missing.
"""

import json
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import IOFile, ancient

from derivbench.config.errors import InputError
from derivbench.config.project import Config
from derivbench.io import fingerprint, store
from derivbench.pipeline import publishing, usage
from derivbench.pipeline.inputs import File, Input
from derivbench.pipeline.plan import parts, search, spaces, targets
from derivbench.pipeline.plan.project import Plan
from derivbench.pipeline.rules import links
from derivbench.pipeline.rules.startup import exit_on_input_error
from derivbench.pipeline.step import Step

Wildcards = Any
PartOf = Callable[..., parts.Part]


class Jobs:
    def __init__(self, config: Config, workflow: Any, checkpoints: Any) -> None:
        self._workflow, self._checkpoints = workflow, checkpoints
        self._config = config
        self._plan = Plan(config)
        self._steps: dict[str, Step] = {}
        self._made_files: dict[str, str] = {}
        self._forced: set[str] = set()
        self._due: set[str] = set()  # the keys of steps that were not done when the run began

    @cached_property
    def plan(self) -> Plan:
        """With the run's targets, which Snakemake tells only once it has read the rules."""
        asked = self._workflow.dag_settings.targets
        for table, target in parts.OPTIONAL_TABLES.items():
            endings = (f"_{target}", f"/tables/{table}.tsv")  # a module's rules may have a prefix
            if any(one == target or one.endswith(endings) for one in asked):
                self._plan.targets.add(target)
        return self._plan

    @property
    def selection(self) -> Plan:
        """The plan while the rules are being read."""
        return self._plan

    # What a rule says about its job.

    def files(self, name: str) -> Callable[[Wildcards], list[str]]:
        """An input function for one of the stage's arguments."""

        def inputs(wildcards: Wildcards) -> list[str]:
            given = self.step(wildcards).files.get(name, [])
            return self.paths(given, for_due_job=wildcards.key in self._due)

        return inputs

    def setting(self, name: str) -> Callable[[Wildcards], str]:
        return lambda wildcards: json.dumps(self.step(wildcards).settings[name], sort_keys=True)

    def note(self, name: str) -> Callable[[Wildcards, Any], str]:
        """A setting that is not keyed. Snakemake tracks no parameter that takes `input`."""
        return lambda wildcards, input: json.dumps(self.step(wildcards).settings[name])

    def secret(self, name: str) -> Callable[[Wildcards], str]:
        """A setting that may hold a password. It reaches the job through the environment."""

        def through_environment(wildcards: Wildcards) -> str:
            variable = f"DERIVBENCH_{name.upper()}_{wildcards.key}"
            os.environ[variable] = json.dumps(self.step(wildcards).settings[name])
            return f"env:{variable}"

        return through_environment

    def shards(self, wildcards: Wildcards) -> list[str]:
        """The number of rows decides how many there are, so the space is a checkpoint."""
        table = self.step(wildcards)
        space = spaces.stored(self.plan, table.label)
        if table.is_done() and not space.is_done():
            return []
        self._await(space)
        shards = search.shards(self.plan, table.label, int(wildcards.depth))
        return self.paths(shards, for_due_job=table.key in self._due)

    def made_file(self, wildcards: Wildcards) -> str:
        return self._made_files[wildcards.name]

    # What a rule that publishes says.

    def made(self, part_of: PartOf) -> Callable[[Wildcards], list[str]]:
        """The step behind a part. The job is forced unless the results folder holds that step's."""

        def record(wildcards: Wildcards) -> list[str]:
            with exit_on_input_error():
                part = part_of(self.plan, **wildcards)
                self._force(part, True)
                paths = self.paths([part.step], for_due_job=True)
                current = publishing.is_current(self.plan.results, part.name, part.step.key)
                self._force(part, not current)
                if self._workflow.is_main_process and not self._workflow.dryrun:
                    usage.note(self.plan, self._workflow.overwrite_configfiles, [part.step])
                return paths

        return record

    def meanwhile(self, part_of: PartOf) -> Callable[[Wildcards], list[str]]:
        """All that can run while a part's key waits for downloads and training."""

        def records(wildcards: Wildcards) -> list[str]:
            with exit_on_input_error():
                step = part_of(self.plan, **wildcards).step
                return [] if self._is_known(step) else self.startable([step])

        return records

    def startable(self, steps: list[Any]) -> list[str]:
        """These inputs, or for a step whose key is not known yet, those that it is made from."""
        found = []
        for given in steps:
            if not isinstance(given, Step):
                found += [str(given.path)] if self._is_made(given) else []
            elif self._is_known(given):
                found += self.paths([given], for_due_job=True)
            else:
                found += self.startable(given.inputs())
        return list(dict.fromkeys(found))

    def publication(self, part_of: PartOf) -> Callable[[Wildcards, Any], str]:
        def as_json(wildcards: Wildcards, input: Any) -> str:
            part = part_of(self.plan, **wildcards)
            if not self._is_known(part.step):
                return "{}"
            return parts.publication(self.plan, part, self.plan.results).model_dump_json()

        return as_json

    def _force(self, part: parts.Part, wanted: bool) -> None:
        """No date or parameter could tell Snakemake that a file of a fixed name is out of date."""
        main_file = str(self.plan.results / main_file_of(part))
        forced = self._workflow.dag.forcefiles
        if wanted and main_file not in forced:
            forced.add(main_file)
            self._forced.add(main_file)
        elif not wanted and main_file in self._forced:
            forced.discard(main_file)

    # From steps to paths, and back.

    def paths(self, inputs: list[Any], for_due_job: bool = False) -> list[str]:
        """Ancient, except from one due step to the next.

        At a checkpoint, Snakemake drops all that follows a running job whose output is ancient and
        already there. The run would then end early, as if all were done.
        """
        paths = []
        with exit_on_input_error():
            for given in inputs:
                path = self._path(given)
                is_due = isinstance(given, Step) and given.key in self._due
                paths.append(path if is_due and for_due_job else ancient(path))
        return paths

    def _path(self, given: Input) -> str:
        if isinstance(given, File):
            return links.usable_path(given)
        assert isinstance(given, Step)
        for file in given.upstream():
            if self._is_made(file):
                self._await_file(file)
        for awaited in given.awaited():
            self._await(awaited)
        self._steps[given.key] = given
        record = given.folder / store.RECORD
        if self._workflow.is_main_process and record.exists():
            links.correct_record(record, whole=given.is_done(), keep=given.stage.irreplaceable)
            if given.stage.irreplaceable and given.is_done():
                self._forget_inputs(given, record)
        if not record.exists():
            self._due.add(given.key)
        return str(record)

    def _forget_inputs(self, step: Step, record: Path) -> None:
        """New code renames a trained space's inputs, and Snakemake would make them all again."""
        earlier = (given for given in step.inputs() if isinstance(given, Step))
        if not all(given.is_done() for given in earlier):
            self._workflow.persistence.cleanup_metadata(IOFile(str(record)))

    def _await(self, step: Step) -> None:
        """Have Snakemake run a checkpoint first, and ask again afterwards."""
        self._path(step)
        if not step.is_done():
            getattr(self._checkpoints, step.stage.name).get(key=step.key)
            raise InputError(f"{step.folder} changed during the run; run again")

    def _is_known(self, step: Step) -> bool:
        made = [file for file in step.upstream() if self._is_made(file)]
        return all(map(self._is_up_to_date, made)) and not step.awaited()

    def step(self, wildcards: Wildcards) -> Step:
        """A job on a cluster node starts from its wildcards alone, and searches the plan."""
        if wildcards.key not in self._steps:
            with exit_on_input_error():
                steps = targets.every_step(self._config)
                step = next((one for one in steps if parts.known_key(one) == wildcards.key), None)
                if step is None:
                    raise InputError("a file or a setting changed during the run; run again")
                self._steps[wildcards.key] = step
        return self._steps[wildcards.key]

    # Files that the user's own rules make.

    def _is_made(self, given: Input) -> bool:
        if not isinstance(given, File) or not self._workflow.is_main_process:
            return False
        return any(rule.is_producer(str(given.path)) for rule in self._workflow.rules)

    def _await_file(self, file: Any) -> None:
        name = fingerprint.of_text(str(file.path))
        self._made_files[name] = str(file.path)
        if not file.path.exists():
            Path(MADE, name).unlink(missing_ok=True)
        self._checkpoints.await_file.get(name=name)

    def _is_up_to_date(self, file: Any) -> bool:
        marker = f"{MADE}/{fingerprint.of_text(str(file.path))}"
        return marker in self._checkpoints.created_output


MADE = ".snakemake/derivbench/made"


def main_file_of(part: parts.Part) -> str:
    """The output of the part's rule."""
    if part.places:
        return next(iter(part.places.values()))
    return {"tables": "run.json", "report": "report.html"}.get(part.name, f"tables/{part.name}.tsv")
