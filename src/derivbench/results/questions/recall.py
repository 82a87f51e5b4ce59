"""How near are the misses?"""

import numpy as np
import pandas as pd

from derivbench.results import figures, grids
from derivbench.results.exhibits import Answer, Question
from derivbench.results.questions import plotting
from derivbench.results.view import View, name_of

EXPLANATION = "The share of answers among the k best candidates, averaged over patterns."
KS = np.unique(np.geomspace(1, 1000, 61).round())
TICKS = [1, 5, 10, 100, 1000]


def ask(view: View) -> Question:
    question = Question("recall", "How near are the misses?", EXPLANATION)
    for experiment in view.run.experiments:
        predictions = pd.read_parquet(
            view.results.folder / "predictions.parquet",
            columns=["method", "scaling", "pattern", "rank"],
            filters=[("dataset", "==", experiment.dataset), ("space", "==", experiment.space)],
        )
        groups = predictions.groupby(["method", "scaling"])
        best = view.best(experiment)
        first, ten, hundred = map(grids.percent, recall_at(groups.get_group(best), [1, 10, 100]))
        text = (
            f"{name_of(best)} has {first}% of the answers first, {ten}% among its best 10, and "
            f"{hundred}% among its best 100."
        )
        question.answers.append(Answer(view.label(experiment), text))
        series = {
            name_of(one): figures.Series(KS, 100 * recall_at(groups.get_group(one), KS))
            for one in view.one_per_method(experiment)
        }
        title = plotting.title(view, experiment)
        figure = figures.lines(title, series, TICKS, "k", "Recall@k (%)", log_x=True)
        caption = "recall at each k, averaged over patterns."
        question.plots.append(plotting.plot("recall", view, experiment, caption, figure))
    return question


def recall_at(predictions: pd.DataFrame, ks: np.ndarray | list[int]) -> np.ndarray:
    hits = pd.DataFrame(predictions["rank"].to_numpy()[:, None] <= np.asarray(ks))
    by_pattern = hits.groupby(predictions["pattern"].to_numpy()).mean()
    return np.asarray(by_pattern.mean())
