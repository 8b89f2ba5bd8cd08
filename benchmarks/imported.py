"""Predictions from elsewhere: the time to a searched blend, and how far scores that are not nested flatter noise."""

from time import perf_counter, process_time

import numpy as np
import pandas as pd
from scipy.special import expit

import stackviz as sv
from benchmarks.measuring import Bench, Figure, Figures

N_MODELS = 100
N_ROWS = 500_000
N_NOISE_TABLES = 60
N_NOISE_ROWS = 300
NOISE_LEARNERS = {
    "classification": ["lda", "naive_bayes", "knn", "tree", sv.Learner("knn", n_neighbors=1)],
    "regression": ["linear", "knn", "tree", sv.Learner("knn", n_neighbors=1)],
}


def many_models(task: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Ten families of models. Each has an error of its family's, and one of its own."""
    rng = np.random.default_rng(0)
    signal = 1.5 * rng.standard_normal(N_ROWS)
    families = rng.standard_normal((10, N_ROWS))
    scores = {
        f"model {number}": signal + rng.uniform(0.4, 1.2) * families[number % 10] + 0.4 * rng.standard_normal(N_ROWS)
        for number in range(N_MODELS)
    }
    if task == "regression":
        return scores, signal + rng.standard_normal(N_ROWS)
    return {name: expit(own) for name, own in scores.items()}, (rng.random(N_ROWS) < expit(signal)).astype(int)


def blend(_: Bench) -> Figures:
    """From arrays to the trained combiner of the search's choice."""
    for task, metric in (("classification", "roc_auc"), ("regression", "rmse")):
        predictions, y = many_models(task)
        wall = perf_counter()
        start = process_time()
        study = sv.StoredStudy(sv.from_predictions(predictions, y, np.arange(N_ROWS) % 5, metric=metric))
        best = study.search().best
        study.fit(best)
        detail = f"processor time; {perf_counter() - wall:.1f} s on the clock; keeps {len(best.names)}"
        title = f"{N_MODELS} models on {N_ROWS:,} rows to a searched blend by {metric}"
        yield Figure(title, process_time() - start, " s", detail, 30, at_most=True)


def noise(_: Bench) -> Figures:
    """The target is independent of the columns. The nested score of the same stack shows what honest looks like."""
    for task, metric in (("classification", "roc_auc"), ("regression", "r2")):
        trials = pd.DataFrame([_noise_trial(task, metric, seed) for seed in range(N_NOISE_TABLES)]) * 100
        for meta in ("pool", "mlr", "greedy", "search"):
            imported = trials[f"imported {meta}"]
            excess = imported - trials[f"nested {meta}"]
            detail = f"± {imported.sem():.2f}; above the nested score by {excess.mean():.2f} ± {excess.sem():.2f}"
            yield Figure(f"Noise, {metric} of {meta}, not nested", imported.mean(), " points", detail)


def _noise_trial(task: str, metric: str, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    y = rng.normal(size=N_NOISE_ROWS) if task == "regression" else rng.permutation(N_NOISE_ROWS) % 2
    data = sv.load(rng.normal(size=(N_NOISE_ROWS, 5)), y, group=False, time=False)
    study = sv.Study(data, test_size=0, metric=metric, n_jobs=1)
    stack = sv.Stack(NOISE_LEARNERS[task])
    stored = sv.StoredStudy(sv.from_predictions(study.run(stack).out_of_fold(), metric=metric))
    scores = {"nested search": study.search(stack).score, "imported search": stored.search().score}
    for meta in ("pool", "mlr", "greedy"):
        scores[f"nested {meta}"] = study.run(stack.but(meta=meta)).interval().value
        scores[f"imported {meta}"] = stored.run(stored.stack(meta=meta)).interval().value
    return scores
