"""Where the workflow, the catalogue and the embedded datasets are."""

from pathlib import Path

_INSTALLED = Path(__file__).parent / "bundled"
ROOT = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2]
"""A wheel carries these folders inside the package; in a checkout they lie at the top."""
