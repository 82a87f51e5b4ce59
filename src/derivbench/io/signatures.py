"""What a file is, by its first bytes, so that a message can say why it cannot be read."""

import re

_KINDS = [
    (
        rb"version https://git-lfs",
        "a Git LFS pointer, not the file itself; run `git lfs pull`",
    ),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html[ >])",
        "a web page; download the file itself (the raw link), not the page that shows it",
    ),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it first"),
    (rb"Rar!\x1a\x07", "a RAR archive; unpack it first"),
    (rb"\x04\x22\x4d\x18", "packed with LZ4; unpack it first"),
    (rb"\x1f\x9d", "packed with compress (.Z); unpack it first"),
    (rb"%PDF-\d", "a PDF document; get the data as a text file"),
    (rb"\{\\rtf1", "rich text; save it as plain text"),
    (rb"\xd0\xcf\x11\xe0", "an old or encrypted Excel file; save it as plain xlsx or as text"),
    (
        rb"(?s)PK\x03\x04.{26}mimetypeapplication/vnd\.oasis",
        "an OpenDocument file; save it as xlsx or as text",
    ),
    (rb"(RD[XA][23]\n)?X\n\x00\x00\x00", "R's own format; save it with write.csv"),
    (rb"SQLite format 3\x00", "an SQLite database, as Magnitude's files are; export it as text"),
    (rb"\x89HDF\r\n", "an HDF5 file; export it as text or Parquet"),
    (rb"ARROW1\x00|FEA1\x00", "a Feather file; save it as Parquet"),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file; export it as text"),
]


def unreadable(head: bytes) -> str | None:
    """For a kind of file that no reader takes: what it is, and the cure."""
    return next((kind for signature, kind in _KINDS if re.match(signature, head)), None)
