import gzip
import io
import subprocess
import tarfile
import zipfile

import pytest

from derivbench import InputError
from derivbench.config.corpora import Repository
from derivbench.config.spaces import SpaceSpec
from derivbench.corpora import git, reading

FILES = {
    "a.txt": b"eins",
    "b/c.xml": b"<p>zwei</p>",
    "b/d/ü.txt.gz": gzip.compress(b"drei"),
    "README.md": b"About this corpus",
    ".hidden": b"versteckt",
}
ALL = ["eins", "zwei", "drei"]


def words(corpus, **settings):
    spec = SpaceSpec.parse({"language": "de", "corpus": corpus} | settings)
    return "".join(reading.blocks(spec.corpus, spec)).split()


def exported(part, tmp_path):
    git.export(Repository.parse(part), tmp_path / "files.zip")
    return words(tmp_path / "files.zip")


@pytest.fixture
def folder(tmp_path):
    for name, content in FILES.items():
        (tmp_path / "texts" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "texts" / name).write_bytes(content)
    return tmp_path / "texts"


def run_git(folder, *arguments):
    command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.org", *arguments]
    return subprocess.check_output(command, cwd=folder, text=True).strip()


@pytest.fixture
def commit(folder, tmp_path, monkeypatch):
    """A commit of the folder, which a later one has changed."""
    monkeypatch.setenv("DERIVBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.delenv("DERIVBENCH_MIRROR", raising=False)
    run_git(folder, "init", "-q")
    run_git(folder, "add", ".")
    run_git(folder, "commit", "-qm", "First")
    (folder / "a.txt").write_text("später")
    run_git(folder, "commit", "-qam", "Second")
    return run_git(folder, "rev-parse", "HEAD~")


def test_folders_globs_and_lists(folder):
    assert words(folder) == ALL
    assert words(f"{folder}/**/*.txt*") == ["eins", "drei"]
    assert words([folder / "b", folder / "a.txt"]) == ["zwei", "drei", "eins"]
    with pytest.raises(InputError, match="no file"):
        words(f"{folder}/*.tei")


def test_archives(tmp_path):
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        for name, content in FILES.items():
            archive.writestr(name, content)
    assert words(tmp_path / "c.zip") == ALL
    assert words(tmp_path / "c.zip", member="*.xml") == ["zwei"]
    leipzig = {"deu/deu-words.txt": b"1\tno\t3", "deu/deu-sentences.txt": b"1\tJa.\n"}
    with tarfile.open(tmp_path / "deu_news_2020_10K.tar.gz", "w:gz") as archive:
        for name, content in leipzig.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    assert words(tmp_path / "deu_news_2020_10K.tar.gz") == ["Ja"]


def test_lemmas_are_not_mixed_with_word_forms(folder):
    (folder / "e.vert").write_text("Häuser\tNN\tHaus\n")
    with pytest.raises(InputError, match=r"e\.vert has lemmas, but .*a\.txt has none"):
        words(folder)
    assert words(folder, tokens="word") == [*ALL, "Häuser"]


def test_a_repository_is_read_at_its_commit(folder, commit, tmp_path):
    part = {"git": str(folder), "commit": commit}
    assert exported(part, tmp_path) == ALL
    assert exported(part | {"files": "*.txt*"}, tmp_path) == ["eins"]
    assert exported(part | {"files": "**/*.[tx]*", "exclude": "b/d/**"}, tmp_path) == [
        "eins",
        "zwei",
    ]
    for change, cause in (
        ({"files": "*.tei"}, "no file matches"),
        ({"commit": "main"}, "full hash"),
        ({"commit": "a" * 40}, "no git repository with this commit"),
    ):
        with pytest.raises(InputError, match=cause):
            exported(part | change, tmp_path)


def test_a_repository_is_fetched_once(folder, commit, tmp_path):
    run_git(folder, "branch", "old", commit)
    run_git(folder, "bundle", "create", "-q", str(bundle := tmp_path / "texts.bundle"), "old")
    assert exported({"git": str(bundle), "commit": commit}, tmp_path) == ALL
    bundle.unlink()
    assert exported({"git": str(bundle), "commit": commit}, tmp_path) == ALL


def test_the_mirror_stands_in_for_a_repository(folder, commit, tmp_path, monkeypatch):
    part = {"git": "https://me:sesame@127.0.0.1/texts", "commit": commit}
    with pytest.raises(InputError, match="DERIVBENCH_MIRROR") as failure:
        exported(part, tmp_path)
    assert "sesame" not in str(failure.value)
    monkeypatch.setenv("DERIVBENCH_MIRROR", str(tmp_path))
    assert exported(part, tmp_path) == ALL
