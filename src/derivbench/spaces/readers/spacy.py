"""The vectors of a spaCy model folder, read without spaCy."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path, PurePosixPath

import mmh3
import msgpack
import numpy as np
from pydantic import BaseModel, Field

from derivbench.compute.compiled import kernel
from derivbench.config.errors import InputError
from derivbench.spaces.readers.chunk import Chunk, check_matrix, from_matrix, spans
from derivbench.spaces.readers.contract import VectorFile, reader

# spaCy keys the names of its own symbols by fixed numbers, not by hashes. Some are plain words.
_SYMBOL_RUNS = {
    64: """ID ORTH LOWER NORM SHAPE PREFIX SUFFIX LENGTH CLUSTER LEMMA POS TAG DEP ENT_IOB ENT_TYPE
        HEAD SENT_START SPACY PROB LANG ADJ ADP ADV AUX CONJ CCONJ DET INTJ NOUN NUM PART PRON PROPN
        PUNCT SCONJ SYM VERB X EOL SPACE""",
    380: """PERSON NORP FACILITY ORG GPE LOC PRODUCT EVENT WORK_OF_ART LANGUAGE LAW DATE TIME
        PERCENT MONEY QUANTITY ORDINAL CARDINAL acomp advcl advmod agent amod appos attr aux auxpass
        cc ccomp complm conj cop csubj csubjpass dep det dobj expl hmod hyph infmod intj iobj mark
        meta neg nmod nn npadvmod nsubj nsubjpass num number oprd obj obl parataxis partmod pcomp
        pobj poss possessive preconj prep prt punct quantmod relcl rcmod root xcomp acl ENT_KB_ID
        MORPH ENT_ID IDX _""",
}
_SYMBOLS = {n: name for at, run in _SYMBOL_RUNS.items() for n, name in enumerate(run.split(), at)}


class _Floret(BaseModel):
    minn: int = Field(ge=0, le=1000)
    maxn: int = Field(ge=0, le=1000)
    hash_count: int = Field(ge=1)
    hash_seed: int = Field(ge=0, lt=2**32)
    bow: str
    eow: str


def vocabulary_folder(folder: Path) -> Path:
    for pattern in (
        "strings.json",
        "vocab/strings.json",
        "*/vocab/strings.json",
        "*/*/vocab/strings.json",
    ):
        for found in sorted(folder.glob(pattern)):
            if found.with_name("vectors").is_file():
                return found.parent
    raise InputError(
        f"{folder}: is a folder, but not a spaCy model with vocab/vectors and vocab/strings.json; "
        "name the file that holds the vectors"
    )


def _is_model(file: VectorFile) -> bool:
    return file.path.is_dir() or any(name.endswith("strings.json") for name in file.names)


def _folder_of(file: VectorFile) -> Path:
    """spaCy publishes its models as wheels and tar archives."""
    if file.path.is_dir():
        return vocabulary_folder(file.path)
    found = [PurePosixPath(name) for name in file.names if name.endswith("strings.json")]
    if len(found) != 1:
        raise InputError(
            f"{file.path}: holds {len(found)} spaCy models; give a model's folder or archive, "
            "and choose among several with `member`"
        )
    return file.extracted(lambda name: PurePosixPath(name).parent == found[0].parent)


@reader("spacy", recognises=_is_model, settings=("words",))
def read(file: VectorFile) -> Iterator[Chunk]:
    folder, path = _folder_of(file), file.path
    try:
        matrix = np.load(folder / "vectors", mmap_mode="r")
        strings = list(map(str, json.loads((folder / "strings.json").read_bytes())))
        config = folder / "vectors.cfg"
        mode = json.loads(config.read_bytes()) if config.exists() else {}
        floret = _Floret.model_validate(mode) if mode.get("mode") == "floret" else None
        key_to_row = {} if floret else _key_to_row(folder)
        keys = np.fromiter(key_to_row, np.uint64, len(key_to_row))
        rows = np.fromiter(key_to_row.values(), np.int64, len(key_to_row))
    except Exception as error:  # four parsers, each with errors of its own
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: damaged or incomplete ({reason})") from None
    if not matrix.size:
        raise InputError(f"{path}: this model has no word vectors; take its md or lg version")
    check_matrix(path, matrix)
    if floret:
        words = file.word_list() or [s for s in strings if s.replace("-", "").isalpha()]
        return _floret(matrix, words, floret)
    file.settings.refuse(["words"], path, "a spaCy model that has words of its own")
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(matrix):
        raise InputError(f"{path}: key2row does not fit the vectors; the model is damaged")
    order = np.argsort(rows, kind="stable")
    return from_matrix(path, _names(keys[order], strings), matrix, rows[order])


def _key_to_row(folder: Path) -> dict[int, int]:
    return dict(msgpack.unpackb((folder / "key2row").read_bytes(), strict_map_key=False))


def _names(keys: np.ndarray, strings: list[str]) -> list[str]:
    """A key without a string gets the empty word, which the store drops and counts."""
    hashes = np.r_[keys_of(strings), np.uint64(0)]
    order = np.argsort(hashes)
    places = order[np.searchsorted(hashes[order], keys).clip(max=len(strings))]
    strings = [*strings, ""]
    names = [strings[place] for place in places.tolist()]
    for at in np.flatnonzero(hashes[places] != keys):
        names[at] = _SYMBOLS.get(int(keys[at]), "")
    return names


def keys_of(strings: list[str]) -> np.ndarray:
    encoded = [string.encode(errors="surrogatepass") for string in strings]
    ends = np.cumsum([len(string) for string in encoded], dtype=np.int64)
    return np.asarray(_murmur64a(np.frombuffer(b"".join(encoded), np.uint8), ends))


@kernel
def _murmur64a(data: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """MurmurHash64A with seed 1, spaCy's key for a string. No maintained package exposes it."""
    factor, shift = np.uint64(0xC6A4A7935BD1E995), np.uint64(47)
    hashes, start = np.empty(len(ends), np.uint64), 0
    for i, end in enumerate(ends):
        state = np.uint64(1) ^ (np.uint64(end - start) * factor)
        for at in range(start, end, 8):
            block = np.uint64(0)
            for byte in range(min(8, end - at)):
                block |= np.uint64(data[at + byte]) << np.uint64(8 * byte)
            if end - at >= 8:
                block *= factor
                block = (block ^ (block >> shift)) * factor
            state = (state ^ block) * factor
        state = (state ^ (state >> shift)) * factor
        hashes[i], start = state ^ (state >> shift), end
    return hashes


