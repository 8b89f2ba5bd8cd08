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
    "threshold": lambda result: len(result.classes) == 2 and result.threshold(sv.Threshold(miss=5)),
}

JOBS: dict[str, Callable[[sv.Study], object]] = {
    "another meta learner": lambda study: study.run(study.default_stack.but(meta="logistic")),
    "search": lambda study: study.search(),
    "importance": lambda study: study.importance(),
    "regions": lambda study: study.regions("x1", "x2"),
    "train and predict": lambda study: study.fit().predict(study.data.features),
}


def tour(_: Bench) -> Figures:
    for shape, size in SHAPES.items():
        yield from _visit(f"{shape} ({size[0]:,} × {size[1]:,}, {size[2]} classes)", synthetic(*size))


def _visit(name: str, data: sv.Dataset) -> Figures:
    planning, study = timed(lambda: sv.Study(data))
    seconds, result = timed(study.run)
    yield Figure(f"Default stack, {name}", seconds, " s", f"{result.stack}; splits {planning:.2f} s")
    views = {view: timed(lambda show=show: show(result))[0] for view, show in VIEWS.items()}
    yield Figure(f"Slowest view, {name}", max(views.values()), " s", _listed(views), 1, at_most=True)
    jobs = {job: timed(lambda work=work: work(study))[0] for job, work in JOBS.items()}
    yield Figure(f"Slowest job, {name}", max(jobs.values()), " s", _listed(jobs))


def _listed(times: dict[str, float]) -> str:
    return ", ".join(f"{name} {times[name]:.2f}" for name in sorted(times, key=times.__getitem__, reverse=True))
