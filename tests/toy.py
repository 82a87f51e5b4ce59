"""Small synthetic spaces with planted patterns, and ways to write and run them."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

REPOSITORY = Path(__file__).parents[1]


@dataclass
class Toy:
    words: list
    vectors: np.ndarray
    pairs: pd.DataFrame

    @property
    def row_of(self):
        return {word: row for row, word in enumerate(self.words)}

    @property
    def frame(self):
        return pd.DataFrame(self.vectors, index=self.words)

    def write(self, folder, name="toy"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.vec").write_bytes(as_text(self.words, self.vectors))
        self.pairs.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
        return folder / f"{name}.vec", folder / f"{name}.tsv"


def make(seed=0, bases=30, others=150, dimensions=16, noise=0.9, patterns=("an-", "-ly")):
    """Every base takes every pattern, so families span the patterns."""
    random = np.random.default_rng(seed)
    words = [f"bäse{n}" for n in range(bases)]
    stems = random.standard_normal((bases, dimensions))
    blocks, pairs = [stems], []
    for pattern in patterns:
        derived = [pattern.replace("-", word) for word in words[:bases]]
        pairs += [(pattern, *pair) for pair in zip(words, derived, strict=False)]
        words += derived
        blocks.append(
            stems + random.standard_normal(dimensions) + noise * random.standard_normal(stems.shape)
        )
    words += [f"other{n}" for n in range(others)]
    vectors = np.vstack([*blocks, random.standard_normal((others, dimensions))]).astype(np.float32)
    order = random.permutation(len(words))
    frame = pd.DataFrame(pairs, columns=["pattern", "base", "derived"])
    return Toy([words[at] for at in order], vectors[order], frame)


def as_text(words, vectors, header=True):
    lines = [f"{len(words)} {vectors.shape[1]}"] * header
    lines += [f"{word} {' '.join(map(str, row))}" for word, row in zip(words, vectors, strict=True)]
    return "".join(f"{line}\n" for line in lines).encode()


def project(folder, toy=None, **changes):
    """A working folder with a toy space, its pairs and a configuration."""
    (toy or make()).write(folder / "data")
    run = {"spaces": ["toy"], "datasets": ["pairs"], "methods": ["baseline", "avgadd", "bestadd5"]}
    config = {
        "spaces": {"toy": {"language": "xx", "vectors": "data/toy.vec"}}
        | changes.pop("spaces", {}),
        "datasets": {"pairs": {"language": "xx", "pairs": "data/toy.tsv"}}
        | changes.pop("datasets", {}),
        "run": run | changes.pop("run", {}),
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config | changes, sort_keys=False))
    return folder


def call(folder, *command, status=0, **environment):
    """Run a program of this environment, and return all that it printed."""
    program = Path(sys.executable).parent / command[0]
    done = subprocess.run(
        [program, *map(str, command[1:])], cwd=folder, env=os.environ | environment, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )  # fmt: skip
    assert done.returncode == status, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def predictions(folder):
    frame = pd.read_parquet(Path(folder) / "predictions.parquet")
    frame["neighbors"], frame["exemplars"] = (
        frame["neighbors"].map(tuple),
        frame["exemplars"].map(tuple),
    )
    return frame.sort_values(
        ["dataset", "space", "method", "scaling", "pattern", "base", "derived"], ignore_index=True
    )


KINDS = [
    "random",
    "anisotropic",
    "huge",
    "near-duplicates",
    "duplicates",
    "ties",
    "identical",
    "signs",
]


def awkward(kind, count, size, seed):
    random = np.random.default_rng(seed)
    vectors = random.standard_normal((count, size))
    copies = random.integers(count // 20 + 1, size=count)
    return {
        "random": vectors,
        "anisotropic": vectors + 20 * random.standard_normal(size),
        "huge": vectors * np.where(np.arange(size) < 2, 100, 1),
        "near-duplicates": vectors[copies] + 1e-4 * vectors,
        "duplicates": vectors[copies],
        "ties": np.eye(size)[random.integers(size, size=count)],
        "identical": np.tile(vectors[0], (count, 1)),
        "signs": np.sign(vectors),
    }[kind].astype(np.float32)
