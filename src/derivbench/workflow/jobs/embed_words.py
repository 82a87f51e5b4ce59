"""Embed a vocabulary with a pretrained encoder."""

from pathlib import Path
from typing import Any

from derivbench.spaces.space import Space
from derivbench.spaces.spec import Encoding
from derivbench.spaces.training import encoder
from derivbench.text import read_words


def run(
    words: list[Path], receipt: Path, vectors: Path, encoding: dict[str, Any], threads: int
) -> None:
    settings = Encoding.parse(encoding)
    if settings.vocabulary:
        lender = Space(words[0])
        listed = lender.words.filter(lender.geometry.groups[lender.rows] >= 0).to_pylist()
    else:
        listed = read_words(words[0])
    encoder.write(listed, settings, vectors, threads)
