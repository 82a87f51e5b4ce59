"""`derivbench evaluate`."""

import argparse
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
    add = parser.add_argument_group("reading the vectors").add_argument
    add("--format", help="text, binary, fasttext, spacy, numpy, parquet or gensim (a pickle)")
    add("--member", metavar="NAME", help="the file inside an archive")
    add("--words", metavar="FILE", help="the word list of a NumPy matrix")
    add("--lowercase", action="store_true", help="fold the case of all words")
    add("--tagged-vectors", action="store_true", help="the tokens are lemma_POS")
    add("--joiner", metavar="_", help="what stands for a space inside a phrase")
    add("--candidates", action="append", default=[], metavar="N|FILE|pos",
        help="the first N rows, a word list, or the derived word's part of speech")  # fmt: skip
    add = parser.add_argument_group("reading the pairs").add_argument
    add("--pairs-format", metavar="FORMAT", help="table, folder, analogy or morphynet")
    add("--columns", metavar="base=stem,…", help="the file's name or number for each column")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--tagged-pairs", action="store_true", help="the words are lemma_POS")
    add("--patterns", metavar="A,B", help="only these; write --patterns=-ly,un-")
    add("--largest", type=int, metavar="N", help="only the N largest patterns")
    add("--fold-column", metavar="NAME", help="take the folds, or train and test, from this column")
    add("--breakdown", metavar="A,B", help="break the scores down by these columns")
    add("--rating", metavar="NAME", help="correlate this column with the predictions' cosines")
    add("--min-coverage", type=float, metavar="SHARE", help="accept this share of the pairs")


def run(options: argparse.Namespace) -> None:
    from derivbench.api.evaluating import evaluate
    from derivbench.config.project import STUDY
    from derivbench.pipeline import summary

    results = evaluate(
        options.vectors, options.pairs, options.methods or STUDY, options.scalings, out=options.out,
        space=_given(_space(options)), dataset=_given(_dataset(options)),
        folds=options.folds, seed=options.seed,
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
        candidates |= (
            {"pos": True} if given == "pos" else {"first" if given.isdecimal() else "words": given}
        )
    same = {
        key: getattr(options, key) for key in ("format", "member", "words", "lowercase", "joiner")
    }
    return same | {"tagged": options.tagged_vectors, "candidates": candidates}


def _dataset(options: argparse.Namespace) -> dict[str, Any]:
    columns = _mapping("--columns", options.columns.split(",") if options.columns else [])
    same = ("sheet", "largest", "fold_column", "rating", "min_coverage")
    return {key: getattr(options, key) for key in same} | {
        "format": options.pairs_format,
        "columns": {
            ours: int(name) if name.isdecimal() else name for ours, name in columns.items()
        },
        "tagged": options.tagged_pairs,
        "patterns": options.patterns.split(",") if options.patterns else None,
        "breakdown": options.breakdown.split(",") if options.breakdown else [],
    }
