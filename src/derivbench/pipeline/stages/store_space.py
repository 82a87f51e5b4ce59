from pathlib import Path

from derivbench.config.spaces import VectorSettings
from derivbench.pipeline.inputs import InMemory
from derivbench.pipeline.stage import stage


@stage()
def store_space(
    vectors: Path | InMemory | None,
    beside: list[Path],
    trained: Path | None,
    words: Path | None,
    counts: Path | None,
    reading: VectorSettings,
    label: str,
    out: Path,
    threads: int,
) -> None:
    """Read vectors in any format, and store them in the form that later stages memory-map.

    They are `vectors`, with the arrays that gensim saves `beside` them, or a `trained` folder.
    """
    from derivbench.spaces.readers import arrays
    from derivbench.spaces.reading import store_file
    from derivbench.spaces.store import store

    if trained:
        vectors = next(file for file in sorted(trained.glob("vectors.*")) if file.stem == "vectors")
        counts = counts or next(trained.glob("counts.*"), None)
    files = {"words": words, "counts": counts}
    reading = reading.model_copy(update={key: str(file) for key, file in files.items() if file})
    if isinstance(vectors, InMemory):
        idle = ["format", "member", "words"] + ([] if counts else ["encoding"])
        reading.refuse(idle, label, "vectors that are already in memory")
        store(arrays.from_object(vectors.value), out, reading, label, threads=threads)
    else:
        assert vectors
        store_file(vectors, out, reading, threads, label if trained or vectors.is_dir() else None)
