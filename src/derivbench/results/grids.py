"""The layouts of the tables that people read."""

from typing import Any

import pandas as pd

from derivbench.evaluation.metrics import Metric
from derivbench.results.markup import Grid
from derivbench.results.run import KEYS, REFERENCE, SPELLING_MARK, Run
from derivbench.results.verdicts import Verdicts

COMBINED = "it combines several cosines, so it has no single distance to scale"
MARKS = (
    "Significant at the 5% level (Holm-corrected permutation test over word families): "
    f"† better than avgadd, ‡ better than {REFERENCE[0]} with {REFERENCE[1]}, * the gain."
)
SHORT_NAMES = {
    "recall@5": "R@5",
    "recall@5_large": "R@5 large",
    "micro_recall@5": "R@5 pairs",
    "recall@1": "R@1",
    "recall@10": "R@10",
    "mrr": "MRR",
    "median_rank": "Median rank",
}


def percent(share: float) -> str:
    return "–" if pd.isna(share) else f"{100 * share:.1f}"


def marks(verdicts: Verdicts, dataset: str, space: str, method: str, scaling: str) -> str:
    if verdicts.sign(dataset, space, (method, scaling), REFERENCE) > 0:
        return "‡"
    if verdicts.sign(dataset, space, (method, scaling), ("avgadd", scaling)) > 0:
        return "†"
    return ""


def gain(verdicts: Verdicts, dataset: str, space: str, method: str, scaling: str) -> str:
    """What the scaling adds to the method's score, with a star if that is significant."""
    sides = (method, scaling), (method, "none")
    test = verdicts.of(dataset, space, *sides)
    if test is None:
        return ""
    star = "*" if verdicts.sign(dataset, space, *sides) else ""
    return verdicts.metric.show_difference(test[0]) + star


def shown_scalings(run: Run) -> tuple[str, str | None]:
    """The main table's scaling, and the one whose gain stands in brackets."""
    if "none" not in run.scalings:
        return run.scalings[0], None
    if REFERENCE[1] in run.scalings:
        return "none", REFERENCE[1]
    return "none", next((name for name in run.scalings if name != "none"), None)


def main(
    scores: pd.DataFrame, verdicts: Verdicts, run: Run, controls: pd.DataFrame | None = None
) -> Grid:
    plain, scaled = shown_scalings(run)
    headline = scores.set_index(KEYS)[run.headline].to_dict()
    columns = [(experiment.dataset, experiment.space) for experiment in run.experiments]

    def cell(dataset: str, space: str, method: str) -> str:
        key = (dataset, space, method)
        if (*key, plain) not in headline:
            return "–"
        score = run.metric.show(headline[*key, plain]) + marks(verdicts, *key, plain)
        bracket = gain(verdicts, *key, scaled) if scaled else ""
        return f"{score} ({bracket})" if bracket else score

    legend = run.metric.description
    legend += f"; in brackets, the gain from {scaled}." if scaled else f", with scaling {plain}."
    checks = [] if controls is None else control_rows(controls, run)
    return Grid(
        ["Method", *(run.label(*column) for column in columns)],
        [[method, *(cell(*column, method) for column in columns)] for method in run.methods],
        footer=checks + conditions(scores, run),
        notes=[f"{legend} {MARKS}", *([CONTROLS] if checks else []), *context(scores, run)],
    )


CONTROLS = (
    "Controls: letters is the same task, unscaled, with vectors made from spelling alone. The "
    "probe is the share of words whose spelling can be read from their vector."
)


def control_rows(controls: pd.DataFrame, run: Run) -> list[list[str]]:
    """A row per control, with a cell for each experiment."""
    rows: dict[str, dict[tuple[str, str], str]] = {}
    for row in controls.itertuples():
        if row.control == "probe":
            title, cell = "Spelling probe", f"{percent(row.score)}%"
        else:
            title, cell = f"Letters ({row.method})", run.metric.show(row.score)
        rows.setdefault(title, {})[row.dataset, row.space] = cell
    columns = [(experiment.dataset, experiment.space) for experiment in run.experiments]
    return [[title, *(rows[title].get(column, "–") for column in columns)] for title in rows]


def conditions(scores: pd.DataFrame, run: Run) -> list[list[str]]:
    experiments = scores.drop_duplicates(["dataset", "space"])
    return [
        ["Pairs", *(f"{count:,}" for count in experiments["pairs"])],
        ["Coverage", *(f"{percent(share)}%" for share in experiments["coverage"])],
        ["Candidates", *(f"{count:,}" for count in experiments["candidates"])],
    ]