def _floret(table: np.ndarray, words: list[str], mode: _Floret) -> Iterator[Chunk]:
    """Floret stores no words: each n-gram is hashed to a few rows, and a word is their mean."""
    sizes = range(mode.minn, mode.maxn + 1)
    count = min(mode.hash_count, 4)

    def parts(word: str) -> list[int]:
        word = mode.bow + word + mode.eow
        grams = [word, *(word[i : i + n] for n in sizes for i in range(len(word) - n + 1))]
        digests = [mmh3.hash128(gram, mode.hash_seed) for gram in grams]
        return [(d >> 32 * i & 0xFFFFFFFF) % len(table) for d in digests for i in range(count)]

    for span in spans(len(words), table.shape[1]):
        yield Chunk(words[span], _means(table, [parts(word) for word in words[span]]))


def _means(table: np.ndarray, rows: list[list[int]]) -> np.ndarray:
    from scipy.sparse import csr_array

    counts = np.array([len(parts) for parts in rows])
    columns = np.fromiter(chain.from_iterable(rows), np.int64)
    ones = np.ones(len(columns), np.float32)
    choice = csr_array((ones, columns, np.r_[0, counts.cumsum()]), (len(rows), len(table)))
    return choice @ np.asarray(table) / counts[:, None].astype(np.float32)
