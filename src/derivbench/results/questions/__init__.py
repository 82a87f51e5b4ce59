"""The report's questions. Each file answers one, in sentences, tables and figures."""

from derivbench.results.exhibits import Question
from derivbench.results.questions import (
    claims,
    controls,
    errors,
    frequency,
    hubness,
    offsets,
    optional,
    patterns,
    recall,
)
from derivbench.results.view import View

IN_ORDER = [
    controls.ask,
    claims.ask,
    patterns.ask,
    patterns.ask_columns,
    frequency.ask,
    errors.ask,
    offsets.ask,
    recall.ask,
    optional.ask_learning,
    optional.ask_repeats,
    optional.ask_sweep,
    hubness.ask,
    optional.ask_spelling,
]


def answered(view: View) -> list[Question]:
    questions = [ask(view) for ask in IN_ORDER]
    for question in questions:
        question.tables = [table for table in question.tables if table.rows]
    return [one for one in questions if one.answers or one.tables or one.plots]