def context(scores: pd.DataFrame, run: Run) -> list[str]:
    """What a reader must know before quoting the numbers."""
    spaces = {e.space: f"{e.space} ({e.note})" if e.note else e.space for e in run.experiments}
    sources = f"Vectors: {'; '.join(spaces.values())}."
    editions = {e.dataset: e.edition_of for e in run.experiments if e.edition_of}
    if editions:
        named = ", ".join(f"{name} of {original}" for name, original in editions.items())
        sources += f" Open editions, not the original lists: {named}."
    notes = [sources, *spelling_notes(run)]
    if backwards := dict.fromkeys(e.dataset for e in run.experiments if e.reverse):
        notes.append(f"Backwards, from the derived word to its base: {', '.join(backwards)}.")
    if vecto := dict.fromkeys(e.dataset for e in run.experiments if e.protocol == "vecto"):
        notes.append(
            "By vecto's protocol, which leaves one pair out and does not keep word families "
            f"apart: {', '.join(vecto)}."
        )
    if run.equal_terms:
        notes.append("The spaces of a language share their candidates, pairs and folds.")
    elif len({experiment.dataset for experiment in run.experiments}) < len(run.experiments):
        notes.append("Each space has its own candidates and pairs; to compare, set equal_terms.")
    return notes + _skipped(scores, run)


def spelling_notes(run: Run) -> list[str]:
    """What the mark in `Run.label` means."""
    return [
        f"{SPELLING_MARK} {space} carries spelling (probe: {percent(probe['score'])}%), so its "
        "scores may come from letters rather than meaning."
        for space, probe in run.probes.items()
        if run.carries_spelling(space)
    ]


def _skipped(scores: pd.DataFrame, run: Run) -> list[str]:
    present = set(zip(scores["method"], scores["scaling"], strict=True))
    by_reason: dict[str, list[str]] = {}
    for method in run.methods:
        for scaling in run.scalings:
            if (method, scaling) not in present:
                reason = run.skips.get(method, {}).get(scaling, COMBINED)
                by_reason.setdefault(reason, []).append(f"{method} with {scaling}")
    return [f"Skipped {', '.join(names)}: {reason}." for reason, names in by_reason.items()]


def everything(scores: pd.DataFrame, verdicts: Verdicts, run: Run) -> Grid:
    headline, show = run.headline, run.metric.show
    others = [name for name in SHORT_NAMES if name != headline]

    def cells(row: dict[str, Any]) -> list[str]:
        key = [row[name] for name in KEYS]
        return [
            run.label(row["dataset"], row["space"]),
            row["method"],
            row["scaling"],
            show(row[headline]) + marks(verdicts, *key),
            f"{show(row[f'{headline}_low'])}–{show(row[f'{headline}_high'])}",
            gain(verdicts, *key),
            *(Metric(name).show(row[name]) for name in others),
            f"{percent(row['coverage'])}%",
            f"{row['candidates']:,}",
        ]

    header = ["Dataset", "Method", "Scaling", SHORT_NAMES.get(headline, headline)]
    header += ["95% interval", "Gain", *(SHORT_NAMES[name] for name in others)]
    header += ["Coverage", "Candidates"]
    legend = (
        "Means over patterns, in percent. R@5 large leaves out patterns of under 50 pairs, and R@5 "
        "pairs is the mean over pairs. The gain is over no scaling."
    )
    rows = [cells(row) for row in scores.to_dict("records")]
    return Grid(header, rows, 3, notes=[f"{legend} {MARKS}", *context(scores, run)])


def across(frame: pd.DataFrame, labels: list[str], run: Run) -> Grid:
    """The headline's measure for each value of the label columns, with configurations across."""
    metric = run.metric
    columns = ["dataset", "space", *labels, "pairs", "method", "scaling", metric.measure]
    groups: dict[tuple[Any, ...], dict[str, str]] = {}
    names: dict[str, None] = {}
    for *group, method, scaling, score in frame[columns].to_numpy().tolist():
        name = method if scaling == "none" else f"{method} {scaling}"
        names[name] = None
        groups.setdefault(tuple(group), {})[name] = metric.show(score)
    rows = []
    for (dataset, space, *values, pairs), shown in groups.items():
        cells = [shown.get(name, "–") for name in names]
        rows.append([run.label(dataset, space), *map(str, values), f"{pairs:,}", *cells])
    header = ["Dataset", *map(str.capitalize, labels), "Pairs", *names]
    notes = [f"{metric.label_with_unit}.", *spelling_notes(run)]
    return Grid(header, rows, 1 + len(labels), notes=notes)


def plain(frame: pd.DataFrame) -> Grid:
    rows = frame.astype(str).to_numpy().tolist()
    return Grid([name.capitalize() for name in frame.columns], rows, len(frame.columns))


def spelling(scores: pd.DataFrame, run: Run) -> Grid:
    """Recall@1 of the spelling models, over all pairs and over those that change the stem."""
    rows = [
        [
            run.label(row["dataset"], row["space"]),
            row["method"],
            percent(row["recall@1"]),
            f"{percent(row['recall@1_low'])}–{percent(row['recall@1_high'])}",
            percent(row["recall@1_altered"]),
            f"{row['pairs_altered']:,}",
            percent(row["recall@5"]),
        ]
        for row in scores.to_dict("records")
    ]
    header = ["Dataset", "Model", "R@1", "95% interval", "R@1 altered", "Altered pairs", "R@5"]
    note = (
        "In percent. R@1 and R@5 are means over patterns. R@1 altered is the mean over the pairs "
        "that are not plain concatenation. An answer that a model does not propose is a miss."
    )
    return Grid(header, rows, 2, notes=[note, *spelling_notes(run)])
