import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import toy as toys

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    os.environ["DERIVBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture
def toy():
    return toys.make()


@pytest.fixture
def mirror():
    if not os.environ.get("DERIVBENCH_MIRROR"):
        pytest.skip("needs the public data files in DERIVBENCH_MIRROR")
    return Path(os.environ["DERIVBENCH_MIRROR"])


@pytest.fixture
def server():
    """Serves `server.replies[path]` in turn, repeating the last: bytes, a status, or (bytes, n)
    for a transfer that breaks off after n bytes."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(self.path)
            queue = served.replies.get(self.path.partition("?")[0], [404])
            reply = queue.pop(0) if len(queue) > 1 else queue[0]
            if isinstance(reply, int):
                return self.send_error(reply)
            body, sent = reply if isinstance(reply, tuple) else (reply, None)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:sent])

        def log_message(self, *arguments):
            pass

    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.replies, served.asked = {}, []
    served.url = f"http://127.0.0.1:{served.server_port}"
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()


@pytest.fixture
def trainings(monkeypatch):
    """One entry for each time that gensim trains in this process."""
    from gensim.models import Word2Vec

    calls, train = [], Word2Vec.train

    def counted(model, *arguments, **options):
        calls.append(model)
        return train(model, *arguments, **options)

    monkeypatch.setattr(Word2Vec, "train", counted)
    return calls
