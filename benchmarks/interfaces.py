"""One space and one pair list on disk, and the three ways to evaluate them."""

import json
import re
import shutil

import pandas as pd

import derivbench
import harness
from derivbench.spaces.readers import binary

NAMES = ("Python", "Command", "Workflow")


def words_of(vectors):
    return [f"w{n}" for n in range(len(vectors))]


def generated(folder, rows, dimensions, pairs, patterns=5):
    vectors = harness.clustered(rows, dimensions)
    listed = harness.planted(vectors, pairs, patterns)
    folder.mkdir(exist_ok=True)
    binary.write(folder / "v.bin", words_of(vectors), vectors)
    listed.to_csv(folder / "pairs.tsv", sep="\t", index=False)
    return Project(folder, folder / "v.bin", folder / "pairs.tsv")


class Project:
    """Each way returns its seconds. `space` holds settings for reading the vectors."""

    def __init__(self, folder, vectors, pairs, **space):
        folder.mkdir(exist_ok=True)
        self.folder, self.vectors, self.pairs, self.space = folder, vectors, pairs, space

    def python(self, methods, scalings, report=False, cache=True, **options):
        given = self.vectors, self.pairs, methods, scalings
        out = self.folder / "python" if report else None
        options |= {"out": out, "space": self.space, "cache": cache}
        return harness.timed(lambda: derivbench.evaluate(*given, **options))[0]

    def command(self, methods, scalings, report=False, cache=True, flags=()):
        options = {"vectors": self.vectors, "pairs": self.pairs, "out": "command", **self.space}
        options |= {"methods": methods, "scalings": scalings}
        flags = [*flags] + ["--no-report"] * (not report) + ["--no-cache"] * (not cache)
        arguments = (f"--{name}={value}" for name, value in options.items())
        return harness.derivbench(self.folder, "evaluate", *arguments, *flags)[0]

    def workflow(self, methods, scalings, report=False, cache=True, target="tables", letters=True):
        """With `cache`, only the stored space and its neighbors remain from earlier runs."""
        kept = (
            {"store_space", "choose_candidates", "search_shard", "find_neighbors"}
            if cache
            else set()
        )
        for path in [*self.folder.glob("work/*"), self.folder / "results", self.folder / "logs"]:
            if path.name not in kept:
                shutil.rmtree(path, ignore_errors=True)
        run = {"methods": methods.split(","), "scalings": scalings.split(",")}
        config = {
            "spaces": {"v": {"language": "xx", "vectors": self.vectors, **self.space}},
            "datasets": {"p": {"language": "xx", "pairs": self.pairs}},
            "run": {"spaces": ["v"], "datasets": ["p"], **run},
        }
        if not letters:
            config["controls"] = {"letters": []}
        (self.folder / "config.yaml").write_text(json.dumps(config, default=str))
        return harness.derivbench(self.folder, "run", *[target] * (not report))[0]

    def every_way(self, *arguments, **options):
        return [way(*arguments, **options) for way in (self.python, self.command, self.workflow)]

    def jobs(self):
        """The working time and peak memory of each job of the last workflow, from its log."""
        logs, pattern = self.folder / "logs", r"Took (\S+) s, peak memory (\d+)"
        found = {log: re.search(pattern, log.read_text()) for log in logs.rglob("*.log")}
        rows = [
            (log.relative_to(logs).parts[0].removesuffix(".log"), *map(float, match.groups()))
            for log, match in found.items()
            if match
        ]
        return pd.DataFrame(rows, columns=["rule", "work", "memory"])
