"""Do a few words crowd out the others?"""

from typing import Any

from derivbench.results import figures, grids
from derivbench.results.exhibits import Answer, Plot, Question, Table
from derivbench.results.view import View

EXPLANATION = (
    "A hub is among the 10 nearest neighbors of very many words, and so turns up as a wrong "
    "answer. Scalings such as ls15 are meant to push hubs back. The higher the skewness, the "
    "more unevenly words occur as neighbors. Antihubs are nobody's neighbor."
)
ESTIMATES = (
    "Estimates use 10,000 queries. Those leave most words of a large space unseen, which drives "
    "up the last two measures, so compare estimates only with each other."
)


def ask(view: View) -> Question:
    question = Question("hubness", "Do a few words crowd out the others?", EXPLANATION)
    rows, estimated = [], False
    for space, records in view.run.hubness.items():
        if not records:
            continue
        plain = records[0]
        text = (
            f"The skewness is {plain['skewness']:.1f}, and {grids.percent(plain['antihubs'])}% of "
            f"the words are antihubs. The worst hubs are {_hubs(plain, 3)}."
        )
        question.answers.append(Answer(space, text))
        question.plots.append(_plot(space, records))
        estimated |= any(record["estimate"] for record in records)
        for record in records:
            measures = [f"{record[name]:.2f}" for name in ("skewness", "robin_hood")]
            antihubs = f"{grids.percent(record['antihubs'])}%"
            rows.append([space, _name(record), _hubs(record, 5), *measures, antihubs])
    header = ["Space", "Scaling", "Worst hubs", "Skewness", "Robin Hood index", "Antihubs"]
    notes = ["In brackets, how many words have the hub as a neighbor."]
    notes += [ESTIMATES] if estimated else []
    question.tables.append(Table("hubs", "Hubness and the worst hubs", header, rows, 3, notes))
    return question


def _name(record: dict[str, Any]) -> str:
    """Only results in format 1 hold estimates."""
    return str(record["scaling"]) + (" (estimate)" if record["estimate"] else "")


def _hubs(record: dict[str, Any], most: int) -> str:
    hubs = zip(record["hubs"][:most], record["hub_counts"], strict=False)
    return ", ".join(f"{word[:30]} ({count:,})" for word, count in hubs)


def _plot(space: str, records: list[dict[str, Any]]) -> Plot:
    """One row for each scaling, or for each of the worst hubs if there is nothing to compare."""
    if len(records) > 1:
        names = [_name(record) for record in records]
        values = [record["skewness"] for record in records]
        label, caption = "Skewness", f"The hubness of {space} under each scaling."
    else:
        names, values = records[0]["hubs"], records[0]["hub_counts"]
        label, caption = "Words that have it as a neighbor", f"The worst hubs of {space}."
    series = {"": figures.Series(range(len(names)), values)}
    return Plot(f"hubness/{space}", caption, figures.dots(space, names, series, label))
