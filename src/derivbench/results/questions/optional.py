"""The questions that only a run with their target or setting can answer."""

from derivbench.results import figures, grids
from derivbench.results.exhibits import Answer, Question, Table
from derivbench.results.questions import plotting
from derivbench.results.view import View, configurations_in, name_of, rows_of

VARIED = {"folds": "the folds", "training": "the training of the vectors"}


def ask_learning(view: View) -> Question:
    explanation = "The same test pairs, with only some of each pattern's training pairs."
    question = Question("learning", "How many pairs does a method need?", explanation)
    learning, metric = view.table("learning"), view.metric
    for experiment in view.run.experiments:
        curves = rows_of(learning, experiment)
        if curves.empty:
            continue
        featured = view.featured(experiment, curves)[0]
        curve = rows_of(curves, experiment, featured).sort_values("training_pairs")
        steps = [
            f"{metric.show(score)} with {pairs:,.0f}"
            for score, pairs in zip(curve[metric.name], curve["mean_training_pairs"], strict=True)
        ]
        text = f"{name_of(featured)} scores {', '.join(steps)} training pairs a pattern on average."
        question.answers.append(Answer(view.label(experiment), text))
        series = {}
        for configuration in view.one_per_method(experiment):
            rows = rows_of(curves, experiment, configuration).sort_values("training_pairs")
            if len(rows):
                scores = plotting.in_units(view, rows[metric.name])
                series[name_of(configuration)] = figures.Series(rows["mean_training_pairs"], scores)
        most = curve["mean_training_pairs"].max()
        ticks = [size for size in (1, 3, 10, 30, 100, 300, 1000, 10_000) if size <= most]
        figure = figures.lines(
            plotting.title(view, experiment),
            series,
            ticks,
            "Training pairs a pattern, on average",
            plotting.axis_label(view),
            log_x=True,
            log_y=metric.lower_is_better,
        )
        caption = "scores against the number of training pairs."
        question.plots.append(plotting.plot("learning", view, experiment, caption, figure))
    rows = [
        [
            view.run.label(row["dataset"], row["space"]),
            name_of((row["method"], row["scaling"])),
            f"{row['training_pairs']:,}",
            f"{row['mean_training_pairs']:,.1f}",
            metric.show(row[metric.name]),
            view.interval(row, metric.name) or "–",
        ]
        for row in learning.to_dict("records")
    ]
    header = ["Dataset", "Configuration", "Training pairs, at most", "On average"]
    header += [metric.label, "95% interval"]
    notes = [f"{metric.description}.", *view.spelling_notes]
    question.tables.append(Table("curves", "Scores by training pairs", header, rows, 2, notes))
    return question


def ask_repeats(view: View) -> Question:
    explanation = "The run was repeated with other seeds. A smaller difference may be luck."
    question = Question("repeats", "Is it the luck of one split or one training?", explanation)
    spread, show = view.table("spread"), view.metric.show
    for experiment in view.run.experiments:
        spreads = rows_of(spread, experiment)
        if spreads.empty:
            continue
        featured = view.featured(experiment, spreads)[0]
        sentences = [
            f"Over {row.runs} seeds of {VARIED[row.varied]}, {name_of(featured)} scores between "
            f"{show(row.min)} and {show(row.max)} (standard deviation {show(row.sd)})."
            for row in rows_of(spreads, experiment, featured).itertuples()
        ]
        question.answers.append(Answer(view.label(experiment), " ".join(sentences)))
        configurations, series = configurations_in(spreads), {}
        for varied, rows in spreads.groupby("varied"):
            places = [configurations.index(one) for one in configurations_in(rows)]
            values = (plotting.in_units(view, rows[name]) for name in ("mean", "min", "max"))
            series[f"seeds of the {varied}"] = figures.Series(places, *values)
        title, label = plotting.title(view, experiment), plotting.axis_label(view)
        names = [name_of(configuration) for configuration in configurations]
        figure = figures.dots(title, names, series, label, log=view.metric.lower_is_better)
        caption = "the mean and the range of the scores over seeds."
        question.plots.append(plotting.plot("repeats", view, experiment, caption, figure))
    rows = [
        [
            view.run.label(row.dataset, row.space),
            name_of((row.method, row.scaling)),
            row.varied,
            str(row.runs),
            *map(show, (row.mean, row.sd, row.min, row.max)),
        ]
        for row in spread.itertuples()
    ]
    header = ["Dataset", "Configuration", "Varied", "Runs", "Mean", "SD", "Least", "Most"]
    notes = [f"{view.metric.description}.", *view.spelling_notes]
    table = Table("spread", "The spread over seeds", header, rows, 3, notes, in_paper=True)
    question.tables.append(table)
    return question


def ask_sweep(view: View) -> Question:
    explanation = (
        "The sweep sets BestAdd's k against the scaling's k. Its best cell is picked on the test "
        "folds, so that is no fair score."
    )
    question = Question("sweep", "Does the choice of k matter?", explanation)
    metric, rows = view.metric, []
    for experiment in view.run.experiments:
        sweep = rows_of(view.table("sweep"), experiment)
        if sweep.empty:
            continue
        ordered = view.best_first(sweep, metric.name)
        best, worst = (
            f"{metric.show(row[metric.name])} ({name_of((row['method'], row['scaling']))})"
            for row in (ordered.iloc[0], ordered.iloc[-1])
        )
        question.answers.append(Answer(view.label(experiment), f"From {worst} to {best}."))
        grid = sweep.pivot(index="method", columns="scaling", values=metric.name)
        grid = grid.loc[sweep["method"].unique(), sweep["scaling"].unique()]
        title, label = plotting.title(view, experiment), plotting.axis_label(view)
        figure = figures.heat(title, plotting.in_units(view, grid), label, metric.lower_is_better)
        caption = "BestAdd's k against the scaling's k."
        question.plots.append(plotting.plot("sweep", view, experiment, caption, figure))
        rows += [
            [view.label(experiment), row["method"], row["scaling"], metric.show(row[metric.name])]
            for row in sweep.to_dict("records")
        ]
    header = ["Dataset", "Method", "Scaling", metric.label]
    notes = [f"{metric.description}.", *view.spelling_notes]
    question.tables.append(Table("sweep-scores", "Sweep", header, rows, 3, notes))
    return question


def ask_spelling(view: View) -> Question:
    explanation = (
        "These models see the base's letters, which nearly give the answer away. Do not compare "
        "them with the vector methods above."
    )
    question = Question("spelling", "How far does spelling alone get?", explanation)
    spelling = view.table("spelling")
    for experiment in view.run.experiments:
        if len(models := rows_of(spelling, experiment)):
            best = models.loc[models["recall@1"].idxmax()]
            text = f"{best['method']} puts {grids.percent(best['recall@1'])}% of the answers first."
            question.answers.append(Answer(view.label(experiment), text))
    table = Table.of_grid("spelling-models", "Spelling models", grids.spelling(spelling, view.run))
    table.in_paper = True
    question.tables.append(table)
    return question
