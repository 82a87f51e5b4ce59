"""Do the claims of the 2016 study hold?"""

from typing import Any

from derivbench.results.exhibits import Answer, Question, Table, p_text
from derivbench.results.view import View, listed

EXPLANATION = (
    "Köper, Schulte im Walde, Kisselew and Padó (2016) made three claims. Fixed configurations "
    "decide each, so none is picked after the fact. Restricting the training space (bestadd5) is "
    "also set against scaledadd, which only lengthens the mean offset. Differences are taken "
    "before rounding."
)
UNEXPLAINED = (
    "Patterns that both datasets have do not count among the others, so this difference need not "
    "be the one between the two datasets' scores."
)


def ask(view: View) -> Question:
    question = Question("claims", "Do the study's claims hold?", EXPLANATION)
    by_claim: dict[str, list[dict[str, Any]]] = {}
    for record in view.run.claims:
        by_claim.setdefault(record["claim"], []).append(record)
    for number, (claim, records) in enumerate(by_claim.items(), 1):
        question.answers.append(Answer(claim, _verdicts(view, records)))
        if tested := [record for record in records if record["p"] is not None]:
            question.tables.append(_table(view, f"claim-{number}", claim, tested))
    return question


def _verdicts(view: View, records: list[dict[str, Any]]) -> str:
    tested = [record for record in records if record["p"] is not None]
    if not tested:
        first = records[0]
        needs = f", with {first['on']}" if first["claim"].startswith("Particle") else ""
        return f"Not tested in this run. It takes {first['basis']}{needs}."
    places: dict[str, list[str]] = {}
    for record in tested:
        places.setdefault(record["verdict"], []).append(f"{record['on']} ({_sum(view, record)})")
    sentences = [f"{verdict.capitalize()} on {listed(on)}." for verdict, on in places.items()]
    return " ".join([*sentences, f"This is {tested[0]['basis']}.", *_notes(tested)])


def _sum(view: View, record: dict[str, Any]) -> str:
    """The difference with both its sides, so that a reader can find it in the tables."""
    difference = view.metric.show_difference(record["difference"])
    if record.get("score") is None:
        return difference
    score, other = (view.metric.show(record[side]) for side in ("score", "other_score"))
    return f"{score} against {other}, {difference}"


def _notes(records: list[dict[str, Any]]) -> list[str]:
    """Results in format 1 did not record what the particle-verb claim left out."""
    unrecorded = UNEXPLAINED if records[0]["claim"].startswith("Particle") else ""
    notes = [record.get("note", unrecorded) for record in records]
    return [note for note in dict.fromkeys(notes) if note]


def _table(view: View, name: str, claim: str, records: list[dict[str, Any]]) -> Table:
    rows = [
        [
            record["on"],
            record["verdict"],
            view.metric.show(record.get("score", float("nan"))),
            view.metric.show(record.get("other_score", float("nan"))),
            view.metric.show_difference(record["difference"]),
            p_text(record["p"]),
        ]
        for record in records
    ]
    header = ["On", "Verdict", "Score", "Against", "Difference", "Corrected p"]
    legend = f"{records[0]['basis']}. Differences are taken before rounding."
    notes = [legend, *_notes(records), *view.spelling_notes]
    return Table(name, f"{claim}: the tests", header, rows, 2, notes, in_paper=True)
