"""Is the relation in the space at all?"""

import pandas as pd

from derivbench.results import figures
from derivbench.results.exhibits import Answer, Plot, Question, Table
from derivbench.results.questions import plotting
from derivbench.results.questions.patterns import MOST_DRAWN
from derivbench.results.run import Experiment
from derivbench.results.view import View, rows_of

EXPLANATION = (
    "Two measures of Fournier, Dupoux and Dunbar (2020) need no method and no candidates. "
    "Concentration is the mean cosine between a pattern's offsets (derived minus base). "
    "Consistency says whether the true offsets are more parallel than those of the same words "
    "paired at random: 0.5 is chance, and 1 is perfect."
)


def ask(view: View) -> Question:
    question = Question("offsets", "Is the relation in the space at all?", EXPLANATION)
    if view.table("offsets").empty:
        return question
    rows = []
    for experiment in view.run.experiments:
        offsets = rows_of(view.table("offsets"), experiment).dropna(subset="consistency")
        if offsets.empty:
            continue
        offsets = offsets.sort_values("consistency")
        question.answers.append(Answer(view.label(experiment), _sentence(offsets)))
        question.plots.append(_plot(view, experiment, offsets))
        for row in offsets.itertuples():
            measures = [f"{row.concentration:.3f}", f"{row.consistency:.3f}"]
            rows.append([view.label(experiment), row.pattern, f"{row.pairs:,}", *measures])
    header = ["Dataset", "Pattern", "Pairs", "Concentration", "Consistency"]
    notes = ["A consistency of 0.5 is chance.", *view.spelling_notes]
    title = "Offset concentration and pairing consistency"
    question.tables.append(Table("offset-measures", title, header, rows, 2, notes, in_paper=True))
    return question


def _sentence(offsets: pd.DataFrame) -> str:
    least, most = offsets.iloc[0], offsets.iloc[-1]
    concentration = f"the mean concentration is {offsets['concentration'].mean():.2f}"
    if len(offsets) == 1:
        return f"Consistency is {least['consistency']:.2f}, and {concentration}."
    return (
        f"Consistency runs from {least['consistency']:.2f} ({least['pattern']}) to "
        f"{most['consistency']:.2f} ({most['pattern']}), and {concentration}."
    )


def _plot(view: View, experiment: Experiment, offsets: pd.DataFrame) -> Plot:
    shown = offsets.nlargest(MOST_DRAWN, "pairs").sort_values("consistency")
    series = {
        name: figures.Series(range(len(shown)), shown[name])
        for name in ("consistency", "concentration")
    }
    title, label = plotting.title(view, experiment), "The line marks chance consistency"
    figure = figures.dots(title, list(shown["pattern"]), series, label)
    figure.axes[0].axvline(0.5, color="#555555", linewidth=0.8, linestyle="--")
    figure.axes[0].set_xlim(right=1)
    which = "pattern" if len(shown) == len(offsets) else f"of the {len(shown)} largest patterns"
    caption = f"pairing consistency and offset concentration of each {which}."
    return plotting.plot("offsets", view, experiment, caption, figure)
