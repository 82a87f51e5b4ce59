"""Where the workflow, the catalogue and the embedded datasets are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[2]
"""A wheel carries these folders inside this package; in a checkout they lie at the top."""
