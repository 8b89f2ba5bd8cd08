"""Every feature once, on tables of four shapes, to show where the time goes."""

from collections.abc import Callable

import stackviz as sv
from benchmarks.measuring import Bench, Figure, Figures, synthetic, timed

# Rows, columns, classes.
SHAPES = {"small": (500, 20, 2), "long": (100_000, 20, 2), "wide": (500, 5000, 2), "many-class": (2600, 20, 26)}

# These read stored predictions, and a page waits for them.
VIEWS: dict[str, Callable[[sv.Result], object]] = {
    "scores": lambda result: result.scores,
    "verdict": lambda result: result.verdict,
    "verdict by log loss": lambda result: result.judged_by("log_loss").verdict,
    "differences": lambda result: result.differences(),
    "confusion": lambda result: [result.confusion(name) for name in result.names],
    "diversity": lambda result: (result.error_correlation(), result.diversity("residual"), result.pair_gains()),
    "next step": lambda result: result.next_step,
    "mistakes": lambda result: (result.mistake_map(), result.changed_rows(), result.suspect_rows()),
    "curves": lambda result: (result.curve("roc"), result.curve("calibration")),
    "segments": lambda result: (result.segments("x1"), result.weak_segments()),
    "diagram": sv.plot.stack,
    "threshold": lambda result: len(result.classes) == 2 and result.threshold(sv.Threshold(miss=5)),
}

JOBS: dict[str, Callable[[sv.Study], object]] = {
    "another meta learner": lambda study: study.run(study.default_stack.but(meta="logistic")),
    "search": lambda study: study.search(),
    "importance": lambda study: study.importance(),
    "regions": lambda study: study.regions("x1", "x2"),
    "train and predict": lambda study: study.fit().predict(study.data.features),
    "one row's reasons": lambda study: study.fit().reasons(study.data.features.head(1)),
}


def tour(_: Bench) -> Figures:
    for shape, size in SHAPES.items():
        yield from _visit(f"{shape} ({size[0]:,} × {size[1]:,}, {size[2]} classes)", synthetic(*size))


def views(_: Bench) -> Figures:
    """Every view where many rows, classes and learners come together. The learners are the quickest there are."""
    data = synthetic(100_000, 20, 26)
    columns = list(data.features)
    learners = [sv.Learner("lda", columns=columns[first : first + 9]) for first in range(12)]
    result = sv.Study(data).run(sv.Stack(learners))
    seconds = _view_seconds(result)
    seconds["differences by ROC AUC"] = timed(lambda: result.judged_by("roc_auc").differences())[0]
    name = "Slowest view, 100,000 rows, 26 classes, 12 learners"
    yield Figure(name, max(seconds.values()), " s", _listed(seconds), 1.5, 0.5, at_most=True)


def _view_seconds(result: sv.Result) -> dict[str, float]:
    return {view: timed(lambda show=show: show(result))[0] for view, show in VIEWS.items()}


def _visit(name: str, data: sv.Dataset) -> Figures:
    planning, study = timed(lambda: sv.Study(data))
    seconds, result = timed(study.run)
    yield Figure(f"Default stack, {name}", seconds, " s", f"{result.stack}; splits {planning:.2f} s")
    shown = _view_seconds(result)
    yield Figure(f"Slowest view, {name}", max(shown.values()), " s", _listed(shown), 1, at_most=True)
    jobs = {job: timed(lambda work=work: work(study))[0] for job, work in JOBS.items()}
    yield Figure(f"Slowest job, {name}", max(jobs.values()), " s", _listed(jobs))


def _listed(times: dict[str, float]) -> str:
    return ", ".join(f"{name} {times[name]:.2f}" for name in sorted(times, key=times.__getitem__, reverse=True))
