"""`derivbench evaluate`."""

import argparse
from pathlib import Path
from typing import Any

from derivbench.config.errors import InputError


def add_to(commands: Any) -> None:
    parser = commands.add_parser("evaluate", help="score spaces on a pair list, no configuration")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("--vectors", required=True, action="extend", nargs="+", metavar="FILE",
        help="a file, address or name; several are compared on equal terms")  # fmt: skip
    add(
        "--pairs",
        required=True,
        metavar="FILE",
        help="a table with pattern, base and derived, or a name",
    )
    add("--out", required=True, metavar="DIR", help="the folder for the results")
    add("--methods", metavar="A,B", help="default: the study's five; see `derivbench list`")
    add("--scalings", metavar="A,B", default="none,ls15", help="default: %(default)s")
    add("--module", action="append", default=[], metavar="FILE", help="Python with your methods")
    add(
        "--predicted",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="vectors made elsewhere",
    )
    add("--folds", type=int, default=10, metavar="N", help="default: %(default)s")
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    add("--own-terms", action="store_true", help="let each space keep its own words")
    add("--threads", type=int, metavar="N", help="default: all CPUs")
    add("--no-cache", action="store_true", help="do not keep the spaces and their neighbors")
    add("--no-report", action="store_true", help="stop after the tables")
    add("--encoding", metavar="NAME", help="that of the text files which are not UTF-8")
    add = parser.add_argument_group("analyses").add_argument
    add("--headline", default="recall@5", metavar="METRIC", help="recall@K, mrr, median_rank, …")
    add("--letters", default="avgadd", metavar="A,B", help="the letters control's methods, or ''")
    add("--curves", nargs="?", const=True, default=False, type=numbers, metavar="N,M",
        help="also score with so many training pairs per pattern")  # fmt: skip
    add("--repeats", type=int, default=1, metavar="N", help="score with N seeds of the folds")
    add("--trainings", type=int, default=1, metavar="N", help="train a named space with N seeds")
    add = parser.add_argument_group("reading the vectors").add_argument
    add("--format", help="recognised by itself, except gensim (a pickle)")
    add("--member", metavar="NAME", help="the file inside an archive")
    add("--words", metavar="FILE", help="the word list of a matrix that has none")
    add("--counts", metavar="FILE", help="words with their corpus counts")
    add("--frequency-order", action="store_true", help="the most frequent word comes first")
    add("--language", metavar="CODE", help="such as tr, for --lowercase and --candidates lemmas")
    add("--lowercase", action="store_true", help="fold the case of all words")
    add("--unicode-form", metavar="NFKC", help="also equate ligatures, wide letters and the like")
    add("--tagged-vectors", action="store_true", help="the tokens are lemma_POS")
    add("--joiner", metavar="_", help="what stands for a space inside a phrase")
    add("--candidates", action="append", default=[], metavar="N|FILE|pos|lemmas",
        help="the first N rows, a word list, the answer's part of speech, or lemmas")  # fmt: skip
    add = parser.add_argument_group("reading the pairs").add_argument
    add("--pairs-format", metavar="FORMAT", help="recognised by itself: table, folder, analogy, …")
    add("--pairs-member", metavar="NAME", help="the file or folder inside an archive")
    add("--pairs-encoding", metavar="NAME", help="like --encoding, for the pairs alone")
    add("--columns", metavar="base=stem,…", help="the file's name or number for each column")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--tagged-pairs", action="store_true", help="the words are lemma_POS")
    add("--answer-separator", metavar="/", help="what stands between several answers; '' for none")
    add("--patterns", metavar="A,B", help="only these; write --patterns=-ly,un-")
    add("--largest", type=int, metavar="N", help="only the N largest patterns")
    add("--reverse", action="store_true", help="predict the base from the derived word")
    add("--protocol", metavar="vecto", help="leave one pair out, as vecto does on BATS")
    add("--fold-column", metavar="NAME", help="take the folds, or train and test, from this column")
    add("--breakdown", metavar="A,B", help="break the scores down by these columns")
    add("--rating", metavar="NAME", help="correlate this column with the predictions' cosines")
    add("--min-coverage", type=float, metavar="SHARE", help="accept this share of the pairs")


