"""The layouts of the tables that people read."""

import pandas as pd

from derivbench.results.markup import Grid
from derivbench.results.run import KEYS, REFERENCE, Run
from derivbench.results.verdicts import Verdicts

COMBINED = "it combines several cosines, so it has no single distance to scale"


def percent(share: float) -> str:
    return "–" if pd.isna(share) else f"{100 * share:.1f}"


def marks(verdicts: Verdicts, dataset: str, space: str, method: str, scaling: str) -> str:
    own = (method, scaling)
    if verdicts.sign(dataset, space, own, REFERENCE) > 0:
        return "‡"
    return "†" if verdicts.sign(dataset, space, own, ("avgadd", scaling)) > 0 else ""


def gain(verdicts: Verdicts, dataset: str, space: str, method: str, scaling: str) -> str:
    found = verdicts.of(dataset, space, (method, scaling), (method, "none"))
    star = "*" if verdicts.sign(dataset, space, (method, scaling), (method, "none")) else ""
    return "" if found is None else f"{round(100 * found[0], 1) + 0.0:+.1f}{star}"


def shown_scalings(run: Run) -> tuple[str, str | None]:
    """The main table's own scaling, and the one whose gain stands in brackets."""
    if "none" not in run.scalings:
        return run.scalings[0], None
    others = [name for name in run.scalings if name != "none"]
    return "none", REFERENCE[1] if REFERENCE[1] in others else next(iter(others), None)


def main(scores: pd.DataFrame, verdicts: Verdicts, run: Run) -> Grid:
    plain, scaled = shown_scalings(run)
    headline = scores.set_index(KEYS)["recall@5"].to_dict()
    columns = [(experiment.dataset, experiment.space) for experiment in run.experiments]

    def cell(dataset: str, space: str, method: str) -> str:
        key = (dataset, space, method)
        if (*key, plain) not in headline:
            return "–"
        extra = gain(verdicts, *key, scaled) if scaled else ""
        score = percent(headline[*key, plain]) + marks(verdicts, *key, plain)
        return f"{score} ({extra})" if extra else score

    legend = "Recall@5 in percent, averaged over patterns"
    legend += f"; in brackets, the gain from {scaled}." if scaled else f", with scaling {plain}."
    return Grid(
        ["Method", *(run.label(*column) for column in columns)],
        [[method, *(cell(*column, method) for column in columns)] for method in run.methods],
        footer=conditions(scores, run),
        notes=[f"{legend} {MARKS}", *context(scores, run)],
    )


MARKS = (
    "Significant (p < 0.05, Holm-corrected permutation test over word families): † above avgadd, "
    f"‡ above {REFERENCE[0]} with {REFERENCE[1]}, * the gain."
)


def conditions(scores: pd.DataFrame, run: Run) -> list[list[str]]:
    first = scores.drop_duplicates(KEYS[:2])
    return [
        ["Pairs", *(f"{count:,}" for count in first["pairs"])],
        ["Coverage", *(f"{percent(share)}%" for share in first["coverage"])],
        ["Candidates", *(f"{count:,}" for count in first["candidates"])],
    ]


def context(scores: pd.DataFrame, run: Run) -> list[str]:
    """What a reader must know before quoting the numbers."""
    editions = {m.dataset: m.edition_of for m in run.experiments if m.edition_of}
    spaces = {m.space: f"{m.space} ({m.note})" if m.note else m.space for m in run.experiments}
    notes = [f"Vectors: {'; '.join(spaces.values())}."]
    if editions:
        named = ", ".join(f"{name} of {original}" for name, original in editions.items())
        notes[0] += f" Open editions, not the original lists: {named}."
    if run.equal_terms:
        notes.append("The spaces of a language share their candidates, pairs and folds.")
    elif len({m.dataset for m in run.experiments}) < len(run.experiments):
        notes.append("Each space has its own candidates and pairs; to compare, set equal_terms.")
    present = set(zip(scores["method"], scores["scaling"], strict=True))
    skipped: dict[str, list[str]] = {}
    for method in run.methods:
        for scaling in run.scalings:
            if (method, scaling) not in present:
                reason = run.skips.get(method, {}).get(scaling, COMBINED)
                skipped.setdefault(reason, []).append(f"{method} with {scaling}")
    return notes + [f"Skipped {', '.join(names)}: {reason}." for reason, names in skipped.items()]


