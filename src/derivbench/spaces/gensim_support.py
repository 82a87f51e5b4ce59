"""gensim 4.4 does not install on Python 3.14, so what needs it asks first."""

from importlib.util import find_spec

from derivbench.config.errors import InputError


def require_gensim(purpose: str) -> None:
    if find_spec("gensim") is None:
        raise InputError(
            f"{purpose} needs gensim, which is not installed, since it has no release for Python "
            "3.14; use Python 3.11 to 3.13, or `--sdm conda`"
        )
