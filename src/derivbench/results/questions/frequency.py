"""Is it only frequency?"""

import pandas as pd

from derivbench.results import figures
from derivbench.results.exhibits import Answer, Plot, Question, Table
from derivbench.results.questions import plotting
from derivbench.results.run import Experiment
from derivbench.results.view import View, name_of, rows_of

EXPLANATION = (
    "Rare words have poor vectors. So the pairs are parted into bands of about equal size, by the "
    "frequency of the base and by that of the answer. These scores are means over pairs."
)
UNKNOWN = (
    "The frequencies of this space's words are not known. Give it counts, or set "
    "frequency_order if its rows start with the most frequent word."
)
SOURCES = {"counts": "count", "row_order": "place in the row order"}


def ask(view: View) -> Question:
    question = Question("frequency", "Is it only frequency?", EXPLANATION)
    if "frequency" not in view.tables:
        return question
    for experiment in view.run.experiments:
        bands = rows_of(_bands(view), experiment, view.best(experiment))
        text = _sentences(view, experiment, bands) if len(bands) else UNKNOWN
        question.answers.append(Answer(view.label(experiment), text))
        if len(bands):
            question.plots.append(_plot(view, experiment))
    question.tables.append(_table(view))
    return question


def _bands(view: View) -> pd.DataFrame:
    """Words of equal frequency share a band, which can leave another empty."""
    bands = view.table("frequency")
    return bands[bands["pairs"] > 0]


def _sentences(view: View, experiment: Experiment, bands: pd.DataFrame) -> str:
    steps = []
    for word, rows in bands.sort_values("band").groupby("word"):
        rarest, commonest = map(view.metric.show, rows[view.metric.measure].iloc[[0, -1]])
        if len(rows) > 1:
            steps.append(f"{rarest} on the rarest {word}s and {commonest} on the most frequent")
    if not steps:
        return "Its words are too alike in frequency to be parted into bands."
    return f"{name_of(view.best(experiment))} scores {'; '.join(steps)}."


def _plot(view: View, experiment: Experiment) -> Plot:
    frequency = _bands(view)
    series: dict[str, figures.Series] = {}
    for configuration in view.featured(experiment, frequency)[:2]:
        for word, rows in rows_of(frequency, experiment, configuration).groupby("word"):
            # Side by side, so that no interval hides another.
            places = rows["band"] + 0.04 * (len(series) - 1.5)
            name = f"{name_of(configuration)}, {word}"
            series[name] = plotting.series(view, rows, places, view.metric.measure)
    bands = sorted(set(rows_of(frequency, experiment)["band"]))
    figure = figures.lines(
        plotting.title(view, experiment),
        series,
        bands,
        "Frequency band, from rare to frequent",
        plotting.axis_label(view),
        log_y=view.metric.lower_is_better,
    )
    caption = "scores by the frequency of the answer and of the base, with 95% intervals."
    return plotting.plot("frequency", view, experiment, caption, figure)


def _table(view: View) -> Table:
    measure = view.metric.measure
    rows = [
        [
            view.run.label(row["dataset"], row["space"]),
            name_of((row["method"], row["scaling"])),
            row["word"],
            f"{SOURCES[row['source']]} {row['least']:,.0f}–{row['most']:,.0f}",
            str(row["band"]),
            f"{row['pairs']:,}",
            view.metric.show(row[measure]),
            view.interval(row, measure),
        ]
        for row in _bands(view).to_dict("records")
    ]
    header = ["Dataset", "Configuration", "Word", "Frequency", "Band", "Pairs"]
    header += [view.metric.label, "95% interval"]
    notes = [f"{view.metric.label_with_unit}. Band 1 holds the rarest words.", *view.spelling_notes]
    return Table("frequency-bands", "Scores by band of frequency", header, rows, 4, notes)
