"""A whole experiment and changes to it, against scikit-learn with the very same estimators."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import joblib
import psutil
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import stackviz as sv
from benchmarks.measuring import Bench, Figure, Figures, synthetic, timed

ESTIMATORS = [
    ("logistic", make_pipeline(StandardScaler(), LogisticRegression())),
    ("knn", make_pipeline(StandardScaler(), KNeighborsClassifier())),
    ("forest", RandomForestClassifier(random_state=0)),
    ("boosting", HistGradientBoostingClassifier(random_state=0)),
]
STACK = sv.Stack(ESTIMATORS, meta=LogisticRegression())
CHANGES = {
    "meta learner": STACK.but(meta="pool"),
    "features": STACK.but(features="labels"),
    "subset": STACK.only(["logistic", "forest", "boosting"]),
}


def experiment(bench: Bench) -> Figures:
    for data in (sv.load("breast_cancer"), synthetic(10_000)):
        studies: list[sv.Study] = []
        peer = partial(with_scikit_learn, data, (sv.Study(data).fold_ids == -1).to_numpy())
        ours, theirs = bench.seconds(partial(with_stackviz, data, studies.append), peer)
        detail = f"{ours:.2f} s against {theirs:.2f} s"
        yield Figure(f"Whole experiment, {len(data):,} rows: times faster", theirs / ours, "×", detail, 2, 3)
    for name, stack in CHANGES.items():
        again = median(timed(lambda study=study, stack=stack: study.run(stack).scores)[0] for study in studies)
        detail = f"{1000 * again:.0f} ms, to every metric, against {theirs:.1f} s"
        yield Figure(f"Another {name}, {len(data):,} rows: times faster", theirs / again, "×", detail, 100, 500)


def with_stackviz(data: sv.Dataset, keep: Callable[[sv.Study], None]) -> Any:
    keep(study := sv.Study(data))
    return study.run(STACK).scores


def with_scikit_learn(data: sv.Dataset, test: Any) -> Any:
    X, y = data.features.to_numpy(), data.y
    stack = partial(StackingClassifier, ESTIMATORS, LogisticRegression())
    cross_validate(stack(cv=4), X[~test], y[~test], cv=5, n_jobs=-1)
    return stack(cv=5, n_jobs=-1).fit(X[~test], y[~test]).predict(X[test])


def busy(bench: Bench) -> Figures:
    """The workers' processor time as a share of what all cores could have given."""
    cores, shares = joblib.cpu_count(), []
    data = synthetic(3000 * cores)
    for _ in range(bench.repeats):
        study, before = sv.Study(data), _workers_seconds()
        seconds, _ = timed(partial(study.run, STACK))
        shares.append(100 * (_workers_seconds() - before) / (cores * seconds))
    yield Figure("Workers busy", median(shares), "%", f"{cores} cores, a run of {seconds:.1f} s", 90, 97)


def _workers_seconds() -> float:
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
