"""One HTTP download, which is retried and resumed.

requests speaks HTTP and tenacity retries. Neither resumes, nor does any library built on them
that also honours Retry-After and keeps the bytes as they were published.
"""

import json
import os
import re
import shutil
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from filelock import FileLock
from tenacity import RetryCallState, retry, retry_if_exception, stop_after_attempt

from derivbench.config import limits
from derivbench.io import fingerprint, home, progress

LONGEST_WAIT = 600
"""Seconds. A server that asks for more counts as unavailable."""

_BROKEN = (requests.RequestException, urllib3.exceptions.HTTPError)


class UnavailableError(Exception):
    """A source did not deliver, so the next one gets its turn."""


class _Partial:
    """What has arrived of a file, and the headers that say which version it is of."""

    def __init__(self, url: str) -> None:
        self.file = home.cache_root() / "partial" / fingerprint.of_text(url)
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.lock = FileLock(self.file.with_suffix(".lock"))
        self._notes = self.file.with_suffix(".json")
        self.most_bytes = 0

    @property
    def about(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._notes.read_bytes()))
        except (OSError, ValueError):
            return {}

    @property
    def size(self) -> int:
        return self.file.stat().st_size if self.about and self.file.exists() else 0

    def start(self, headers: Any) -> None:
        self.discard()
        tag, length = headers.get("ETag", ""), headers.get("Content-Length", "")
        about = {
            "version": tag if tag and not tag.startswith("W/") else headers.get("Last-Modified"),
            "length": int(length) if length.isdecimal() else None,
            "encoding": headers.get("Content-Encoding"),
        }
        self._notes.write_text(json.dumps(about))

    def is_continued_by(self, headers: Any) -> bool:
        part = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", headers.get("Content-Range", ""))
        about = self.about
        return (
            part is not None
            and int(part[1]) == self.size
            and about.get("length") in (None, int(part[2]))
            and about.get("encoding") == headers.get("Content-Encoding")
        )

    def discard(self) -> None:
        self.file.unlink(missing_ok=True)
        self._notes.unlink(missing_ok=True)


def download(url: str, target: Path, sha256: str | None = None) -> None:
    """A transfer that broke off in an earlier run goes on, if a change of the file would show."""
    partial = _Partial(url)
    with partial.lock:
        if not (sha256 or partial.about.get("version")):
            partial.discard()
        try:
            while not _attempt(url, partial, target.name):
                pass
            _deliver(partial, target, sha256)
        except (*_BROKEN, ValueError) as error:
            raise UnavailableError(_reason(url, error)) from None
        except (OSError, UnavailableError):  # a full disk is not helped by what is left on it
            partial.discard()
            raise


def _reason(url: str, error: Exception) -> str:
    """The libraries' own messages repeat the address, which may hold a password."""
    if isinstance(error, requests.HTTPError):
        status = error.response.status_code
        if status in (401, 403) and _is_on_hub(url):
            return f"HTTP {status}; a private or gated repository needs a valid token in HF_TOKEN"
        wait = _wait_asked_by(error)
        return f"HTTP {status}" + (
            f"; the server asks to wait at least {wait:,.0f} s" if wait else ""
        )
    if isinstance(error, ValueError):
        return "not a usable address, password or token"
    if isinstance(error, urllib3.exceptions.HTTPError):
        return "the transfer broke off"
    return f"no answer ({type(error).__name__})"


def _wait_asked_by(error: BaseException | None) -> float:
    if not isinstance(error, requests.HTTPError):
        return 0
    try:
        return urllib3.Retry().parse_retry_after(error.response.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader:
        return 0


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError):
        status = error.response.status_code
        return (status in (408, 429) or status >= 500) and _wait_asked_by(error) <= LONGEST_WAIT
    return isinstance(error, _BROKEN) and not isinstance(error, ValueError)


