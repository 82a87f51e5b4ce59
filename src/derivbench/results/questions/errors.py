"""What does it predict instead?"""

from derivbench.evaluation.errors import KINDS
from derivbench.results import figures, grids
from derivbench.results.exhibits import Answer, Plot, Question, Table, explorer_link
from derivbench.results.questions import plotting
from derivbench.results.run import Experiment
from derivbench.results.view import View, listed, name_of, rows_of

EXPLANATION = (
    "Where the first candidate is not the answer, it is sorted into one kind by its spelling and "
    "its place in the data. This analysis may read spelling; the methods may not."
)


def ask(view: View) -> Question:
    question = Question("errors", "What does it predict instead?", EXPLANATION)
    errors = view.table("errors")
    if errors.empty:
        return question
    for experiment in view.run.experiments:
        question.answers.append(_answer(view, experiment))
        if rows_of(errors, experiment)["pairs"].sum():
            question.plots.append(_plot(view, experiment))
    question.tables.append(_table(view))
    return question


def _answer(view: View, experiment: Experiment) -> Answer:
    best = name_of(view.best(experiment))
    kinds = rows_of(view.table("errors"), experiment, view.best(experiment))
    if not kinds["pairs"].sum():
        return Answer(view.label(experiment), f"{best} always puts the answer first.")
    commonest = kinds[kinds["pairs"] > 0].nlargest(3, "pairs")
    shares = [f"{KINDS[row.kind]} ({row.share:.0%})" for row in commonest.itertuples()]
    text = f"The {kinds['pairs'].sum():,} wrong first candidates of {best} are {listed(shares)}."
    link = explorer_link(experiment, a=best, show="misses")
    return Answer(view.label(experiment), text, link, "Its misses")


def _short(kind: str) -> str:
    return kind.replace("_", " ")


def _plot(view: View, experiment: Experiment) -> Plot:
    errors, series = view.table("errors"), {}
    for configuration in view.featured(experiment, errors):
        rows = rows_of(errors, experiment, configuration)
        places = rows["kind"].map(list(KINDS).index)
        series[name_of(configuration)] = figures.Series(places, 100 * rows["share"])
    title, label = plotting.title(view, experiment), "Share of the wrong first candidates (%)"
    figure = figures.dots(title, [_short(kind) for kind in KINDS], series, label)
    return plotting.plot("errors", view, experiment, "what is predicted instead.", figure)


def _table(view: View) -> Table:
    rows = []
    groups = view.table("errors").groupby(["dataset", "space", "method", "scaling"], sort=False)
    for (dataset, space, method, scaling), kinds in groups:
        shares = kinds.set_index("kind")["share"].reindex(list(KINDS))
        names = [view.run.label(dataset, space), name_of((method, scaling))]
        rows.append([*names, f"{kinds['pairs'].sum():,}", *map(grids.percent, shares)])
    header = ["Dataset", "Configuration", "Wrong", *(_short(kind).capitalize() for kind in KINDS)]
    meanings = "; ".join(f"{_short(kind)}: {wording}" for kind, wording in KINDS.items())
    notes = [f"In percent of the wrong first candidates. The kinds are {meanings}."]
    notes += view.spelling_notes
    return Table("error-kinds", "Kinds of error", header, rows, 2, notes, in_paper=True)
