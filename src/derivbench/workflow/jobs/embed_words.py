"""Embed a vocabulary with a pretrained encoder."""

from pathlib import Path
from typing import Any

from derivbench.config.spaces import EncoderSettings
from derivbench.io.text import read_words
from derivbench.spaces.space import Space
from derivbench.spaces.training import encoder


def run(
    words: list[Path], receipt: Path, vectors: Path, encoding: dict[str, Any], threads: int
) -> None:
    settings = EncoderSettings.parse(encoding)
    if settings.vocabulary:
        lender = Space(words[0])
        listed = lender.words.filter(lender.geometry.groups[lender.rows] >= 0).to_pylist()
    else:
        listed = read_words(words[0])
    encoder.write(listed, settings, vectors, threads)
