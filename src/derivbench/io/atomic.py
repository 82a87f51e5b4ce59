"""Writing files and folders so that they appear whole or not at all."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: str | Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `target` if the block ends well."""
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.partial-", dir=target.parent) as side:
        draft = Path(side, target.name)
        yield draft
        if draft.is_dir() and target.is_dir():
            target.rename(Path(side, f"old-{target.name}"))
        os.replace(draft, target)


@contextmanager
def replacing_folder(target: Path) -> Iterator[Path]:
    """Like `replacing`, with an empty folder beside `target`, so that relative paths hold."""
    draft = target.with_name(f".{target.name}.partial-{uuid.uuid4().hex[:8]}")
    earlier = draft.with_name(f"{draft.name}-earlier")
    draft.mkdir(parents=True)
    try:
        yield draft
        if target.exists():
            target.rename(earlier)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)


def sweep(target: str | Path) -> None:
    """Delete the drafts that killed writers left. The caller must be the only writer."""
    target = Path(target)
    if target.parent.is_dir():
        for entry in target.parent.iterdir():
            if entry.name.lstrip(".").startswith(f"{target.name}.partial-"):
                shutil.rmtree(entry, ignore_errors=True)


def write_text(target: str | Path, text: str) -> None:
    with replacing(target) as draft:
        draft.write_text(text, encoding="utf-8")
