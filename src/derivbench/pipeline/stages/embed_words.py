from pathlib import Path

from derivbench.config.spaces import EncoderSettings
from derivbench.pipeline import recovery
from derivbench.pipeline.stage import stage


@stage(unkeyed=["download", "published"], known_by_content=True, irreplaceable=True)
def embed_words(
    words: Path,
    download: Path | None,
    model_folder: Path | None,
    encoder: EncoderSettings,
    published: str,
    key: str,
    out: Path,
    threads: int,
) -> None:
    """Embed a word list, or another space's candidates, with a pretrained encoder."""
    from derivbench.io.text import read_words
    from derivbench.spaces.space import Space
    from derivbench.spaces.training.encoder import write

    settings = encoder.only(*EncoderSettings.model_fields)
    if recovery.recover(Path(published), key, settings, None if encoder.vocabulary else words, out):
        return
    if encoder.vocabulary:
        lender = Space(words)
        listed = lender.words.filter(lender.geometry.groups[lender.rows] >= 0).to_pylist()
    else:
        listed = read_words(words, encoder.encoding)
    write(listed, encoder, out / "vectors.parquet", threads)
