"""After any sequence of edits, a project's results are those of a fresh run."""

import os
import random
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml
from projects import RUN, contents, corpus, edit, run_here

import toy as toys
from derivbench import InputError

METHOD = """
import helper
from derivbench.methods import method

@method("{name}")
def shifted(train, test):
    return test.base + helper.SIZE * (train.derived - train.base).mean(axis=0)
"""
TRAINED = {"language": "yy", "corpus": "corpus.txt", "dimensions": 8, "min_count": 1, "epochs": 1}


class Project:
    """A project with a stored and a trained space, two modules of its own, and ways to edit it."""

    def __init__(self, folder, seed, with_snakemake):
        self.folder, self.with_snakemake = folder, with_snakemake
        self.chance, self.toy = random.Random(seed), toys.make(bases=12, others=40)
        self.vectors = {}  # by corpus and settings
        toys.project(
            folder, self.toy, modules=["one.py", "two.py"], paths={"work": "../work"},
            spaces={"mine": TRAINED},
            datasets={"same": {"language": "yy", "pairs": "data/toy.tsv"}},
            run={"spaces": ["toy", "mine"], "datasets": ["pairs", "same"], "folds": 3,
                 "methods": ["one", "two"], "scalings": ["none"]},
        )  # fmt: skip
        for name in ("one", "two"):
            (folder / f"{name}.py").write_text(METHOD.format(name=name))
        (folder / "helper.py").write_text("SIZE = 1\n")
        (folder / "corpus.txt").write_text(corpus(self.toy))

    def run(self, fails=False):
        if self.with_snakemake:
            toys.call(self.folder, *RUN, "tables", status=int(fails))
        elif fails:
            with pytest.raises(InputError):
                run_here(self.folder)
        else:
            run_here(self.folder)

    def replace(self, name, content):
        """With the old date and, often, the old size."""
        before = (self.folder / name).stat()
        (self.folder / name).write_bytes(content)
        os.utime(self.folder / name, ns=(before.st_atime_ns, before.st_mtime_ns))

    def new_vectors(self):
        other = toys.make(seed=self.chance.randrange(3), bases=12, others=40)
        self.replace("data/toy.vec", toys.as_text(other.words, other.vectors))

    def new_pairs(self):
        kept = self.toy.pairs.drop(self.chance.randrange(len(self.toy.pairs)))
        self.replace("data/toy.tsv", kept.to_csv(sep="\t", index=False).encode())

    def new_corpus(self):
        self.replace("corpus.txt", corpus(self.toy, self.chance.choice([3, 4])).encode())

    def new_helper(self):
        self.replace("helper.py", f"SIZE = {self.chance.choice('0239')}\n".encode())

    def new_selection(self):
        scalings = self.chance.choice([["none"], ["ls3"], ["none", "ls16"]])
        edit(self.folder, "run", seed=self.chance.randrange(2), scalings=scalings)

    def new_candidates(self):
        edit(self.folder, "spaces", "toy", candidates={"first": self.chance.choice([70, 74])})

    def new_training(self):
        edit(self.folder, "spaces", "mine", window=self.chance.choice([2, 5]))

    def dates_move(self):
        for path in self.folder.parent.rglob("*"):
            if path.is_file() and self.chance.random() < 0.5:
                os.utime(path, (0, time.time() + self.chance.choice([-1e6, 0, 1e6])))

    def a_job_fails(self):
        edit(self.folder, "spaces", "mine", min_count=10**6)
        for _ in range(2):
            self.run(fails=True)
        edit(self.folder, "spaces", "mine", min_count=1)

    def files_are_deleted(self):
        made = [*self.folder.parent.glob("work/*/*/*.*"), *self.folder.glob("results/tables/*")]
        made += [self.folder / "results/vectors/mine.bin", self.folder / "results/run.json"]
        for path in self.chance.sample(sorted(made), len(made) // 3):
            path.unlink(missing_ok=True)

    def work_is_deleted(self):
        shutil.rmtree(self.folder.parent / "work", ignore_errors=True)

    def it_is_copied(self):
        copy = self.folder.with_name(self.folder.name + "c")
        hidden = shutil.ignore_patterns(".*")
        shutil.copytree(self.folder, copy, ignore=hidden, copy_function=shutil.copyfile)
        self.folder = copy

    def another_project_runs(self):
        """It shares `work`, and has other contents under the same names."""
        other = self.folder.with_name("other")
        if not other.exists():
            toy = toys.make(seed=9, bases=10, others=30)
            toys.project(other, toy, paths={"work": "../work"}, run={"folds": 3})
        run_here(other)

    def check(self, fresh):
        """The fresh run gets the trained vectors as a file, since training does not repeat."""
        config = yaml.safe_load((self.folder / "config.yaml").read_text())
        recipe = (self.folder / "corpus.txt").read_text(), config["spaces"]["mine"].get("window", 5)
        trained = (self.folder / "results/vectors/mine.bin").read_bytes()
        assert self.vectors.setdefault(recipe, trained) == trained
        kept = contents(self.folder / "results/vectors").values()
        assert all(vectors in kept for vectors in self.vectors.values())
        assert len(list(self.folder.glob("results/vectors/*/*/vectors.bin"))) == len(self.vectors)

        shutil.copytree(self.folder, fresh, ignore=shutil.ignore_patterns("results", ".*"))
        (fresh / "mine.bin").write_bytes(trained)
        edit(fresh, "spaces", mine={"language": "yy", "vectors": "mine.bin"})
        edit(fresh, "paths", work="work")
        run_here(fresh)
        ours, theirs = self.folder / "results", fresh / "results"
        pd.testing.assert_frame_equal(toys.predictions(ours), toys.predictions(theirs))
        for name in ("tables/scores.tsv", "tables/main.md", "folds/pairs/toy.parquet"):
            assert (ours / name).read_bytes() == (theirs / name).read_bytes()


EDITS = [
    Project.new_vectors, Project.new_pairs, Project.new_corpus, Project.new_helper,
    Project.new_selection, Project.new_candidates, Project.new_training, Project.dates_move,
    Project.a_job_fails, Project.files_are_deleted, Project.work_is_deleted, Project.it_is_copied,
    Project.another_project_runs,
]  # fmt: skip
SEEDS = range(int(os.environ.get("DERIVBENCH_EDIT_SEEDS", 1)))


def play(tmp_path: Path, seed, with_snakemake, at_once):
    project = Project(tmp_path / "shared/project", seed, with_snakemake)
    edits = project.chance.sample(EDITS, len(EDITS))
    project.run()
    project.check(tmp_path / "fresh")
    for start in range(0, len(edits), at_once):
        for change in edits[start : start + at_once]:
            print(change.__name__)
            change(project)
        project.run()
        project.check(tmp_path / f"fresh{start}")
    return project


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_in_this_process(tmp_path, seed, trainings):
    project = play(tmp_path, seed, with_snakemake=False, at_once=1)
    assert len(trainings) == len(project.vectors)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_under_snakemake(tmp_path, seed):
    play(tmp_path, 100 + seed, with_snakemake=True, at_once=4)
