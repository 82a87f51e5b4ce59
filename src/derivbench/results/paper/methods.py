"""The paragraph that says what was done, with this run's numbers."""

import textwrap
from itertools import groupby

from derivbench.evaluation.intervals import RESAMPLES
from derivbench.evaluation.permutation import FLIPS
from derivbench.results import grids
from derivbench.results.paper.latex import escape
from derivbench.results.paper.references import References
from derivbench.results.run import SPELLING_MARK, Experiment
from derivbench.results.view import View, counted, listed, rows_of

TRAINERS = {"word2vec": "word2vec", "fasttext": "fastText", "ppmi-svd": "PPMI and SVD"}


def paragraph(view: View, references: References) -> str:
    run = view.run
    spaces = {experiment.space: experiment for experiment in run.experiments}
    datasets = {experiment.dataset: experiment for experiment in run.experiments}
    version = escape(run.versions.get("derivbench", ""))
    sentences = [
        "\\paragraph{Experimental setup.}\\label{par:setup}",
        "Given the vector of a base word and a derivational pattern, a method ranks candidates "
        f"for the derived word; we use derivbench {version}.",
        *(_space(view, references, experiment) for experiment in spaces.values()),
        *(_dataset(view, references, experiment) for experiment in datasets.values()),
        _folds(view, list(datasets)),
        _methods(view, references),
        _candidates(view),
        _statistics(view),
        *_controls(view),
    ]
    unassigned = [keys for (kind, _), keys in references.of.items() if kind == "unassigned"]
    sentences += [f"\\nocite{{{','.join(keys)}}}" for keys in unassigned if keys]
    wrap = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False)
    return "".join(f"{wrap.fill(sentence)}\n" for sentence in sentences)


def _name(name: str) -> str:
    """A long name may break after an underscore, or it would stick out of its column."""
    return "\\textit{" + escape(name).replace("\\_", "\\_\\allowbreak{}") + "}"


def _cite(keys: list[str]) -> str:
    return f" \\citep{{{','.join(keys)}}}" if keys else ""


def _space(view: View, references: References, experiment: Experiment) -> str:
    name = experiment.space
    about, settings = view.run.spaces[name], view.settings("spaces", name)
    text = f"The space {_name(name)}{_cite(references.of['spaces', name])}"
    text += f" has {about['rows']:,} vectors of {about['dimensions']:,} dimensions"
    if "corpus" in settings:
        text += f", trained with {TRAINERS[settings.get('model', 'word2vec')]}"
    if experiment.note:
        text += f" ({escape(experiment.note.rstrip('.'))})"
    return f"{text}."


def _dataset(view: View, references: References, experiment: Experiment) -> str:
    name = experiment.dataset
    text = f"From {_name(name)}{_cite(references.of['datasets', name])}"
    if original := experiment.edition_of:
        text += (
            f", an open edition with the patterns of {_name(original)}"
            f"{_cite(references.of['originals', original])} but other pairs,"
        )
    parts = []
    for one in (one for one in view.run.experiments if one.dataset == name):
        scores = rows_of(view.scores, one).iloc[0]
        parts.append(
            f"{counted(scores['pairs'], 'pair')} of {counted(scores['patterns'], 'pattern')} in "
            f"{_name(one.space)} (coverage {grids.percent(scores['coverage'])}\\%, "
            f"{scores['candidates']:,} candidates)"
        )
    backwards = view.runs_backwards(name)
    direction = ", predicting the base from the derived word" if backwards else ""
    return f"{text} we test {listed(parts)}{direction}."


def _folds(view: View, datasets: list[str]) -> str:
    run = view.run
    given = [name for name in datasets if view.settings("datasets", name).get("fold_column")]
    vecto = [name for name in datasets if view.follows_vecto(name)]
    folds = run.folds or run.configuration.get("run", {}).get("folds")  # where format 1 has it
    kind = f"{folds}-fold cross-validation" if folds else "cross-validation"
    sentences = []
    if len(given) + len(vecto) < len(datasets):
        sentences.append(
            f"We use {kind} (seed {run.seed}), in which pairs that share a "
            "word form a family and stay in one fold."
        )
    if given:
        sentences.append(f"For {listed(list(map(_name, given)))} we use the list's own split.")
    if vecto:
        sentences.append(
            f"For {listed(list(map(_name, vecto)))} we follow vecto's protocol, which leaves one "
            "pair out, does not keep word families apart, and strikes out the question's words."
        )
    sentences.append("All that a method fits or tunes comes from the training folds.")
    return " ".join(sentences)


def _methods(view: View, references: References) -> str:
    def cited(kind: str, names: list[str]) -> str:
        groups = groupby(names, lambda name: references.of[kind, name])
        return listed([", ".join(map(_name, group)) + _cite(keys) for keys, group in groups])

    methods, scalings = view.run.methods, [name for name in view.run.scalings if name != "none"]
    text = f"The method{' is' if len(methods) == 1 else 's are'} {cited('methods', methods)}."
    if not scalings:
        return f"{text} Distances are not scaled."
    plain = "as they are and " if "none" in view.run.scalings else ""
    return f"{text} Cosine distances are used {plain}scaled by {cited('scalings', scalings)}."


def _candidates(view: View) -> str:
    sentences = [
        "The candidates are all words of the space but the base. Ranks are exact, and ties count "
        "against the answer."
    ]
    for space in dict.fromkeys(experiment.space for experiment in view.run.experiments):
        limits = view.settings("spaces", space).get("candidates") or {}
        wordings = {
            "first": f"its first {limits.get('first') or 0:,} rows",
            "words": "the words of a list",
            "lemmas": "lemmas",
            "pos": "words of the answer's part of speech",
        }
        if kept := [wording for key, wording in wordings.items() if limits.get(key)]:
            sentences.append(f"In {_name(space)}, candidates are limited to {listed(kept)}.")
    if view.run.equal_terms:
        sentences.append("The spaces of a language share their candidates, pairs and folds.")
    return " ".join(sentences)


def _statistics(view: View) -> str:
    description = view.metric.description
    if not description.startswith("MRR"):
        description = description[0].lower() + description[1:]
    return (
        f"We report {escape(description)}, with 95\\% intervals from {RESAMPLES:,} bootstrap "
        "resamples of the word families. Differences are tested with a two-sided paired "
        f"permutation test over families (at least {FLIPS:,} permutations), with Holm's "
        "correction within each dataset."
    )


def _controls(view: View) -> list[str]:
    sentences, controls = [], view.table("controls")
    probes = [
        f"{grids.percent(probe['score'])}\\% in {_name(space)}"
        + (" (which therefore counts as carrying spelling)" if probe["carries_spelling"] else "")
        for space, probe in view.run.probes.items()
    ]
    if probes:
        sentences.append(
            "As a control, a linear probe reads the spelling of held-out words from their "
            f"vectors, and succeeds for {listed(probes)}."
        )
    letters = controls[controls["control"] == "letters"] if len(controls) else controls
    for method, rows in letters.groupby("method", sort=False):
        scores = [
            f"{escape(view.metric.show(row.score))} on {_place(view, row.dataset, row.space)}"
            for row in rows.itertuples()
        ]
        sentences.append(
            f"With vectors made from letters alone, {_name(method)} scores {listed(scores)}."
        )
    return sentences


def _place(view: View, dataset: str, space: str) -> str:
    """A score from letters needs no mark that the real space carries spelling."""
    return _name(view.run.label(dataset, space).removesuffix(f" {SPELLING_MARK}"))
