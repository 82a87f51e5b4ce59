"""Which patterns are hard, and is that significant?"""

import pandas as pd

from derivbench.results import figures, grids
from derivbench.results.exhibits import Answer, Cell, Plot, Question, Table, explorer_link, p_text
from derivbench.results.questions import plotting
from derivbench.results.run import Experiment
from derivbench.results.view import View, best_shown, name_of, rows_of

MOST_DRAWN = 30
EXPLANATION = (
    "Each pattern's score under the best configuration of its dataset, hardest first. A heading "
    "sorts the table. A pattern's name leads to its pairs, and its misses to the wrong predictions."
)


def ask(view: View) -> Question:
    question = Question("patterns", "Which patterns are hard?", EXPLANATION)
    patterns, measure = view.table("patterns"), view.metric.measure
    rows = []
    for experiment in view.run.experiments:
        best = rows_of(patterns, experiment, view.best(experiment))
        hardest_first = view.best_first(best, measure)[::-1]
        question.answers.append(_answer(view, experiment, hardest_first))
        question.plots.append(_plot(view, experiment, hardest_first))
        rows += _rows(view, experiment, hardest_first)
    header = ["Dataset", "Pattern", view.metric.label, "Misses", "Pairs", "95% interval"]
    header += ["Coverage", "Configuration"]
    legend = f"{view.metric.label_with_unit}. A miss is a rank beyond {view.last_hit}."
    notes = [legend, *view.spelling_notes]
    question.tables = [
        Table("hardest", "Patterns", header, rows, 2, notes, folded=False),
        _by_method(view),
        Table.of_grid("patterns-all", "Every configuration on each pattern", _across(view)),
        _tests(view),
    ]
    return question


def ask_columns(view: View) -> Question:
    """The columns of a pair list that were named as `breakdown` or `rating`."""
    explanation = "The scores by the columns that your pair list brings."
    question = Question("columns", "Do the list's own columns matter?", explanation)
    if len(breakdown := view.table("breakdown")):
        grid = grids.across(breakdown, ["column", "value"], view.run)
        question.tables.append(Table.of_grid("breakdown", "Scores by column", grid))
    rows = [
        [
            view.run.label(row.dataset, row.space),
            row.method,
            f"{row.pairs:,}",
            f"{row.spearman:.3f}",
        ]
        for row in view.table("ratings").itertuples()
    ]
    title = "Ratings against the cosine of the predicted and the real vector"
    header = ["Dataset", "Method", "Pairs", "Spearman's ρ"]
    question.tables.append(Table("ratings", title, header, rows, 2, view.spelling_notes))
    return question


def _across(view: View) -> grids.Grid:
    return grids.across(view.table("patterns"), ["pattern"], view.run)


def _link(view: View, experiment: Experiment, pattern: str, **filters: str) -> str:
    return explorer_link(experiment, pattern=pattern, a=name_of(view.best(experiment)), **filters)


def _answer(view: View, experiment: Experiment, hardest_first: pd.DataFrame) -> Answer:
    measure, show = view.metric.measure, view.metric.show
    hardest, easiest = hardest_first.iloc[0], hardest_first.iloc[-1]
    if len(hardest_first) == 1:
        text = f"Its only pattern, {hardest['pattern']}, scores {show(hardest[measure])}."
    elif hardest[measure] == easiest[measure]:
        text = f"All its patterns score {show(hardest[measure])}."
    else:
        text = (
            f"{hardest['pattern']} is hardest ({show(hardest[measure])}), and "
            f"{easiest['pattern']} easiest ({show(easiest[measure])})."
        )
        if f"{measure}_low" in hardest:
            ends = hardest_first.iloc[[0, -1]]
            apart = ends[f"{measure}_low"].max() > ends[f"{measure}_high"].min()
            text += f" Their intervals {'do not overlap' if apart else 'overlap'}."
    link = _link(view, experiment, hardest["pattern"], show="misses")
    return Answer(view.label(experiment), text, link, f"The misses of {hardest['pattern']}")


