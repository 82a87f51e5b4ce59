"""Which rows of a space compete with an answer."""

import json
import os
from pathlib import Path

import numpy as np

from derivbench.config.errors import InputError
from derivbench.config.spaces import Candidates
from derivbench.corpora import tags
from derivbench.io import text
from derivbench.spaces.space import Space


def write(space: Space, wanted: Candidates, folder: Path) -> None:
    """Make `folder` a space with these candidates. It refers to the vectors and copies none."""
    np.save(folder / "groups.npy", groups_of(space, wanted))
    reference = os.path.relpath(space.folder.resolve(), folder.resolve())
    (folder / "vectors.json").write_text(json.dumps(reference))


def groups_of(space: Space, wanted: Candidates) -> np.ndarray:
    """Each row's candidate set, or -1."""
    settings, source = space.about["settings"], space.about["source"]
    labels = space.words[: len(space)]
    groups = np.zeros(len(space), np.int8)
    if wanted.pos:
        if not settings["tagged"]:
            raise InputError(f"{source}: candidates by part of speech need `tagged: true`")
        groups[:] = [tags.word_class(tags.split(label)[1]) for label in labels.to_pylist()]
    if wanted.first:
        groups[wanted.first :] = -1
    if wanted.words:
        words = text.read_words(Path(wanted.words))
        listed = np.isin(np.arange(len(space)), space.find(words))
        if settings["tagged"]:  # a bare lemma admits all its parts of speech
            lemmas = {word.lower() if settings["lowercase"] else word for word in words}
            listed |= [tags.split(label)[0] in lemmas for label in labels.to_pylist()]
        groups[~listed] = -1
    if (groups >= 0).sum() < 2:
        raise InputError(f"{source}: the `candidates` setting leaves fewer than two rows")
    return groups