def everything(scores: pd.DataFrame, verdicts: Verdicts, run: Run) -> Grid:
    rows = [
        [
            run.label(row["dataset"], row["space"]),
            row["method"],
            row["scaling"],
            percent(row["recall@5"]) + marks(verdicts, *(row[key] for key in KEYS)),
            f"{percent(row['recall@5_low'])}–{percent(row['recall@5_high'])}",
            gain(verdicts, *(row[key] for key in KEYS)),
            *(
                percent(row[name])
                for name in ("recall@5_large", "micro_recall@5", "recall@1", "recall@10", "mrr")
            ),
            f"{row['median_rank']:,.1f}",
            f"{percent(row['coverage'])}%",
            f"{row['candidates']:,}",
        ]
        for row in scores.to_dict("records")
    ]
    header = [
        "Dataset",
        "Method",
        "Scaling",
        "R@5",
        "95% interval",
        "Gain",
        "R@5 large",
        "R@5 pairs",
        "R@1",
        "R@10",
        "MRR",
        "Median rank",
        "Coverage",
        "Candidates",
    ]
    legend = (
        "Means over patterns, in percent. R@5 large leaves out patterns of under 50 pairs, and R@5 "
        "pairs is the mean over pairs. The gain is over no scaling."
    )
    return Grid(header, rows, 3, notes=[f"{legend} {MARKS}", *context(scores, run)])


def across(frame: pd.DataFrame, labels: list[str], run: Run) -> Grid:
    """Recall@5 for each value of the label columns, with the configurations across."""
    configurations = list(dict.fromkeys(zip(frame["method"], frame["scaling"], strict=True)))
    rows = []
    for (dataset, space, *values), own in frame.groupby([*KEYS[:2], *labels], sort=False):
        found = dict(
            zip(zip(own["method"], own["scaling"], strict=True), own["recall@5"], strict=True)
        )
        cells = [percent(found.get(key, float("nan"))) for key in configurations]
        rows.append([run.label(dataset, space), *values, f"{own['pairs'].iloc[0]:,}", *cells])
    names = [m if s == "none" else f"{m} {s}" for m, s in configurations]
    header = ["Dataset", *map(str.capitalize, labels), "Pairs", *names]
    return Grid(header, rows, 1 + len(labels), notes=["Recall@5 in percent."])


def plain(frame: pd.DataFrame) -> Grid:
    rows = frame.astype(str).to_numpy().tolist()
    return Grid([name.capitalize() for name in frame.columns], rows, len(frame.columns))


def spelling(scores: pd.DataFrame, run: Run) -> Grid:
    """Recall@1 of the spelling models, over all pairs and over those that change the stem."""
    rows = [
        [
            run.label(row["dataset"], row["space"]), row["method"], percent(row["recall@1"]),
            f"{percent(row['recall@1_low'])}–{percent(row['recall@1_high'])}",
            percent(row["recall@1_altered"]), f"{row['pairs_altered']:,}", percent(row["recall@5"]),
        ]
        for row in scores.to_dict("records")
    ]  # fmt: skip
    header = ["Dataset", "Model", "R@1", "95% interval", "R@1 altered", "Altered pairs", "R@5"]
    note = (
        "In percent. R@1 and R@5 are means over patterns. R@1 altered is the mean over the pairs "
        "that are not plain concatenation. An answer that a model does not propose is a miss."
    )
    return Grid(header, rows, 2, notes=[note])