def _wait(state: RetryCallState) -> float:
    asked = _wait_asked_by(state.outcome.exception() if state.outcome else None)
    return max(asked, 0.25 * 3 ** (state.attempt_number - 1))


def _sleep(seconds: float) -> None:
    if seconds > 5:
        progress.say(f"  waiting {seconds:.0f} s, as the server asks")
    time.sleep(seconds)


@retry(
    retry=retry_if_exception(_may_pass),
    stop=stop_after_attempt(4),
    wait=_wait,
    sleep=_sleep,
    reraise=True,
)
def _attempt(url: str, partial: _Partial, label: str) -> bool:
    """Whether the file is whole. A try that got further than any before it is no failure."""
    headers = {"Accept-Encoding": "identity"} | _authorization(url)
    if partial.size:
        headers["Range"] = f"bytes={partial.size}-"
        if version := partial.about["version"]:
            headers["If-Range"] = version
    with requests.get(url, stream=True, timeout=(15, 120), headers=headers) as response:
        is_part = response.status_code == 206
        if response.status_code == 416 or (
            is_part and not partial.is_continued_by(response.headers)
        ):
            partial.discard()
            raise urllib3.exceptions.ProtocolError("the server sent another part of the file")
        response.raise_for_status()
        if not is_part:
            partial.start(response.headers)
        try:
            _append(response.raw, partial, label)
        except urllib3.exceptions.HTTPError:
            if partial.size <= partial.most_bytes:
                raise
            partial.most_bytes = partial.size
            return False
    return True


def _append(body: urllib3.HTTPResponse, partial: _Partial, label: str) -> None:
    length = partial.about["length"]
    left = length and length - partial.size
    with open(partial.file, "ab") as file, progress.meter(label, left, "B") as advance:
        while block := body.read1(1 << 20, decode_content=False):
            _check_size(max(length or 0, file.tell()))
            advance(file.write(block))
        if length and file.tell() < length:
            raise urllib3.exceptions.ProtocolError("the server sent only a part of the file")


def _check_size(size: int) -> None:
    if size > limits.VECTOR_BYTES:
        raise UnavailableError(f"over the limit of {limits.VECTOR_BYTES >> 30} GiB")


def _deliver(partial: _Partial, target: Path, sha256: str | None) -> None:
    """Servers say `Content-Encoding: gzip` both of a .gz file, which must stay as it is, and of a
    file that they compressed for the transfer. The checksum tells which, or else the name."""
    encoding = partial.about["encoding"]
    if not encoding:
        as_published = True
    elif sha256:
        as_published = fingerprint.of_file(partial.file) == sha256.lower()
    else:
        as_published = target.suffix.lower() in (".gz", ".tgz")
    try:
        if as_published:
            shutil.move(partial.file, target)
            return
        with open(partial.file, "rb") as packed, open(target, "wb") as file:
            body = urllib3.HTTPResponse(
                packed, {"Content-Encoding": encoding}, preload_content=False
            )
            for block in body.stream(1 << 20):
                file.write(block)
                _check_size(file.tell())
    finally:
        partial.discard()


def hub() -> str:
    return os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")


def _is_on_hub(url: str) -> bool:
    return urlsplit(url)[:2] == urlsplit(hub())[:2]


def _authorization(url: str) -> dict[str, str]:
    """The token that Hugging Face's own client would use. requests drops it at a redirect to
    another host."""
    if not _is_on_hub(url):
        return {}
    caches = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    folder = os.environ.get("HF_HOME", f"{caches}/huggingface")
    file = Path(os.environ.get("HF_TOKEN_PATH", f"{folder}/token")).expanduser()
    token = os.environ.get("HF_TOKEN") or os.environ.get("HUGGING_FACE_HUB_TOKEN") or ""
    if not token and os.access(file, os.R_OK):
        token = file.read_text(errors="replace")
    return {"Authorization": f"Bearer {token.strip()}"} if token.strip() else {}
