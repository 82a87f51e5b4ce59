"""How well do word vectors capture derivation?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derivbench.api.evaluating import evaluate
    from derivbench.api.loading import load_space
    from derivbench.api.predicting import predict
    from derivbench.config.errors import InputError
    from derivbench.results.compare import compare
    from derivbench.search.neighbors import nearest_neighbors

__version__ = "0.3.1"
__all__ = ["InputError", "compare", "evaluate", "load_space", "nearest_neighbors", "predict"]

_HOMES = {
    "InputError": "config.errors",
    "compare": "results.compare",
    "evaluate": "api.evaluating",
    "load_space": "api.loading",
    "nearest_neighbors": "search.neighbors",
    "predict": "api.predicting",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and small jobs do not wait for Numba and pandas.
    if name not in _HOMES:
        raise AttributeError(f"module 'derivbench' has no attribute {name!r}")
    return getattr(import_module(f"derivbench.{_HOMES[name]}"), name)
