"""Taking files from a git repository at a commit, without a work tree."""

import os
import re
import shutil
import subprocess
import zipfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from derivbench.compute import cpus
from derivbench.config.corpora import Repository
from derivbench.config.errors import InputError
from derivbench.config.locations import without_secrets
from derivbench.io import atomic, home, progress


def export(repository: Repository, target: Path) -> None:
    """Write the selected files to a zip archive, in the order of their names."""
    folder = locate(repository)
    selected = _selected(repository, folder)
    command = ["git", "-C", str(folder), "cat-file", "--batch"]
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, env=_environment()) as reader,
        zipfile.ZipFile(target, "w") as archive,
    ):
        assert reader.stdin and reader.stdout
        for name, blob in selected:
            reader.stdin.write(blob + b"\n")
            reader.stdin.flush()
            header = reader.stdout.readline().split()
            if len(header) != 3:
                raise InputError(
                    f"{repository}: the copy in {folder} lacks {name}; "
                    "clone it again, or name the file under `exclude`"
                )
            size = int(header[2])
            start = reader.stdout.read(min(size, 100))
            if start.startswith(b"version https://git-lfs."):
                raise InputError(
                    f"{repository}: {name} is kept in Git LFS; "
                    "check the repository out and give its folder"
                )
            entry = zipfile.ZipInfo(name)
            entry.file_size = size
            with archive.open(entry, "w") as copy:
                copy.write(start)
                for span in cpus.spans(size - len(start), 1 << 20):
                    copy.write(reader.stdout.read(span.stop - span.start))
            reader.stdout.read(1)  # a line break follows each file


def locate(repository: Repository) -> Path:
    """A local repository that holds the commit: the one named, the mirror's, or the cache's."""
    if not shutil.which("git"):
        raise InputError(f"{repository}: a corpus from a repository needs git; install it")
    commit = repository.commit.lower()
    # This asks no server. It applies the user's `insteadOf` rules to the address.
    address = _git(Path(), "ls-remote", "--get-url", "--", repository.git).stdout.decode().strip()
    named = Path(os.path.expanduser(address.removeprefix("file://")))
    if named.is_dir():
        if not _holds(named, commit):
            raise InputError(f"{repository}: {named} is no git repository with this commit")
        return named
    cached = home.cache_root() / "repositories" / commit
    if cached.is_dir():
        return cached
    for folder in _mirrored():
        if _holds(folder, commit):
            return folder
    cached.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(cached.with_suffix(".lock")):
        if not cached.is_dir():
            atomic.sweep(cached)
            with atomic.replacing(cached) as draft:
                _fetch(repository, draft)
    return cached


def _fetch(repository: Repository, folder: Path) -> None:
    progress.say(f"Fetching {repository}")
    folder.mkdir()
    _git(folder, "init", "--bare", "--quiet")
    wanted = f"{repository.commit.lower()}:refs/heads/corpus"
    done = _git(folder, "fetch", "--quiet", "--depth=1", "--", repository.git, wanted)
    if done.returncode:
        cause = without_secrets(" ".join(done.stderr.decode(errors="replace").split()))
        raise InputError(
            f"{repository}: git could not fetch it ({cause:.300}). Check the address and the "
            "commit, or point DERIVBENCH_MIRROR to a folder that holds a clone"
        )


def _mirrored() -> Iterator[Path]:
    """The repositories anywhere in the mirror. A commit's hash proves its content."""
    mirror = os.path.expanduser(os.environ.get("DERIVBENCH_MIRROR", ""))
    for folder, folders, names in os.walk(mirror):
        if ".git" in folders or ("HEAD" in names and "objects" in folders):
            folders.clear()
            yield Path(folder)


def _holds(folder: Path, commit: str) -> bool:
    return _git(folder, "cat-file", "-e", f"{commit}^{{commit}}").returncode == 0


def _selected(repository: Repository, folder: Path) -> list[tuple[str, bytes]]:
    listing = _git(folder, "ls-tree", "-r", "-z", "--full-tree", repository.commit.lower())
    wanted, unwanted = _matcher(repository.files), _matcher(repository.exclude)
    selected = []
    for entry in listing.stdout.split(b"\0")[:-1]:
        details, _, path = entry.partition(b"\t")
        mode, _, blob = details.split()
        name = path.decode(errors="replace")
        is_file = mode.startswith(b"100")  # links and submodules are not followed
        if is_file and wanted.fullmatch(name) and not unwanted.fullmatch(name):
            selected.append((name, blob))
    if not selected:
        raise InputError(f"{repository}: no file matches {', '.join(repository.files)}")
    return selected


def _matcher(globs: list[str]) -> re.Pattern[str]:
    """As in a shell, * and ? stay within a folder. `glob.translate` needs Python 3.13."""
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}

    def translated(piece: re.Match[str]) -> str:
        if piece["set"]:
            members = "-".join(map(re.escape, piece["set"].split("-")))
            return f"[{'^' if piece['not'] else ''}{members}]"
        return wildcards.get(piece[0], re.escape(piece[0]))

    pieces = re.compile(r"\*\*/|\*\*|\[(?P<not>!)?(?P<set>[^\]]+)\]|.", re.DOTALL)
    try:
        return re.compile("|".join(pieces.sub(translated, glob) for glob in globs), re.DOTALL)
    except re.error as error:
        raise InputError(f"{', '.join(globs)}: not a usable glob ({error.msg})") from None


def _environment() -> dict[str, str]:
    """Git must not wait for a password, nor use the repository of a hook that started us."""
    inherited = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    return inherited | {"GIT_TERMINAL_PROMPT": "0"}


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, capture_output=True, env=_environment())
