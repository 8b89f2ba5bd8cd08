"""The lesson on leaks: three ways to score a stack, on the real target and on one with nothing to learn."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.analysis.scorer import Interval
from stackviz.data import Dataset
from stackviz.engine.meta import inner_table
from stackviz.engine.meta_learners import POOL, train_by_fold
from stackviz.learners.stack import STACK, Learner
from stackviz.study.lessons.setup import Conclusion, Setup

# Learners that do not overfit hide the leak, so one that remembers every training row joins the stack.
MEMORISER = Learner("knn", "knn_one_neighbour", n_neighbors=1)


def leak(setup: Setup) -> Conclusion:
    """The in-sample, shortcut and nested scores."""
    study = setup.study
    others = [learner for learner in setup.stack.learners if learner.label != MEMORISER.label]
    stack = setup.stack.but(learners=[*others, MEMORISER])
    studies = [study, study.but(_shuffled(study.data, study.design.seed))]
    found = setup.run({"real": stack, "shuffled": stack}, studies)

    labels = "labels" if study.data.classes else "values"
    intervals = {}
    for target, result in found.results.items():
        intervals[f"{target} {labels}, in-sample"] = in_sample(result)
        intervals[f"{target} {labels}, shortcut"] = shortcut(result)
        intervals[f"{target} {labels}, nested"] = result.scorer().interval(result.outputs(STACK))
    table = pd.DataFrame(list(intervals.values()), index=list(intervals), columns=["score", "low", "high"])

    metric = found.metric
    baseline = found.results["shuffled"].baseline()

    def score(name: str) -> str:
        return metric.show(intervals[name].value)

    def judged(way: str) -> str:
        _, low, high = intervals[f"shuffled {labels}, {way}"]
        is_leak = min(metric.sign * low, metric.sign * high) > metric.sign * baseline
        return f"{score(f'shuffled {labels}, {way}')}, {'a clear leak' if is_leak else 'no leak that shows here'}"

    sentence = (
        f"Shuffled {labels} hold nothing to learn, so an honest {metric.name} is near that of a constant guess, "
        f"{metric.show(baseline)}. The stack was given one more learner, which remembers its training rows. "
        f"Trained and scored in-sample, it scores {judged('in-sample')}. "
        f"By the shortcut, which cross-validates the meta learner alone, it scores {judged('shortcut')}. "
        f"Nested, it scores {score(f'shuffled {labels}, nested')}. On the real {labels} the three scores are "
        f"{score(f'real {labels}, in-sample')}, {score(f'real {labels}, shortcut')} "
        f"and {score(f'real {labels}, nested')}. "
        "Only the nested score comes from rows that no part of the stack saw."
    )
    return Conclusion(sentence, table, {f"real {labels}, nested": found.results["real"]})


def in_sample(result: Result) -> Interval:
    """The score with no folds at all: the learners predict their own training rows, and `pool` trains on that."""
    scorer = result.scorer("train")
    predictions = [result.outputs(name, "train") for name in result.learners]
    return scorer.interval(POOL.train(result.table, scorer.rows, predictions).predict(predictions))


def shortcut(result: Result) -> Interval:
    """The score of the meta learner cross-validated on the one out-of-fold table."""
    plan = result.plan
    rows = plan.final.inner_rows
    predictions = inner_table(plan, result.base_fits, plan.final, result.stack.features)
    folds = plan.fold_ids[rows]
    if len(np.unique(folds)) == 1:  # blending has one holdout
        folds = np.arange(len(rows)) % 2
    _, held_out = train_by_fold(result.meta, result.table, rows, predictions, folds)
    order = np.argsort(folds, kind="stable")
    return result.scorer_of(rows[order], folds[order]).interval(held_out[order])


def _shuffled(data: Dataset, seed: int) -> Dataset:
    order = np.random.default_rng(seed).permutation(len(data))
    return replace(data, frame=data.frame.assign(**{data.target: data.frame[data.target].array.take(order)}))
