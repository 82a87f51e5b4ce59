"""What gensim's `save` writes. It is a pickle, so it is loaded only when the format is named."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from derivbench.config.errors import InputError
from derivbench.spaces.gensim_support import require_gensim
from derivbench.spaces.readers.arrays import from_object
from derivbench.spaces.readers.chunk import Chunk
from derivbench.spaces.readers.contract import VectorFile, reader


def _main_file(names: list[str]) -> str | None:
    """Large arrays lie beside a model, under its name with endings such as .vectors.npy."""
    arrays = [name for name in names if name.endswith(".npy")]
    found = [name for name in names if any(array.startswith(f"{name}.") for array in arrays)]
    return found[0] if len(found) == 1 else None


def _is_pickle(file: VectorFile) -> bool:
    pickled = re.match(rb"\x80[\x02-\x05]|ccopy_reg\n", file.head)
    return bool(pickled or _main_file(file.names))


@reader("gensim", recognises=_is_pickle)
def read(file: VectorFile) -> Iterator[Chunk]:
    if file.settings.format != "gensim":
        raise InputError(
            f"{file.path} holds a pickle, as gensim saves them, and loading one can run any code. "
            "If you trust it, set `format: gensim` (--format gensim)"
        )
    require_gensim(f"{file.path}: `format: gensim`")
    import gensim

    path = _on_disk(file)
    try:
        chunks = from_object(gensim.models.KeyedVectors.load(str(path)))
    except Exception as error:  # unpickling runs other people's code, which may raise anything
        raise InputError(
            f"{file.path}: gensim {gensim.__version__} cannot load this ({type(error).__name__}: "
            f"{str(error)[:150]}). If it is whole, with its .npy files beside it, it is too old "
            "or not gensim's: open it with the program that wrote it, and export the vectors as "
            "`save_word2vec_format` does"
        ) from None
    return chunks


def _on_disk(file: VectorFile) -> Path:
    if not file.names:
        with open(file.path, "rb") as raw:
            if raw.read(len(file.head)) == file.head or file.path.suffix in (".gz", ".bz2"):
                return file.path  # gensim finds the arrays beside it, and unpacks these two itself
        return file.extracted(bool) / file.path.name
    main = _main_file(file.names)
    if main is None:
        file.stream  # noqa: B018  (refuses unless `member` selects one file)
        main = file.names[0]
    folder = file.extracted(lambda name: name == main or name.startswith(f"{main}."))
    return folder / PurePosixPath(main).name
