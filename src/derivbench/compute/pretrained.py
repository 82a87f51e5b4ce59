"""The optional extra: PyTorch, and models from the Hugging Face hub or a folder."""

import os
from importlib.util import find_spec
from typing import Any

from derivbench.config.errors import InputError


def require(purpose: str) -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError(
            f"{purpose} needs PyTorch and transformers. In a checkout, run `make neural`; "
            'otherwise install derivbench again with its extra, as in pip install ".[neural]"'
        )


def device(threads: int) -> str:
    import torch

    torch.set_num_threads(threads)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    return (
        "cuda"
        if torch.cuda.is_available()
        else "mps"
        if torch.backends.mps.is_available()
        else "cpu"
    )


def load(
    kind: str, name: str, revision: str | None = None, offline: bool = True
) -> tuple[Any, Any]:
    """The tokenizer and the model of an Auto class. No model's own code is ever run.

    Only the download rule goes online, so that jobs work on offline nodes.
    """
    require(name)
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options = {"revision": revision, "local_files_only": offline, "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        model = getattr(transformers, kind).from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {name}: {str(error).splitlines()[0]}") from None
    return tokenizer, model.float().eval()
