"""Ting and Witten's Led24 trial, and the search over every subset of 12 learners."""

import numpy as np
import pandas as pd

import stackviz as sv
from benchmarks.measuring import Bench, Figure, Figures, synthetic

TRAINING, TEST, REPEATS = 200, 5000, 10


def led24(_: Bench) -> Figures:
    folds = np.append(np.arange(TRAINING) % 10, np.full(TEST, -1))
    stack, errors = sv.Stack(["tree", "naive_bayes", "knn"], meta="mlr"), []
    for seed in range(REPEATS):
        data = sv.load("led24", knobs={"rows": TRAINING + TEST, "seed": seed})
        errors.append(100 - 100 * sv.Study(data, folds=folds).run(stack).score_table(["accuracy"]).test_accuracy)
    mean = pd.concat(errors, axis=1).mean(axis=1)
    learners = ", ".join(f"{name} {mean[name]:.1f}%" for name in stack.names)
    yield Figure("Led24 test error under mlr", mean["stack"], "%", f"{learners}; published about 32%, best 26%")


def subsets(bench: Bench) -> Figures:
    learners = [
        *("logistic", "naive_bayes", "lda", "knn", "mlp", "boosting"),
        sv.Learner("knn", n_neighbors=3),
        sv.Learner("extra_trees", n_estimators=10),
        sv.Learner("forest", n_estimators=10),
        *(sv.Learner("tree", max_features="sqrt", random_state=seed) for seed in range(3)),
    ]
    study = sv.Study(synthetic(10_000))
    count = len(study.search(learners).table)  # which also runs the base fits
    (seconds,) = bench.seconds(lambda: study.search(learners))
    detail = "from stored predictions, with the nested score of the search"
    yield Figure(f"Search of {count:,} subsets, 10,000 rows", seconds, " s", detail, 2, at_most=True)
