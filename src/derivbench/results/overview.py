"""The top of the report: the task by one example, what was tested, and what won."""

import re
from typing import Any, NamedTuple

import pandas as pd

from derivbench.datasets.reading import KEY
from derivbench.results import figures, grids, published
from derivbench.results.exhibits import Cell, Plot, Table, explorer_link, p_text
from derivbench.results.questions import controls, plotting
from derivbench.results.run import REFERENCE, Configuration, Experiment
from derivbench.results.view import View, counted, listed, name_of, rows_of


class Card(NamedTuple):
    """One dataset in one space."""

    label: str
    tested: str
    winner: str
    margins: str
    controls: str
    table: Table


def example(view: View) -> dict[str, Any]:
    """A real prediction. Rank 2 shows best what a rank is, and short words are more familiar."""
    experiment = view.run.experiments[0]
    method, scaling = view.best(experiment)
    wanted = {"dataset": experiment.dataset, "space": experiment.space}
    wanted |= {"method": method, "scaling": scaling}
    predictions = pd.read_parquet(
        view.results.folder / "predictions.parquet",
        columns=[*KEY, "rank", "neighbors", "candidates"],
        filters=[(column, "==", value) for column, value in wanted.items()],
    )
    predictions["distance"] = (predictions["rank"] - 2).abs()
    predictions["length"] = predictions["derived"].str.len()
    chosen = predictions.sort_values(["distance", "length", *KEY]).iloc[0].to_dict()
    return chosen | {
        "configuration": name_of((method, scaling)),
        "link": explorer_link(experiment, word=chosen["base"], a=name_of((method, scaling))),
    }


def glossary(view: View) -> dict[str, str]:
    """What each method and scaling of the run is, in the words of its docstring."""
    meanings = {}
    for name in [*view.run.methods, *view.run.scalings]:
        meaning = view.run.summaries.get(name) or "These results hold no description of it."
        k = re.search(r"\d+$", name)
        if k and re.search(r"\bk\b", meaning):
            meaning += f" Here k is {k[0]}."
        meanings["unscaled" if name == "none" else name] = meaning
    return meanings


def data_glossary(view: View) -> list[tuple[str, str]]:
    """What each dataset and space is. One of each may share a name."""
    datasets, spaces = {}, {}
    for experiment in view.run.experiments:
        meaning = "A list of pairs."
        if original := experiment.edition_of:
            original = published.DATASETS.get(original, original)
            meaning = f"An open list of pairs with the patterns of {original}."
        datasets[experiment.dataset] = meaning
        about = view.run.spaces[experiment.space]
        size = f"A space of {about['rows']:,} word vectors with {about['dimensions']:,} dimensions"
        note = experiment.note.rstrip(".")
        spaces[experiment.space] = f"{size}: {note}." if note else f"{size}."
    return [*datasets.items(), *spaces.items()]


def cards(view: View) -> list[Card]:
    return [
        Card(
            view.label(experiment),
            _tested(view, experiment),
            _winner(view, experiment),
            _margins(view, experiment),
            controls.sentences(view, experiment),
            _score_table(view, experiment, number),
        )
        for number, experiment in enumerate(view.run.experiments, 1)
    ]


def _tested(view: View, experiment: Experiment) -> str:
    scores = rows_of(view.scores, experiment).iloc[0]
    names = rows_of(view.table("patterns"), experiment).drop_duplicates("pattern")
    largest = ", ".join(names.nlargest(3, "pairs")["pattern"])
    some = f"{largest}, …" if len(names) > 3 else largest
    text = (
        f"{counted(scores['pairs'], 'pair')} in {counted(scores['patterns'], 'pattern')} ({some}), "
        f"{grids.percent(scores['coverage'])}% of the list, among {scores['candidates']:,} "
        f"candidates of the space {experiment.space}."
    )
    if view.runs_backwards(experiment.dataset):
        text += " The task runs backwards, from the derived word to its base."
    if view.follows_vecto(experiment.dataset):
        text += (
            " It follows vecto's protocol: one pair is left out, and families are not kept apart."
        )
    return text


def _winner(view: View, experiment: Experiment) -> str:
    best = view.best(experiment)
    rows = rows_of(view.scores, experiment)
    scores = rows[view.metric.name]
    score = view.best_score(experiment)
    if pd.isna(score):
        return f"No pattern is large enough for {view.metric.name}."
    ties = rows.loc[scores == score, "method"].nunique() - 1  # its other scalings are no rivals
    if ties:
        others = counted(ties, "other method")
        return f"{name_of(best)} ties with {others} at {view.metric.show(score)}."
    verb = "wins with" if len(scores) > 1 else "scores"
    return f"{name_of(best)} {verb} {view.metric.show(score)}."


