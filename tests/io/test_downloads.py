import errno
import hashlib
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from derivbench import InputError
from derivbench.config.locations import Download
from derivbench.io import cache, home, http

DATA = b"vectors " * 1000
SUM = hashlib.sha256(DATA).hexdigest()


@pytest.fixture(autouse=True)
def fresh(tmp_path, monkeypatch):
    monkeypatch.setenv("DERIVBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("DERIVBENCH_MIRROR", raising=False)
    monkeypatch.setattr(http._attempt.retry, "sleep", lambda seconds: None)


def wanted(server, *paths, digest=SUM):
    return Download.parse(
        {"sources": [{"url": server.url + p} for p in paths], "files": {"v": digest}}
    )


def cached():
    return [
        path.name
        for path in home.cache_root().rglob("*")
        if path.is_file() and path.suffix != ".lock"
    ]


@pytest.mark.parametrize("fault", [404, 403, 500, (DATA, 100), DATA[::-1]], ids=range(5))
def test_the_next_source_steps_in(server, fault):
    server.replies = {"/a": [fault], "/b": [DATA]}
    with pytest.raises(InputError, match="no source delivered v"):
        cache.fetch(wanted(server, "/a"))
    assert cached() == []
    assert cache.fetch(wanted(server, "/a", "/b")).read_bytes() == DATA


def test_passing_faults_are_retried_and_then_no_server_is_needed(server):
    server.replies = {"/a": [503, (DATA, 100), DATA]}
    for _ in range(2):
        assert cache.fetch(wanted(server, "/a", digest=None)).read_bytes() == DATA
    assert len(server.asked) == 3


@pytest.mark.parametrize("digest", [SUM, None])
def test_a_damaged_copy_is_replaced_or_named(server, digest):
    server.replies = {"/a": [DATA, 404, DATA]}
    cache.fetch(wanted(server, "/a", digest=digest)).write_bytes(DATA[::-1])
    with pytest.raises(InputError, match="is damaged"):
        cache.fetch(wanted(server, "/a", digest=digest))
    assert cache.fetch(wanted(server, "/a", digest=digest)).read_bytes() == DATA


def test_simultaneous_runs_download_once(server):
    server.replies = {"/a": [DATA]}
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: cache.fetch(wanted(server, "/a")).read_bytes(), range(4)))
    assert found == [DATA] * 4 and len(server.asked) == 1


def test_the_mirror_comes_first_and_must_match(server, tmp_path, monkeypatch):
    for folder, content in {"a": b"other", "b/vocab": DATA}.items():
        (tmp_path / "mirror" / folder).mkdir(parents=True)
        (tmp_path / "mirror" / folder / "v").write_bytes(content)
    monkeypatch.setenv("DERIVBENCH_MIRROR", str(tmp_path / "mirror"))
    assert cache.fetch(wanted(server, "/a")).read_bytes() == DATA
    assert server.asked == []


def test_a_hub_with_another_version_costs_only_the_small_file(server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    server.replies = {
        "/o/m/resolve/main/vocab/small": [b"newer"],
        "/x/small": [DATA],
        "/x/large": [DATA],
    }
    sources = [{"huggingface": "o/m", "folder": "vocab"}, {"url": f"{server.url}/x/"}]
    folder = cache.fetch(
        Download.parse({"sources": sources, "files": {"small": SUM, "large": SUM}})
    )
    assert (folder / "large").read_bytes() == DATA
    assert server.asked == list(server.replies)


def test_a_full_disk_leaves_nothing(server, monkeypatch):
    server.replies = {"/a": [DATA]}
    monkeypatch.setattr(http, "open", lambda path, mode: io.FileIO("/dev/full", "w"), raising=False)
    with pytest.raises(OSError) as failure:
        cache.fetch(wanted(server, "/a"))
    assert failure.value.errno == errno.ENOSPC and cached() == []


def test_messages_hold_no_credentials(server, capsys):
    address = server.url.replace("//", "//me:secret@") + "/v?token=secret"
    with pytest.raises(InputError) as failure:
        cache.fetch(Download.parse({"url": address}))
    assert "secret" not in str(failure.value) + capsys.readouterr().err


@pytest.mark.parametrize(
    "given", [{"file": "../v"}, {"file": "/v"}, {"file": "v", "folder": "../.."}]
)
def test_names_cannot_leave_the_cache(given):
    with pytest.raises(InputError):
        Download.parse({"huggingface": "o/m"} | given)
