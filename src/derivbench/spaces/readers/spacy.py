"""The vectors of a spaCy model folder, read without spaCy."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mmh3
import msgpack
import numpy as np

from derivbench.compute.compiled import kernel
from derivbench.config.errors import InputError
from derivbench.spaces.readers import subwords
from derivbench.spaces.readers.chunk import Chunk, check_matrix, from_matrix, spans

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


def vocabulary_folder(folder: Path) -> Path:
    for pattern in ("strings.json", "vocab/strings.json", "*/vocab/strings.json"):
        for found in sorted(folder.glob(pattern)):
            if found.with_name("vectors").is_file():
                return found.parent
    raise InputError(f"{folder}: not a spaCy model; expected vocab/vectors and vocab/strings.json")


def read(folder: Path, words: list[str] | None) -> Iterator[Chunk]:
    folder = vocabulary_folder(folder)
    try:
        matrix = np.load(folder / "vectors", mmap_mode="r")
        strings = json.loads((folder / "strings.json").read_bytes())
        config = folder / "vectors.cfg"
        mode = json.loads(config.read_bytes()) if config.exists() else {}
        floret = mode.get("mode") == "floret"
        keys = (
            {}
            if floret
            else msgpack.unpackb((folder / "key2row").read_bytes(), strict_map_key=False)
        )
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{folder}: damaged or incomplete ({error})") from None
    if not matrix.size:
        raise InputError(f"{folder}: this model has no word vectors; take its md or lg version")
    check_matrix(folder, matrix)
    if floret:
        return _floret(matrix, words or [s for s in strings if s.replace("-", "").isalpha()], mode)
    rows = np.fromiter(keys.values(), np.int64, len(keys))
    order = np.argsort(rows, kind="stable")
    names = _names(np.fromiter(keys, np.uint64, len(keys))[order], strings)
    return from_matrix(folder, names, matrix, rows[order])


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


def _floret(table: np.ndarray, words: list[str], mode: dict[str, Any]) -> Iterator[Chunk]:
    """Floret stores no words: each n-gram is hashed to a few rows, and a word is their mean."""
    sizes, count = range(mode["minn"], mode["maxn"] + 1), min(mode["hash_count"], 4)

    def parts(word: str) -> list[int]:
        word = mode["bow"] + word + mode["eow"]
        grams = [word, *(word[i : i + n] for n in sizes for i in range(len(word) - n + 1))]
        digests = [mmh3.hash128(gram, mode["hash_seed"]) for gram in grams]
        return [(d >> 32 * i & 0xFFFFFFFF) % len(table) for d in digests for i in range(count)]

    for span in spans(len(words), table.shape[1]):
        yield Chunk(words[span], subwords.means(table, [parts(word) for word in words[span]]))
