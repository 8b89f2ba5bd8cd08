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

PROMISING = ("boosting", "mlp", "extra_trees", "kernel_ridge", "svm", "forest", "lightgbm", "catboost", "knn")
SPREAD = 4  # a drawn setting lies within this factor of its default


def candidates(task: Task) -> Iterator[Learner]:
    """The promising learners, their tuned variants, the rest of the catalogue, then drawn variants without end."""
    catalogue = catalogue_for(task)
    available = installed(task)
    promising = [catalogue[key] for key in PROMISING if key in available]
    others = [catalogue[key] for key in available if key not in PROMISING]
    for entries in (promising, others):
        yield from (Learner(entry.key) for entry in entries)
        for row in zip_longest(*map(_variants, entries)):
            yield from filter(None, row)
    rng = np.random.default_rng(0)
    for entry in cycle(promising):
        yield _drawn(entry, rng)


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
