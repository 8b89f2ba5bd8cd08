"""How far `Study.estimate` is from the time that a costly run then takes."""

from functools import partial

import stackviz as sv
from benchmarks.measuring import Bench, Figure, Figures, synthetic, timed

# Learner, rows, columns, classes.
CASES = (
    ("svm", 12_000, 20, 2),
    ("knn", 40_000, 20, 2),
    ("forest", 6000, 20, 2),
    ("extra_trees", 1500, 2000, 2),
    ("adaboost", 4000, 20, 3),
    ("boosting", 3000, 20, 10),
    ("mlp", 20_000, 50, 5),
)


def estimates(_: Bench) -> Figures:
    for key, rows, columns, classes in CASES:
        study, stack = sv.Study(synthetic(rows, columns, classes)), sv.Stack([key], meta="mean")
        expected = study.estimate(stack)
        seconds, _ = timed(partial(study.run, stack))
        name = f"Estimate off by, {key} on {rows:,} × {columns:,}, {classes} classes"
        detail = f"{expected:.1f} s expected, {seconds:.1f} s taken"
        yield Figure(name, max(expected / seconds, seconds / expected), "×", detail, 2, at_most=True)
