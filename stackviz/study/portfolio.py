"""The learners that `find` tries, in order.

The order is fixed beforehand: one learned from the user's rows would leak into the search's score.
"""

from collections.abc import Iterator
from itertools import cycle, zip_longest
from typing import Any

import numpy as np

from stackviz.learners.catalogue import catalogue_for, installed
from stackviz.learners.entry import Entry
from stackviz.learners.stack import Learner
from stackviz.settings import Setting
from stackviz.task import Task

# For each task, the learners that add most to the default stack for their time. benchmarks/portfolio.py finds them.
PORTFOLIOS: dict[str, tuple[str, ...]] = {
    "classification": (
        "tree",
        "extra_trees_all_columns",
        "knn",
        "lda_strong_shrinkage",
        "kernel_ridge_plain_distances",
        "extra_trees",
        "knn_many_neighbours",
        "knn_few_neighbours",
        "kernel_ridge_exponential",
        "boosting_shallow_trees",
        "mlp_two_layers",
        "bagging",
    ),
    "regression": (
        "svm",
        "boosting_deep_trees",
        "kernel_ridge_exponential",
        "lasso",
        "knn_many_neighbours",
        "extra_trees",
        "mlp_two_layers",
        "kernel_ridge",
        "linear",
        "tree",
        "adaboost",
        "forest",
    ),
}
DRAWN_FAMILIES = ("boosting", "mlp", "extra_trees", "svm", "lightgbm", "catboost")
SPREAD = 4  # a drawn setting lies within this factor of its default


def candidates(task: Task) -> Iterator[Learner]:
    """The task's portfolio, the rest of the catalogue with its variants, then drawn variants without end."""
    named = {learner.label: learner for learner in named_candidates(task)}
    yield from (named.pop(name) for name in PORTFOLIOS[task.name])
    yield from named.values()
    rng = np.random.default_rng(0)
    for key in cycle([key for key in DRAWN_FAMILIES if key in installed(task)]):
        yield _drawn(catalogue_for(task)[key], rng)


def named_candidates(task: Task) -> list[Learner]:
    """Every learner that can run here, then each one's first variant, each one's second, and so on."""
    entries = [catalogue_for(task)[key] for key in installed(task)]
    variants = [learner for row in zip_longest(*map(_variants, entries)) for learner in row if learner]
    return [*(Learner(entry.key) for entry in entries), *variants]


def _variants(entry: Entry) -> list[Learner]:
    return [_named(entry, words, settings) for words, settings in entry.variants.items()]


def _drawn(entry: Entry, rng: np.random.Generator) -> Learner:
    """A variant with two of its numeric settings drawn near their defaults."""
    numeric = [setting for setting in entry.settings if setting.default and not setting.choices]
    chosen = [numeric[place] for place in sorted(rng.permutation(len(numeric))[:2])]
    settings = {setting.name: _near_default(setting, rng) for setting in chosen}
    return _named(entry, ", ".join(f"{name} {value}" for name, value in settings.items()), settings)


def _near_default(setting: Setting, rng: np.random.Generator) -> float:
    value = np.clip(setting.default * SPREAD ** rng.uniform(-1, 1), setting.low, setting.high)
    return round(value) if isinstance(setting.low, int) else float(f"{value:.2g}")


def _named(entry: Entry, words: str, settings: Any) -> Learner:
    """A learner whose name says what it is, which `Learner.title` shows in brackets."""
    return Learner(entry.key, f"{entry.key}_{words.replace(' ', '_')}", **settings)
