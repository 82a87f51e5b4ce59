"""The manual's opening examples run, and its links lead somewhere.

A page's opening example is the fenced blocks before its first `##` heading. They run in order, in
a folder that holds small German-like `my.vec`, `my.tsv` and `corpus.txt`. A block whose first line
is `# name.ext` is saved as that file; other `sh` and `python` blocks are run.
"""

import os
import re
import subprocess
import sys
from itertools import product, takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import toy as toys

PAGES = sorted((toys.REPOSITORY / "docs").glob("*.md"))
LINKING = [*PAGES, *toys.REPOSITORY.glob("*.md"), *toys.REPOSITORY.glob("[cr]*/README.md")]
VERBS = """lachen machen sehen kommen fangen hören rufen schauen sprechen stellen legen setzen
    nehmen geben halten laufen fahren schreiben lesen bauen ziehen schlagen tragen werfen bringen
    führen reden sagen packen drehen""".split()  # noqa: SIM905
PARTICLES = ["an", "aus"]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def opening_blocks(page):
    opening = takewhile(lambda token: token.tag != "h2", tokens(page))
    return [(token.info.strip(), token.content) for token in opening if token.type == "fence"]


def write_inputs(folder):
    random = np.random.default_rng(0)
    others = ["".join(letters) for letters in product("BFHKLMRSTW", "aeiou", ["nd", "ch", "lm"])]
    pairs = [(f"{particle}-", verb, particle + verb) for particle in PARTICLES for verb in VERBS]
    stems = random.standard_normal((len(VERBS), 16))
    derived = [stems + random.standard_normal(16) + random.normal(size=stems.shape) for _ in "12"]
    vectors = np.vstack([stems, *derived, random.standard_normal((len(others), 16))])
    words = [*VERBS, *(pair[2] for pair in pairs), *others]
    (folder / "my.vec").write_bytes(toys.as_text(words, vectors.astype(np.float32)))
    table = pd.DataFrame(pairs, columns=["pattern", "base", "derived"])
    table.to_csv(folder / "my.tsv", sep="\t", index=False)
    lines = []
    for verb in words[: -len(others)] * 12:
        one, other = random.choice(others, 2)
        lines.append(f"Wir wollen den {one} mit dem {other} {verb}.\n")
    (folder / "corpus.txt").write_text("".join(random.permutation(lines)), encoding="utf-8")


def run_example(blocks, folder):
    """Returns how many blocks were run."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    interpreters = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    ran = 0
    for language, text in blocks:
        if named := re.match(r"# ([\w./-]+\.\w+)\n", text):
            file = folder / named[1]
            file.parent.mkdir(parents=True, exist_ok=True)
            # In a table, that first line would be no comment.
            is_comment = language in ("yaml", "python", "sh")
            file.write_text(text if is_comment else text[named.end() :], encoding="utf-8")
        elif language in interpreters:
            done = subprocess.run(
                [*interpreters[language], text], cwd=folder, env=os.environ | {"PATH": path},
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                text=True,
            )  # fmt: skip
            assert done.returncode == 0, f"{text}\n{done.stdout}"
            ran += 1
    return ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_opening_example_runs(page, tmp_path):
    write_inputs(tmp_path)
    assert run_example(opening_blocks(page), tmp_path), "the page opens with no example to run"


def test_an_example_that_fails_midway_is_noticed(tmp_path):
    with pytest.raises(AssertionError, match="missing"):
        run_example([("sh", "cat missing\ntrue\n")], tmp_path)


def anchors(page):
    """As GitHub makes them from the headings."""
    found, listed = [], tokens(page)
    for token, inline in zip(listed, listed[1:], strict=False):  # noqa: RUF007
        if token.type == "heading_open":
            title = "".join(child.content for child in inline.children)
            slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            found.append(slug)
    return {slug + (f"-{n}" if n else "") for slug in found for n in range(found.count(slug))}


def broken_links(page):
    children = [child for token in tokens(page) for child in token.children or []]
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in children]
    broken = []
    for link in (urlsplit(target) for target in targets if target):
        file = page.parent / unquote(link.path) if link.path else page
        if link.scheme:
            continue
        has_anchor = link.fragment and file.suffix == ".md"
        if not file.exists() or (has_anchor and unquote(link.fragment) not in anchors(file)):
            broken.append(link.geturl())
    return broken


@pytest.mark.parametrize("page", LINKING, ids=lambda page: str(page.relative_to(toys.REPOSITORY)))
def test_links_resolve(page):
    assert broken_links(page) == []


def test_broken_links_are_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `top`, here\n[a](#the-top-here) [b](a.md#gone) ![c](c.png) [d](a.md)")
    assert broken_links(page) == ["a.md#gone", "c.png"]
