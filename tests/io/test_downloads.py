import errno
import gzip
import hashlib
import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from derivbench import InputError
from derivbench.config.locations import Download
from derivbench.config.project import load
from derivbench.io import cache, home, http

DATA = b"vectors " * 1000
SUM = hashlib.sha256(DATA).hexdigest()


@pytest.fixture(autouse=True)
def waits(tmp_path, monkeypatch):
    """A fresh cache and no token. Returns the seconds that downloads would have slept."""
    for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("DERIVBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("DERIVBENCH_MIRROR", raising=False)
    monkeypatch.setattr(http._attempt.retry, "sleep", (slept := []).append)
    return slept


@pytest.fixture
def serve():
    """Starts servers. `answer(path, headers)` gives a status, headers, a body and how much of it
    to send. Each server keeps the headers of its requests in `asked`."""
    started = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                served.asked.append(dict(self.headers))
                status, headers, body, sent = answer(self.path, self.headers)
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body[:sent])

            def log_message(self, *arguments):
                pass

        served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        served.asked, served.url = [], f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        started.append(served)
        return served

    yield start
    for served in started:
        served.shutdown()
        served.server_close()


def wanted(server, *paths, digest=SUM):
    return Download.parse(
        {"sources": [{"url": server.url + p} for p in paths], "files": {"v": digest}}
    )


def cached():
    return [
        path.name
        for path in home.cache_root().rglob("*")
        if path.is_file() and path.suffix != ".lock" and path.parent.name != "partial"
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
    assert [path.suffix for path in (home.cache_root() / "partial").iterdir()] in ([], [".lock"])


@pytest.mark.parametrize(
    "password", ["secret", "x/secret", "secret#x", "a secret?", "x@secret", "ж-secret"]
)
def test_messages_hold_no_credentials(server, capsys, password):
    address = server.url.replace("//", f"//me:{password}@") + "/v?token=secret"
    with pytest.raises(InputError, match="no source delivered v") as failure:
        cache.fetch(Download.parse({"url": address}))
    assert "secret" not in str(failure.value) + capsys.readouterr().err


@pytest.mark.parametrize(
    "given", ["ftp://me:secret@localhost/v", {"sources": ["http://me:secret@localhost/v"]}]
)
def test_mistakes_in_a_location_show_no_password(given):
    with pytest.raises(InputError) as failure:
        load({"spaces": {"a": {"language": "de", "vectors": given}}})
    assert "secret" not in str(failure.value)


@pytest.mark.parametrize(
    "given", [{"file": "../v"}, {"file": "/v"}, {"file": "v", "folder": "../.."}]
)
def test_names_cannot_leave_the_cache(given):
    with pytest.raises(InputError):
        Download.parse({"huggingface": "o/m"} | given)


PACKED = gzip.compress(DATA)


@pytest.mark.parametrize("pinned", [True, False])
@pytest.mark.parametrize(
    ("name", "published"), [("v.gz", PACKED), ("v.vec", DATA)], ids=["gz", "vec"]
)
def test_content_encoding_gives_the_published_file(serve, name, published, pinned):
    served = serve(lambda *_: (200, {"Content-Encoding": "gzip"}, PACKED, None))
    sha256 = hashlib.sha256(published).hexdigest() if pinned else None
    given = Download.parse({"url": f"{served.url}/{name}", "sha256": sha256})
    assert cache.fetch(given).read_bytes() == published


def test_retry_after_is_honoured_up_to_a_limit(serve, waits):
    replies = [(429, {"Retry-After": 7}, b"", None), (200, {}, DATA, None)]
    assert cache.fetch(wanted(serve(lambda *_: replies.pop(0)), "/a")).read_bytes() == DATA
    with pytest.raises(InputError, match="asks to wait"):
        cache.fetch(
            wanted(serve(lambda *_: (503, {"Retry-After": 86400}, b"", 0)), "/a", digest=None)
        )
    assert waits == [7]


def in_parts(state):
    """Serves ranges of `state["data"]`, and breaks off after each 1,000 bytes up to its "end"."""

    def answer(path, headers):
        data, tag = state["data"], {"ETag": state["tag"]}
        start = int(headers.get("Range", "bytes=0-")[6:-1])
        if not start or headers.get("If-Range") != state["tag"]:
            return 200, tag, data, 1000
        part = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"}
        return 206, tag | part, data[start:], 1000 if start < state["end"] else 0

    return answer


def test_a_broken_download_goes_on_where_it_stopped(serve):
    served = serve(in_parts({"data": DATA, "tag": '"1"', "end": len(DATA)}))
    assert cache.fetch(wanted(served, "/a")).read_bytes() == DATA
    assert [asked.get("Range") for asked in served.asked[1:]] == [
        f"bytes={start}-" for start in range(1000, 8000, 1000)
    ]


@pytest.mark.parametrize("changes", [False, True])
def test_a_later_run_resumes_unless_the_file_has_changed(serve, changes):
    served = serve(in_parts(state := {"data": DATA, "tag": '"1"', "end": 3000}))
    with pytest.raises(InputError, match="broke off"):
        cache.fetch(wanted(served, "/a", digest=None))
    state |= {"end": len(DATA)} | ({"data": DATA.upper(), "tag": '"2"'} if changes else {})
    served.asked.clear()
    assert cache.fetch(wanted(served, "/a", digest=None)).read_bytes() == state["data"]
    assert len(served.asked) == (8 if changes else 5)


@pytest.mark.parametrize("kept_in", ["variable", "file"])
def test_the_hub_alone_gets_the_token(serve, monkeypatch, tmp_path, kept_in):
    storage = serve(lambda *_: (200, {}, DATA, None))
    hub = serve(lambda *_: (302, {"Location": f"{storage.url}/v"}, b"", None))
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    if kept_in == "variable":
        monkeypatch.setenv("HF_TOKEN", "made-up")
    else:
        (tmp_path / "hf").mkdir()
        (tmp_path / "hf/token").write_text("made-up\n")
    cache.fetch(Download.parse({"huggingface": "o/m", "file": "v"}))
    cache.fetch(Download.parse({"url": f"{storage.url}/v"}))
    assert [asked.get("Authorization") for asked in hub.asked] == ["Bearer made-up"]
    assert [asked.get("Authorization") for asked in storage.asked] == [None, None]


@pytest.mark.parametrize(
    ("present", "fetched"),
    [
        ([".gitattributes", "README.md", "v.bin"], ["v.bin"]),
        (
            ["meta.json", "ner/model", "vocab/strings.json", "vocab/vectors"],
            ["strings.json", "vectors"],
        ),
        (["a.bin", "b.bin"], None),
    ],
)
@pytest.mark.parametrize("kind", ["huggingface", "path"])
def test_files_need_not_be_named(server, monkeypatch, tmp_path, kind, present, fetched):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    listing = json.dumps({"siblings": [{"rfilename": name} for name in present]}).encode()
    server.replies = {"/api/models/o/m/revision/main": [listing]}
    for name in present:
        server.replies[f"/o/m/resolve/main/{name}"] = [DATA]
        (tmp_path / "model" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "model" / name).write_bytes(DATA)
    given = Download.parse(
        {"sources": [{kind: str(tmp_path / "model") if kind == "path" else "o/m"}]}
    )
    if fetched is None:
        with pytest.raises(InputError, match=r"holds 2 files; set `file` or `files`: a\.bin"):
            cache.fetch(given)
    else:
        found = cache.fetch(given)
        assert (
            sorted(path.name for path in (found.iterdir() if found.is_dir() else [found]))
            == fetched
        )