def _rows(view: View, experiment: Experiment, patterns: pd.DataFrame) -> list[list[str | Cell]]:
    measure = view.metric.measure
    rows: list[list[str | Cell]] = []
    for row in patterns.to_dict("records"):
        misses = round(row["pairs"] * (1 - row[f"recall@{view.last_hit}"]))
        rows.append(
            [
                view.label(experiment),
                Cell(row["pattern"], link=_link(view, experiment, row["pattern"])),
                view.metric.show(row[measure]),
                Cell(f"{misses:,}", link=_link(view, experiment, row["pattern"], show="misses")),
                f"{row['pairs']:,}",
                view.interval(row, measure) or "–",
                f"{grids.percent(row['coverage'])}%",
                name_of(view.best(experiment)),
            ]
        )
    return rows


def _by_method(view: View) -> Table:
    metric, rows = view.metric, []
    for experiment in view.run.experiments:
        patterns = rows_of(view.table("patterns"), experiment)
        scores = patterns.pivot(
            index="pattern", columns=["method", "scaling"], values=metric.measure
        )
        scores = scores[view.one_per_method(experiment)].droplevel("scaling", axis=1)
        sizes = patterns.groupby("pattern")["pairs"].first()
        for pattern, row in scores.reindex(columns=view.run.methods).iterrows():
            best = best_shown(row, metric)
            cells = [Cell(text, best=text == best) for text in map(metric.show, row)]
            scaling = view.best(experiment)[1]
            rows.append([view.label(experiment), pattern, scaling, f"{sizes[pattern]:,}", *cells])
    header = ["Dataset", "Pattern", "Scaling", "Pairs", *view.run.methods]
    legend = (
        f"{metric.label_with_unit}, with each pattern's best in bold. A method that does not take "
        "the scaling is shown without."
    )
    notes = [legend, *view.spelling_notes]
    return Table("patterns-by-method", "Methods by pattern", header, rows, 3, notes, in_paper=True)


def _tests(view: View) -> Table:
    rows = []
    for experiment in view.run.experiments:
        best = view.best(experiment)
        for test in rows_of(view.table("pattern_tests"), experiment).itertuples():
            sides = [(test.method, test.scaling), (test.other_method, test.other_scaling)]
            if best in sides and test.other_space == test.space:
                names = [view.label(experiment), test.pattern, *map(name_of, sides)]
                difference = view.metric.show_difference(test.difference)
                rows.append([*names, difference, p_text(test.p_holm)])
    header = ["Dataset", "Pattern", "Configuration", "Against", "Difference", "Corrected p"]
    legend = "The paired tests of the best configuration. The workbook has those of all others."
    notes = [legend, *view.spelling_notes]
    return Table("pattern-tests", "Tests within each pattern", header, rows, 4, notes)


def _plot(view: View, experiment: Experiment, hardest_first: pd.DataFrame) -> Plot:
    largest = hardest_first.nlargest(MOST_DRAWN, "pairs")["pattern"]
    shown = hardest_first[hardest_first["pattern"].isin(largest)]
    patterns, series = view.table("patterns"), {}
    for configuration in view.featured(experiment, patterns):
        rows = rows_of(patterns, experiment, configuration).set_index("pattern")
        rows = rows.loc[shown["pattern"]]
        places = range(len(rows))
        series[name_of(configuration)] = plotting.series(view, rows, places, view.metric.measure)
    names = [f"{figures.drawable(row.pattern, 24)} ({row.pairs:,})" for row in shown.itertuples()]
    title, label = plotting.title(view, experiment), plotting.axis_label(view)
    figure = figures.dots(title, names, series, label, log=view.metric.lower_is_better)
    which = (
        "each pattern" if len(shown) == len(hardest_first) else f"the {len(shown)} largest patterns"
    )
    caption = f"the score of {which}, with its number of pairs and its 95% interval."
    return plotting.plot("patterns", view, experiment, caption, figure)