def _margins(view: View, experiment: Experiment) -> str:
    """Against the study's best and against the baseline, or else against the runner-up."""
    best, metric = view.best(experiment), view.metric
    scored = rows_of(view.scores, experiment).dropna(subset=metric.name)
    ordered = view.best_first(scored, metric.name)
    scores = ordered.set_index(["method", "scaling"])[metric.name].to_dict()
    landmarks = [REFERENCE, ("avgadd", best[1]), ("baseline", best[1])]
    rivals = [one for one in landmarks if one in scores and one != best]
    if len(rivals) == len(landmarks):
        del rivals[1]  # avgadd only stands in for one of the other two
    if not rivals:
        rivals = list(scores)[1:2]
    parts = [
        f"{metric.show_difference(scores[best] - scores[rival])} against {name_of(rival)} "
        f"({_significance(view, experiment, best, rival)})"
        for rival in rivals
    ]
    return f"That is {listed(parts)}." if parts else ""


def _significance(
    view: View, experiment: Experiment, one: Configuration, other: Configuration
) -> str:
    test = (experiment.dataset, experiment.space, one, other)
    if view.verdicts.of(*test) is None:
        return "not tested"
    return "significant" if view.verdicts.sign(*test) else "not significant"


def score_cell(view: View, experiment: Experiment, configuration: Configuration) -> Cell:
    row, metric = view.row(experiment, configuration), view.metric
    if row is None:
        return Cell("–")
    text = metric.show(row[metric.name])
    is_best = text != "–" and text == metric.show(view.best_score(experiment))
    mark = grids.marks(view.verdicts, experiment.dataset, experiment.space, *configuration)
    return Cell(text, mark, view.interval(row, metric.name), best=is_best)


def _score_table(view: View, experiment: Experiment, number: int) -> Table:
    plain, scaled = grids.shown_scalings(view.run)
    if view.best(experiment)[1] != plain:
        scaled = view.best(experiment)[1]  # the winner must be in the table
    poster = published.of(view, experiment)
    header = ["Method", "Unscaled" if plain == "none" else plain]
    header += [scaled, "Gain"] if scaled else []
    header += ["2016"] if poster else []
    rows = []
    for method in view.run.methods:
        row: list[str | Cell] = [method, score_cell(view, experiment, (method, plain))]
        if scaled:
            row.append(score_cell(view, experiment, (method, scaled)))
            row.append(Cell(*view.gain(experiment, (method, scaled))))
        if poster:
            score, poster_gain = poster.get(method, ("", ""))
            row.append(Cell(score, detail=poster_gain))
        rows.append(row)
    title = f"Scores on {view.label(experiment)}"
    return Table(f"scores-{number}", title, header, rows, folded=False)


def details(view: View) -> list[Table]:
    everything = grids.everything(view.scores, view.verdicts, view.run)
    scores = Table.of_grid("all-scores", "All metrics and scalings", everything)
    scores.notes = [*scores.notes, *view.spelling_notes]
    rows = []
    for test in view.table("significance").dropna(subset="difference").itertuples():
        other = name_of((test.other_method, test.other_scaling))
        if test.other_space != test.space:
            other += f" on {view.run.label(test.dataset, test.other_space)}"
        names = [view.run.label(test.dataset, test.space), name_of((test.method, test.scaling))]
        difference = view.metric.show_difference(test.difference)
        rows.append([*names, other, difference, p_text(test.p_holm)])
    header = ["Dataset", "Configuration", "Against", "Difference", "Corrected p"]
    tests = Table("tests", "All significance tests", header, rows, 3, view.spelling_notes)
    return [scores, tests] if rows else [scores]


def plots(view: View) -> list[Plot]:
    drawn, methods = [], view.run.methods
    for experiment in view.run.experiments:
        series = {}
        for scaling, rows in rows_of(view.scores, experiment).groupby("scaling", sort=False):
            places = rows["method"].map(methods.index)
            name = "unscaled" if scaling == "none" else scaling
            series[name] = plotting.series(view, rows, places, view.metric.name)
        title, label = plotting.title(view, experiment), plotting.axis_label(view)
        figure = figures.dots(title, methods, series, label, log=view.metric.lower_is_better)
        caption = f"{view.metric.description}, with 95% intervals."
        drawn.append(plotting.plot("methods", view, experiment, caption, figure))
    return drawn
