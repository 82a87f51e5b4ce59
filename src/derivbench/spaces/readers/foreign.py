"""Formats of vectors that are not read. Naming them spares a puzzle over "line 1"."""

import re
from pathlib import PurePosixPath

from derivbench.config.errors import InputError
from derivbench.io import signatures
from derivbench.spaces.readers.contract import VectorFile

EXPORT = "export the vectors as word2vec text, or as a NumPy matrix with a word list"
SPARSE = (
    "and sparse vectors are not read; reduce them to dense ones, say by SVD, or train a space "
    "with `model: ppmi-svd`"
)
_BY_HEAD = [
    (rb"%%MatrixMarket", f"a Matrix Market file, {SPARSE}"),
    (rb'(?s).{4}\x00{4}\{"', f"a safetensors file, which holds no words; {EXPORT}"),
    (rb"GGUF[\x01-\x09]\x00", f"a GGUF model; {EXPORT}"),
    (rb"FiFu\x00", f"a finalfusion file; {EXPORT}"),
    (rb"\x80\x02\x8a\x0al\xfc\x9cF", f"a PyTorch file; {EXPORT}"),
    (rb"PK\x03\x04", f"a workbook, or an archive inside another; {EXPORT}, or save it as CSV"),
    (rb'(\xef\xbb\xbf)?\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*["\d-])', f"JSON; {EXPORT}"),
]
_BY_MEMBER = {
    "data.pkl": f"a PyTorch file; {EXPORT}",
    "indptr.npy": f"a SciPy matrix, {SPARSE}",
    "format.npy": f"a SciPy matrix, {SPARSE}",
}


def refuse(file: VectorFile) -> None:
    members = (PurePosixPath(name).name for name in file.names)
    kinds = [
        signatures.unreadable(file.head),
        *(kind for signature, kind in _BY_HEAD if re.match(signature, file.head)),
        *(_BY_MEMBER.get(name) for name in members),
    ]
    if kind := next(filter(None, kinds), None):
        raise InputError(f"{file.path}: is {kind}")
