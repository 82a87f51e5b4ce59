"""Corpora through the pipeline and the real Snakemake."""

import subprocess
from pathlib import Path

from derivbench.config import project
from derivbench.pipeline.plan import corpora
from derivbench.pipeline.plan.project import Plan
from toy import call
from toy import project as toy_project

SMALL = {"language": "de", "model": "ppmi-svd", "dimensions": 2, "min_count": 1}


def trained(**settings):
    config = project.load({"spaces": {"s": SMALL | settings}, "run": {"spaces": ["s"]}})
    return corpora.trained(Plan(config), "s")


def test_what_makes_vectors_stale(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.txt", "same.txt", "same.vert"):
        Path(name).write_text("eins zwei")
    key = trained(corpus="a.txt").key
    assert trained(corpus=["same.txt"]).key == key != trained(corpus="same.vert").key

    lemmatized = {"corpus": "a*.txt", "lemmatizer": "simplemma"}
    key = trained(**lemmatized).key
    assert trained(**lemmatized, lemmatizer_shards=9).key == key
    assert trained(**lemmatized, modernize=False).key != key
    Path("another.txt").write_text("drei")
    assert trained(**lemmatized).key != key

    part = {"git": "one", "commit": "a" * 40}
    key = trained(corpus=part).key
    assert trained(corpus=part | {"git": "other"}).key == key
    assert trained(corpus=part | {"exclude": "x"}).key != key


def test_two_spaces_share_the_lemmas_of_a_repository_and_a_glob(tmp_path):
    (texts := tmp_path / "texts").mkdir()
    (texts / "play.xml").write_text("<TEI><speaker>Anna</speaker><p>Sie lacht ihn an.</p></TEI>")
    script = "git init -q; git add .; git -c user.name=T -c user.email=t@example.org commit -qm A"
    subprocess.run(script, shell=True, cwd=texts, check=True)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=texts, text=True).strip()
    (tmp_path / "one.txt").write_text("Die Thür lachte.\n", encoding="utf-8")
    (tmp_path / "two.xml").write_text("<p>Häuser lachen.</p>", encoding="utf-8")
    corpus = [{"git": "texts", "commit": commit}, "o*.txt", "two.xml"]
    plain = SMALL | {"corpus": corpus, "lemmatizer": "simplemma", "lemmatizer_shards": 2}
    toy_project(tmp_path, spaces={"plain": plain, "tagged": plain | {"tokens": "lemma_POS"}})
    call(tmp_path, "derivbench", "run", "results/vectors/plain.bin", "results/vectors/tagged.bin")

    def counts(name):
        lines = (tmp_path / f"results/vectors/{name}.counts").read_text("utf-8").splitlines()
        return dict(line.split("\t") for line in lines)

    once = dict.fromkeys(["sie", "anlachen", "er", "der", "Tür", "Haus"], "1")
    assert counts("plain") == {"lachen": "2"} | once
    assert counts("tagged")["anlachen_V"] == "1"
    assert len(list(tmp_path.glob("work/lemmatize_shard/*/tokens.txt"))) == 2
