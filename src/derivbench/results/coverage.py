"""What was left out: of an open edition when it was made, and of each list in this run."""

from typing import NamedTuple

from derivbench.results import grids
from derivbench.results.exhibits import Answer, Question, Table, explorer_link
from derivbench.results.run import Experiment
from derivbench.results.view import View, listed, rows_of


class Edition(NamedTuple):
    """What became of MorphyNet's entries for its patterns; see resources/README.md."""

    filtered_by: str
    kept: int
    malformed: int
    without_vector: int
    not_sampled: int = 0


EDITIONS = {
    "pv-open": Edition("de_core_news_lg", 1285, 14, 991),
    "kisselew-open": Edition("de_core_news_lg", 1729, 560, 1987),
    "lazaridou-open": Edition("en_core_web_lg", 7677, 480, 51353, 9476),
}
EXPLANATION = (
    "Coverage is the share of a list's pairs that could be tested. The pairs that are left out "
    "tend to be the rare ones, so a low coverage can flatter a score."
)


def ask(view: View) -> Question:
    question = Question("coverage", "What was left out?", EXPLANATION)
    rows = []
    for experiment in view.run.experiments:
        dropped = rows_of(view.table("dropped"), experiment)
        share = grids.percent(rows_of(view.scores, experiment)["coverage"].iloc[0])
        reasons = [f"{n:,} ({reason})" for reason, n in dropped["reason"].value_counts().items()]
        text = f"Dropped: {listed(reasons)}." if reasons else "This run dropped no pair."
        text = f"Coverage is {share}%. {text} {_about_edition(experiment)}"
        link = explorer_link(experiment, show="dropped") if reasons else ""
        question.answers.append(Answer(view.label(experiment), text, link, "The dropped pairs"))
        pairs = dropped[["pattern", "base", "derived", "reason"]].fillna("").to_numpy().tolist()
        rows += [[view.label(experiment), *pair] for pair in pairs]
    if rows:
        header = ["Dataset", "Pattern", "Base", "Derived", "Reason"]
        question.tables.append(Table("dropped", "Dropped pairs", header, rows, len(header)))
    return question


def _about_edition(experiment: Experiment) -> str:
    if not experiment.edition_of:
        return ""
    original = experiment.edition_of
    text = f"The list is an open edition: it has the patterns of {original}, but other pairs."
    if experiment.dataset not in EDITIONS:
        return f"{text} Coverage does not count what was left out when the edition was made."
    edition = EDITIONS[experiment.dataset]
    left_out = [
        f"{edition.without_vector:,} that have no vector in {edition.filtered_by}",
        f"{edition.malformed:,} that do not fit their pattern",
    ]
    if edition.not_sampled:
        left_out.append(f"{edition.not_sampled:,} beyond a sample of 500 a pattern")
    total = edition.kept + edition.malformed + edition.without_vector + edition.not_sampled
    text += (
        f" It keeps {edition.kept:,} of MorphyNet's {total:,} entries for them, and leaves out "
        f"{listed(left_out)}."
    )
    if experiment.space == edition.filtered_by:
        text += " So this space covers it by construction, which is no merit of the space."
    return text
