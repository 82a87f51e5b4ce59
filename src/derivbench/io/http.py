"""One HTTP download, with retries."""

from pathlib import Path

import requests
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from derivbench.config import limits
from derivbench.io import progress


class UnavailableError(Exception):
    """A source did not deliver, so the next one gets its turn."""


def download(url: str, target: Path) -> None:
    try:
        _attempt(url, target)
    except requests.HTTPError as error:
        status = error.response.status_code if error.response is not None else "error"
        raise UnavailableError(f"HTTP {status}") from None
    except requests.RequestException as error:
        # The library's own message repeats the address, which may hold a token.
        broke = isinstance(error, requests.exceptions.ChunkedEncodingError)
        reason = "the transfer broke off" if broke else f"no answer ({type(error).__name__})"
        raise UnavailableError(reason) from None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in (408, 429) or error.response.status_code >= 500
    return isinstance(error, requests.RequestException)


@retry(
    retry=retry_if_exception(_may_pass),
    stop=stop_after_attempt(4),
    wait=wait_exponential(0.25, exp_base=3),
    reraise=True,
)
def _attempt(url: str, target: Path) -> None:
    plain = {"Accept-Encoding": "identity"}  # checksums are of the file as published
    with requests.get(url, stream=True, timeout=(15, 120), headers=plain) as response:
        response.raise_for_status()
        length = response.headers.get("Content-Length", "")
        size = int(length) if length.isdigit() else 0
        with open(target, "wb") as file, progress.meter(target.name, size, "B") as advance:
            for block in response.iter_content(1 << 20):
                if max(size, file.tell()) > limits.VECTOR_BYTES:
                    raise UnavailableError(f"over the limit of {limits.VECTOR_BYTES >> 30} GiB")
                advance(file.write(block))
