"""The study's datasets, and its poster's figures in percent: the score, and the gain from LS15."""

from derivbench.results.run import Experiment
from derivbench.results.view import View

_POSTER: dict[str, dict[str, tuple[float, float | None]]] = {
    "pv": {
        "baseline": (10.79, None), "avgadd": (11.82, 1.28), "bestadd1": (10.22, 1.19),
        "bestadd3": (14.26, 2.24), "bestadd5": (14.44, 1.97),
    },
    "kisselew": {
        "baseline": (16.08, None), "avgadd": (24.26, 3.14), "bestadd1": (33.91, 3.97),
        "bestadd3": (38.50, 4.17), "bestadd5": (38.07, 4.61),
    },
    "lazaridou": {
        "baseline": (15.36, None), "avgadd": (24.19, 2.95), "bestadd1": (27.32, 1.87),
        "bestadd3": (37.06, 1.40), "bestadd5": (38.49, 2.12),
    },
}  # fmt: skip

DATASETS = {
    "pv": "the German particle verbs of the 2016 study",
    "kisselew": "the German derivations of Kisselew et al. (2015)",
    "lazaridou": "the English derivations of Lazaridou et al. (2013)",
}


def of(view: View, experiment: Experiment) -> dict[str, tuple[str, str]]:
    """By method. A file that merely has such a name, without a language, gets none."""
    another_task = view.runs_backwards(experiment.dataset) or view.follows_vecto(experiment.dataset)
    if another_task or not experiment.language:
        return {}
    poster = _POSTER.get(experiment.edition_of or experiment.dataset, {})
    return {
        method: (f"{score:.2f}", "" if gain is None else f"{gain:+.2f}")
        for method, (score, gain) in poster.items()
    }
