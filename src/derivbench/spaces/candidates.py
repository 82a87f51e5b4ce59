"""Which rows of a space compete with an answer."""

import json
import os
import re
from pathlib import Path

import numpy as np

from derivbench.config.errors import InputError
from derivbench.config.spaces import Candidates
from derivbench.corpora import tags
from derivbench.io import case
from derivbench.spaces import encodings, wordlists
from derivbench.spaces.space import Space, normalised


def write(space: Space, wanted: Candidates, folder: Path) -> None:
    """Make `folder` a space with these candidates. It refers to the vectors and copies none."""
    np.save(folder / "groups.npy", groups_of(space, wanted))
    reference = os.path.relpath(space.folder.resolve(), folder.resolve())
    (folder / "vectors.json").write_text(json.dumps(reference))


def groups_of(space: Space, wanted: Candidates) -> np.ndarray:
    """Each row's candidate set, or -1."""
    source = space.about["source"]
    groups = np.zeros(len(space), np.int8)
    if wanted.pos:
        if not space.matching.tagged:
            raise InputError(f"{source}: candidates by part of speech need `tagged: true`")
        groups[:] = [tags.word_class(tags.split(label)[1]) for label in _labels(space)]
    if wanted.first:
        groups[wanted.first :] = -1
    if wanted.words:
        groups[~_listed(space, Path(wanted.words), wanted.encoding)] = -1
    if wanted.lemmas:
        groups[_inflected(space, np.flatnonzero(groups >= 0))] = -1
    if (groups >= 0).sum() < 2:
        raise InputError(f"{source}: the `candidates` setting leaves fewer than two rows")
    return groups


def _labels(space: Space) -> list[str]:
    return list(space.words[: len(space)].to_pylist())


def _listed(space: Space, file: Path, encoding: str | None) -> np.ndarray:
    encoding = encoding or space.matching.encoding
    table = wordlists.read(file, encoding)
    words = table.words()
    if table.names and not table.numeric:  # without numbers, a header cannot be told from a word
        words.append(table.names[table.word_column])
    rows = space.find(words)
    setting = "`candidates.encoding` (--encoding)"
    encodings.check(file, words, rows >= 0, [table.encoding], space, setting, bool(encoding))
    listed = np.isin(np.arange(len(space)), rows)
    if space.matching.tagged:  # a bare lemma admits all its parts of speech
        lemmas = set(normalised(words, space.matching.model_copy(update={"tagged": False})))
        listed |= [tags.split(label)[0] in lemmas for label in _labels(space)]
    return listed


def _inflected(space: Space, rows: np.ndarray) -> np.ndarray:
    """Those of the rows whose word simplemma takes for a form of another word."""
    import simplemma

    source, matching = space.about["source"], space.matching
    if matching.language in (None, "und"):
        raise InputError(f"{source}: candidates that are lemmas need `language` (--language)")
    language = re.split("[-_]", str(matching.language))[0].lower()
    lemmatizer = simplemma.Lemmatizer(cache_max_size=0)
    try:
        lemmatizer.lemmatize("a", language)
    except ValueError:
        raise InputError(
            f"{source}: simplemma has no lemmas for the language {matching.language!r}; list them "
            "in `candidates: {words: FILE}`"
        ) from None

    def is_inflected(token: str) -> bool:
        word = tags.split(token)[0] if matching.tagged else token
        if not word.strip():
            return False
        return case.caseless(lemmatizer.lemmatize(word, language)) != case.caseless(word)

    return rows[[is_inflected(label) for label in space.labels(rows)]]