def numbers(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def run(options: argparse.Namespace) -> None:
    from derivbench.api.evaluating import evaluate
    from derivbench.config.project import STUDY
    from derivbench.pipeline import summary

    space, dataset = _given(_space(options)), _given(_dataset(options))
    if options.encoding:
        _share_encoding(options, space, dataset)
    results = evaluate(
        options.vectors, options.pairs, options.methods or STUDY, options.scalings, out=options.out,
        space=space, dataset=dataset, folds=options.folds, seed=options.seed,
        headline=options.headline, letters=options.letters.replace(",", " ").split(),
        curves=options.curves, repeats=options.repeats, trainings=options.trainings,
        equal_terms=not options.own_terms, modules=options.module,
        predicted=_mapping("--predicted", options.predicted), threads=options.threads,
        cache=not options.no_cache, report=not options.no_report,
    )  # fmt: skip
    print(summary.outcome(results.folder))
    print(summary.where(results.folder))


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    """An option that was left out must not undo a setting of the catalogue."""
    return {
        key: value
        for key, value in settings.items()
        if value not in (None, [], {}) and value is not False
    }


def _mapping(option: str, items: list[str]) -> dict[str, str]:
    if not all("=" in item for item in items):
        raise InputError(f"{option} takes NAME=VALUE, not {','.join(items)!r}")
    return {name.strip(): value for name, _, value in (item.partition("=") for item in items)}


def _space(options: argparse.Namespace) -> dict[str, Any]:
    candidates: dict[str, Any] = {}
    for given in options.candidates:
        if given in ("pos", "lemmas"):
            candidates[given] = True
        else:
            candidates["first" if given.isdecimal() else "words"] = given
    same = "format member words counts frequency_order language lowercase unicode_form joiner"
    settings = {key: getattr(options, key) for key in same.split()}
    return settings | {"tagged": options.tagged_vectors, "candidates": candidates}


def _dataset(options: argparse.Namespace) -> dict[str, Any]:
    columns = _mapping("--columns", options.columns.split(",") if options.columns else [])
    same = "sheet answer_separator largest reverse protocol fold_column rating min_coverage"
    return {key: getattr(options, key) for key in same.split()} | {
        "format": options.pairs_format,
        "member": options.pairs_member,
        "encoding": options.pairs_encoding,
        "columns": {
            ours: int(name) if name.isdecimal() else name for ours, name in columns.items()
        },
        "tagged": options.tagged_pairs,
        "patterns": options.patterns.split(",") if options.patterns else None,
        "breakdown": options.breakdown.split(",") if options.breakdown else [],
    }


def _share_encoding(
    options: argparse.Namespace, space: dict[str, Any], dataset: dict[str, Any]
) -> None:
    """Give --encoding to each input that is text. Those in UTF-8 are read as such all the same."""
    from derivbench.config.datasets import PairSettings
    from derivbench.config.locations import is_url
    from derivbench.config.spaces import VectorSettings
    from derivbench.datasets import reading as pair_files
    from derivbench.spaces import reading as vector_files

    def is_text(given: str, files: Any, settings: Any) -> bool:
        return is_url(given) or (
            Path(given).exists() and files.takes_encoding(Path(given), settings)
        )

    for_vectors, for_pairs = VectorSettings.parse(space), PairSettings.parse(dataset)
    takers = []
    has_lists = options.words or options.counts
    if has_lists or any(is_text(given, vector_files, for_vectors) for given in options.vectors):
        takers.append(space)
    if for_vectors.candidates.words:
        takers.append(space["candidates"])
    if is_text(options.pairs, pair_files, for_pairs):
        takers.append(dataset)
    for settings in takers or [dataset]:  # with no taker, the pairs' reader says what is wrong
        settings.setdefault("encoding", options.encoding)
