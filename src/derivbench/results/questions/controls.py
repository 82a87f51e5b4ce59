"""Is it meaning, or only spelling?"""

from collections.abc import Iterator
from typing import Any

from derivbench.results import figures, grids
from derivbench.results.exhibits import Answer, Plot, Question, Table
from derivbench.results.questions import plotting
from derivbench.results.run import SPELLING_MARK, Experiment
from derivbench.results.view import View, rows_of

EXPLANATION = (
    "Vectors that encode a word's letters solve the task without knowing any meaning, since "
    "anlachen contains lachen. Two controls check for that. The probe tries to read each word's "
    "spelling from its vector. Letters repeats the task, with the same pairs, folds and "
    "candidates, on vectors made from letters alone: it shows what spelling would be worth to a "
    "space that carried it."
)


def ask(view: View) -> Question:
    question = Question("controls-question", "Is it meaning, or only spelling?", EXPLANATION)
    rows = []
    compared: dict[str, tuple[float, float]] = {}
    for experiment in view.run.experiments:
        label = view.label(experiment)
        if text := sentences(view, experiment):
            question.answers.append(Answer(label, text))
        for method, letters, real in _letters(view, experiment):
            compared.setdefault(label, (letters, real))  # the figure shows the first method
            rows.append([label, method, view.metric.show(letters), view.metric.show(real)])
    header = ["Dataset", "Method", "Letters alone", "These vectors"]
    notes = [f"{view.metric.description}, unscaled.", *view.spelling_notes]
    question.tables.append(Table("letters", "The letters control", header, rows, 2, notes))
    if compared:
        question.plots.append(_plot(view, compared, rows[0][1]))
    return question


def sentences(view: View, experiment: Experiment) -> str:
    """Empty for results that were made without controls."""
    parts = []
    if probe := view.run.probes.get(experiment.space):
        parts.append(_probe_sentence(experiment.space, probe))
    for method, letters, real in _letters(view, experiment):
        show = view.metric.show
        against = "" if show(real) == "–" else f", against {show(real)} with these vectors"
        parts.append(f"From letters alone, {method} scores {show(letters)}{against}.")
    return " ".join(parts)


def _probe_sentence(space: str, probe: dict[str, Any]) -> str:
    reading = (
        f"the probe reads {grids.percent(probe['score'])}% of its words "
        f"(chance: {100 * probe['chance']:.2g}%)"
    )
    if probe["carries_spelling"]:
        return (
            f"{SPELLING_MARK} {space} carries spelling: {reading}, so its scores may come from "
            "letters rather than meaning."
        )
    return f"{space} shows little sign of spelling: {reading}."


def _letters(view: View, experiment: Experiment) -> Iterator[tuple[str, float, float]]:
    """Each method of the control, its score, and its score with the real vectors."""
    for control in rows_of(view.table("controls"), experiment).to_dict("records"):
        if control["control"] == "letters":
            real = view.row(experiment, (control["method"], "none")) or {}
            yield control["method"], control["score"], real.get(view.metric.name, float("nan"))


def _plot(view: View, compared: dict[str, tuple[float, float]], method: str) -> Plot:
    places = range(len(compared))
    letters = [plotting.in_units(view, score) for score, _ in compared.values()]
    real = [plotting.in_units(view, score) for _, score in compared.values()]
    series = {
        "the run's vectors": figures.Series(places, real),
        "letters alone": figures.Series(places, letters),
    }
    marked = f" ({SPELLING_MARK} carries spelling)" if view.spelling_notes else ""
    figure = figures.dots(
        f"{method}, unscaled{marked}",
        list(compared),
        series,
        plotting.axis_label(view),
        log=view.metric.lower_is_better,
    )
    caption = f"{method} with the run's vectors, and with vectors made from letters alone."
    return Plot("controls/letters", " ".join([caption, *view.spelling_notes]), figure)
