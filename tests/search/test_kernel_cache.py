"""Where compiled kernels are kept."""

import os
import subprocess
import sys
import tempfile

import pytest

from derivbench.compute import compiled

SCRIPT = """
from derivbench.search._kernel.rounding import slack
assert slack(16) == 2**-18
print(len(slack.stats.cache_hits))
"""


@pytest.fixture
def folder_for(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(compiled, "user_cache_path", lambda name: tmp_path / "home" / name)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return compiled._cache_folder.__wrapped__


def test_kernels_lie_beside_the_download_cache(folder_for, tmp_path, monkeypatch):
    assert folder_for("code") == tmp_path / "home/derivbench-kernels/code"
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "chosen"))
    assert folder_for("code") == tmp_path / "chosen/code"


def test_a_temporary_folder_is_used_only_if_it_is_private(folder_for, tmp_path):
    (tmp_path / "home").touch()  # unlike a mode, this stops root too
    folder = folder_for("code")
    assert folder == tmp_path / f"derivbench-kernels-{os.getuid()}/code"
    folder.parent.chmod(0o777)
    assert folder_for("code") is None


def test_kernels_are_kept_although_home_cannot_be_written(tmp_path):
    (tmp_path / "home").touch()
    changes = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    environment = os.environ | changes | {"XDG_CACHE_HOME": "", "NUMBA_CACHE_DIR": ""}
    runs = [
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment) for _ in range(2)
    ]
    assert list(map(int, runs)) == [0, 1] and list(tmp_path.rglob("*.nbi"))
