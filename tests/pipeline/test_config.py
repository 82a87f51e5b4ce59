import json
import tomllib
from functools import reduce
from typing import get_args

import pytest

from derivbench import InputError
from derivbench.config import project as config
from derivbench.config.errors import explained
from derivbench.config.settings import LocalPath, Settings
from derivbench.config.spaces import SpaceSpec
from derivbench.io import fingerprint
from derivbench.pipeline.plan import spaces
from derivbench.pipeline.plan.project import Plan
from derivbench.pipeline.plan.search import shard_count
from toy import REPOSITORY

SPACE = {"language": "de", "vectors": "v"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rnu": {}}, "unknown key 'rnu'; did you mean 'run'"),
        ({"run": {"method": []}}, "run: unknown key 'method'; did you mean 'methods'"),
        ({"run": {"methods": ["bestad3"]}}, "did you mean 'bestadd3'"),
        ({"run": {"methods": ["bestadd0"]}}, "unknown method 'bestadd0'"),
        ({"run": {"scalings": ["LS15"]}}, "did you mean 'ls15'"),
        ({"run": {"scalings": ["ls99999"]}}, "limit"),
        ({"run": {"datasets": ["pv-opn"]}}, "run.datasets: .* did you mean 'pv-open'"),
        ({"run": {"folds": "many"}}, "run.folds: .*integer"),
        ({"run": {"spaces": ["en_core_web_lg"], "datasets": ["pv-open"]}}, "pv-open is de"),
        ({"spaces": {"a": SPACE | {"fromat": "text"}}}, "spaces.a: .* did you mean 'format'"),
        ({"spaces": {"a": SPACE | {"unicode_form": "NFK"}}}, "spaces.a.unicode_form: .* 'NFKC'"),
        ({"spaces": {"a": SPACE | {"corpus": "c"}}}, "exactly one of"),
        ({"spaces": {"a": SPACE | {"window": 3}}}, "`window` applies only"),
        ({"spaces": {"a": {"vectors": "v"}}}, "spaces.a.language: this key is required"),
        ({"spaces": {"a": SPACE | {"vectors": {"ulr": "x"}}}}, "spaces.a.vectors: unknown key"),
        ({"spaces": {"a; rm": SPACE}}, "cannot be a name"),
        ({"spaces": {"=a": SPACE}}, "cannot be a name"),
        ({"spaces": {"a": {"like": "b"}, "b": {"like": "a"}}}, "spaces.b.like: unknown entry"),
        ({"predicted": {"bestadd5": "mine.parquet"}}, "is taken"),
        ({"modules": ["absent.py"]}, "absent.py: no such file"),
    ],
)
def test_mistakes_get_one_line(given, message):
    with pytest.raises(InputError, match=message) as failure:
        Plan(config.load(given))
    assert "\n" not in str(failure.value)


def test_the_shipped_files_are_valid():
    assert config.load(config.read_yaml(REPOSITORY / "config/config.yaml")) == config.load({})
    for file in (REPOSITORY / "config").rglob("*.yaml"):
        if file.name != "catalogue.yaml":
            assert Plan(config.load(config.read_yaml(file))).experiments


def test_the_schema_is_current():
    stored = json.loads((REPOSITORY / "workflow/schemas/config.schema.json").read_text())
    assert stored == config.Config.model_json_schema(), "run `make schema`"


def test_a_catalogue_entry_can_be_pointed_at_another_file():
    spec = config.load({"datasets": {"lazaridou": {"pairs": "mine.txt"}}}).datasets["lazaridou"]
    assert (spec.pairs, spec.columns.base) == ("mine.txt", "stem")


def test_shard_counts():
    assert [shard_count(None, rows) for rows in (10, 500_000, 1_000_000, 2_000_000)] == [
        1,
        1,
        8,
        18,
    ]
    assert [shard_count(wanted, 10) for wanted in (1, 2, 3, 8, 9)] == [1, 2, 8, 8, 18]


@pytest.mark.parametrize(
    ("edited", "affected"),
    [
        ("search._kernel.screen", {"search_shard", "rank_answers"}),
        ("datasets.folds", {"filter_dataset"}),
        ("spaces.readers.text", {"store_space"}),
        ("methods.ridge", set()),  # tracked for each batch
        ("results.grids", set()),
    ],
)
def test_code_hashes_follow_imports(edited, affected, monkeypatch):
    jobs = ["store_space", "filter_dataset", "search_shard", "rank_answers"]
    before = {job: fingerprint.of_code(f"pipeline.stages.{job}") for job in jobs}
    read = fingerprint._read
    monkeypatch.setattr(
        fingerprint, "_read", lambda m: ("new", read(m)[1]) if m == edited else read(m)
    )
    assert {
        job for job in jobs if fingerprint.of_code(f"pipeline.stages.{job}") != before[job]
    } == affected


@pytest.mark.parametrize("name", ["derivbench", "neural"])
def test_conda_environments_hold_the_pins_of_all_dependencies(name):
    envs = REPOSITORY / "envs"
    pins = (envs / "requirements.txt").read_text().split() + (
        envs / "neural.txt"
    ).read_text().split()
    listed = config.read_yaml(envs / f"{name}.yaml")["dependencies"][-1]["pip"]
    needed = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    assert set(listed) <= set(pins)
    assert {n.partition(">")[0] for n in needed} - {n.partition("=")[0] for n in listed} == {
        "snakemake"
    }


def test_a_key_that_stands_twice_is_named(tmp_path):
    (tmp_path / "a.yaml").write_text("run:\n  seed: 1\n  folds: 3\n  seed: 2\n")
    with pytest.raises(InputError, match="'seed' is given twice, in lines 2 and 4"):
        config.read_yaml(tmp_path / "a.yaml")
    (tmp_path / "b.yaml").write_text("a: &a {x: 1}\nb: {<<: *a, x: 2}\n")
    assert config.read_yaml(tmp_path / "b.yaml")["b"] == {"x": 2}


def file_settings(model):
    for name, field in model.model_fields.items():
        if LocalPath in get_args(field.annotation):
            yield (name,)
        elif isinstance(field.default, Settings):
            yield from ((name, *inner) for inner in file_settings(type(field.default)))


@pytest.mark.parametrize("place", list(file_settings(SpaceSpec)), ids=".".join)
def test_each_file_that_a_space_names_is_known_by_its_content(tmp_path, place):
    assert ("candidates", "words") in file_settings(SpaceSpec)
    (tmp_path / "vectors").write_text("")

    def key(name, content):
        (tmp_path / name).write_text(content)
        setting = reduce(lambda inner, outer: {outer: inner}, place[::-1], str(tmp_path / name))
        space = {"language": "de", "vectors": str(tmp_path / "vectors")} | setting
        return spaces.searched(Plan(config.load({"spaces": {"a": space}})), "a").key

    assert key("one", "same") == key("two", "same") != key("two", "else")


@pytest.mark.parametrize("password", ["sesame", "ses@me", "ses/ame", "ses:ame?"])
def test_passwords_are_cut_from_errors(password):
    error = InputError(f"cannot read https://me:{password}@example.org:80/a@b?token=sesame twice")
    assert "ses" not in explained(error) and explained(error).endswith(" twice")
    assert explained(InputError("http://example.org:80/a@b")) == "http://example.org:80/a@b"
