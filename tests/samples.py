"""A small valid file of each kind that is read, and damaged copies of them.

As a script, it feeds many such copies to the readers under a cap on time and memory:

    python tests/samples.py [ROUNDS] [SEED]
"""

import gzip
import io
import json
import lzma
import random
import resource
import signal
import sys
import tarfile
import tempfile
import zipfile
from contextlib import redirect_stderr, suppress
from pathlib import Path

import msgpack
import numpy as np
import pandas as pd

from derivbench import InputError
from derivbench.config.datasets import PairSettings
from derivbench.config.spaces import VectorSettings
from derivbench.datasets.reading import read_pairs
from derivbench.spaces.reading import store_file

WORDS = ["Haus", "größer", "red wine", "web 2.0", '"', "a", "b", "c"]
VECTORS = np.random.default_rng(0).standard_normal((len(WORDS), 4)).astype(np.float32)
PAIRS = pd.DataFrame(
    {"pattern": "un-", "base": WORDS[:4], "derived": "unü", "gloss": ['a "b"', "c,\nd", "", "e"]}
)
INSERTS = [b"\0", b"\n", b"\r", b" ", b"\t", b",", b'"', b"\xff", b"-", b"e999", b"9" * 30, b"/"]


def archived(kind, files):
    content = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(name), data)
        return content.getvalue()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(content.getvalue(), mtime=0)


def written(write, *arguments, **options):
    write(content := io.BytesIO(), *arguments, **options)
    return content.getvalue()


def fasttext_model(folder):
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText([["größer", "Haus"]] * 9, vector_size=4, bucket=9, workers=1)
    save_facebook_model(model, str(folder / "model.bin"))
    return (folder / "model.bin").read_bytes()


def samples(folder):
    """Each kind's content, and a function that reads such a file."""
    frame = pd.DataFrame(VECTORS, WORDS, list("abcd"))
    lines = [
        f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, VECTORS, strict=True)
    ]
    text = "".join(lines).encode()
    records = (w.encode() + b" " + v.tobytes() for w, v in zip(WORDS, VECTORS, strict=True))
    matrix = written(np.save, VECTORS)
    bats = {"B/un.txt": b"able\tunable\nfit\tunfit/x\n", "B/re.txt": b"do redo\n"}
    counts = pd.DataFrame({"word": WORDS, "count": range(800, 0, -100)})
    (folder / "words").write_text("\n".join(WORDS), encoding="utf-8")
    (folder / "good.vec").write_bytes(text)
    (folder / "good.npy").write_bytes(matrix)
    spacy = {
        "vectors": matrix,
        "strings.json": json.dumps(["coffee"]).encode(),
        "key2row": msgpack.packb({3197928453018144401: 1, 401: 0}),
        "vectors.cfg": b'{"mode": "default"}',
    }
    floret = {"mode": "floret", "minn": 4, "maxn": 5, "hash_count": 2, "hash_seed": 7}
    floret = json.dumps(floret | {"bow": "<", "eow": ">"}).encode()

    def vectors(path, **settings):
        store_file(path, folder / "space", VectorSettings.parse(settings), 1)

    def listed(path):
        vectors(path, words=folder / "words")

    def with_counts(path):
        vectors(folder / "good.vec", counts=path)

    def pairs(path):
        read_pairs(path, PairSettings())

    def part_of_spacy(name, **settings):
        def read(path):
            (folder / "vocab").mkdir(exist_ok=True)
            for part, data in (spacy | {name: path.read_bytes()}).items():
                (folder / "vocab" / part).write_bytes(data)
            vectors(folder / "vocab", **settings)

        return read

    return {
        "word2vec text": (b"8 4\n" + text, vectors),
        "GloVe": (text, vectors),
        "UTF-16 vectors": (text.decode().encode("utf-16"), vectors),
        "CSV vectors": (frame.to_csv().encode(), vectors),
        "R's table": (frame.to_csv(sep=" ", index_label=False, quoting=2).encode(), vectors),
        "bare matrix": (written(np.savetxt, VECTORS), listed),
        "word2vec binary": (b"8 4\n" + b"".join(records), vectors),
        "fastText": (fasttext_model(folder), vectors),
        "NumPy": (matrix, listed),
        "Parquet vectors": (frame.to_parquet(), vectors),
        "gzip": (gzip.compress(text, mtime=0), vectors),
        "xz": (lzma.compress(text), vectors),
        "zip": (archived("zip", {"v": text}), vectors),
        "tar": (gzip.decompress(archived("tar", {"v": text})), vectors),
        **{f"spaCy's {name}": (data, part_of_spacy(name)) for name, data in spacy.items()},
        "floret": (floret, part_of_spacy("vectors.cfg", words=folder / "words")),
        "row labels": ("\n".join(WORDS).encode(), lambda p: vectors(folder / "good.npy", words=p)),
        "candidates": (
            counts.to_csv().encode("cp1252"),
            lambda path: vectors(folder / "good.vec", candidates={"words": path}),
        ),
        "counts": (counts.to_csv(sep="\t").encode(), with_counts),
        "counts with blanks": (b"  30 Haus\n   2 red wine\n   1 a\n", with_counts),
        "JSON counts": (json.dumps(dict.fromkeys(WORDS, 3)).encode(), with_counts),
        "CSV pairs": (PAIRS.to_csv(index=False).encode(), pairs),
        "TSV pairs": (PAIRS.to_csv(sep="\t").encode("utf-16"), pairs),
        "xlsx": (written(PAIRS.to_excel, engine="openpyxl"), pairs),
        "Parquet pairs": (PAIRS.to_parquet(), pairs),
        "BATS zip": (archived("zip", bats), pairs),
        "BATS tar": (archived("tar", bats), pairs),
        "analogies": (b"// x\n: un\nable unable fit unfit\n: re\na b c d\n", pairs),
        "MorphyNet": (b"x\txhet\tJ\tN\thet\tsuffix\ny\toy\tJ\tJ\to\tprefix\n", pairs),
    }


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at = chance.randrange(min(len(data), chance.choice([80, 10**6])) + 1)
        span = slice(at, at + chance.choice([1, 1, 4, 40]))
        match chance.randrange(6):
            case 0:
                del data[at:]
            case 1:
                del data[span]
            case 2:
                data[at:at] = data[span] * chance.choice([1, 50])
            case 3:
                data[at:at] = chance.choice(INSERTS)
            case _:
                data[span] = chance.randbytes(len(data[span]))
    return bytes(data)


def try_damaged(folder, data, read, chance):
    """Anything but a result or an InputError is a fault."""
    (folder / "damaged").write_bytes(damaged(data, chance))
    with suppress(InputError), redirect_stderr(io.StringIO()):
        read(folder / "damaged")


def main(rounds=1000, seed=0):
    def give_up(*_):
        raise KeyboardInterrupt("over 10 s of CPU time")

    faults = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kinds = samples(folder)
        for data, read in kinds.values():  # loads the libraries before memory is capped
            (folder / "whole").write_bytes(data)
            read(folder / "whole")
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        signal.signal(signal.SIGPROF, give_up)
        for kind, (data, read) in kinds.items():
            for number in range(seed, seed + rounds):
                signal.setitimer(signal.ITIMER_PROF, 10)
                try:
                    try_damaged(folder, data, read, random.Random(number))
                except (Exception, KeyboardInterrupt) as error:
                    faults += 1
                    print(f"{kind}, seed {number}: {error!r:.200}", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{faults} faults in {rounds * len(kinds):,} files of {len(kinds)} kinds")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
