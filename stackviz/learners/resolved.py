"""A learner made ready to train: its estimator built, its seed set, and a name taken from its content."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from stackviz.arrays import Floats, Ints, digest
from stackviz.errors import SettingError
from stackviz.learners.catalogue import catalogue_for, entry_for
from stackviz.learners.entry import LOG_TARGET, Entry, Settings, Shape
from stackviz.learners.estimator_settings import checked_for
from stackviz.learners.own_code import fingerprint
from stackviz.learners.own_estimators import (
    begins_with_function,
    last_step,
    lookalike,
    preparation_for,
    tasks_of,
    weight_argument,
)
from stackviz.learners.prepare import Preparation
from stackviz.learners.stack import Learner, Stack
from stackviz.task import Task, TaskName

# Raise this whenever a change to learners or to training alters predictions: it retires stored fits.
REVISION = 4

# Losses that only a target above zero suits, which must therefore not be standardised.
POSITIVE_LOSSES = ("poisson", "gamma", "tweedie")


@dataclass(frozen=True, eq=False)
class ResolvedLearner:
    """One learner, ready to train.

    Args:
        name: Its name in the stack.
        estimator: The untrained estimator.
        preparation: How its columns are prepared.
        columns: The columns that it reads; None for all.
        identity: A digest of all of it that can change an answer.
        learner: The description that it was made from.
        log_target: Whether it trains on the target's logarithm.
        catalogue: The task whose catalogue it comes from; None for a user's estimator, registered or not.
    """

    name: str
    estimator: Any
    preparation: Preparation
    columns: tuple[str, ...] | None = None
    identity: str = ""
    learner: Learner | None = None
    log_target: bool = False
    catalogue: TaskName | None = None

    @property
    def from_catalogue(self) -> bool:
        """Whether it is one of stackviz's own learners."""
        return self.catalogue is not None

    @property
    def standardises_target(self) -> bool:
        """Whether it sees a numeric target standardised. Users' regressors see it as it is."""
        if not (self.learner and self.from_catalogue):
            return False
        words = [value.lower() for value in self.learner.settings.values() if isinstance(value, str)]
        return not any(loss in word for word in words for loss in POSITIVE_LOSSES)

    @property
    def takes_weights(self) -> bool:
        """Whether its estimator, or a pipeline's last step, takes `sample_weight`."""
        return bool(has_fit_parameter(last_step(self.estimator), "sample_weight"))

    def fit(self, matrix: Any, y: Any, weights: Floats | None) -> Any:
        """A trained copy of the estimator. One that takes no weights gets its rows repeated in proportion to them."""
        estimator = clone(self.estimator)
        arguments = {}
        if weights is not None and self.takes_weights:
            arguments[weight_argument(estimator)] = weights
        elif weights is not None:
            rows = _resampled(weights, y if is_classifier(estimator) else None)
            matrix = _safe_indexing(matrix, rows)
            y = y[rows]
        if self.learner and self.from_catalogue:
            entry, settings = self._entry_and_settings()
            entry.fit(entry.sized(estimator, settings, matrix, y), matrix, y, **arguments)
            return estimator
        try:
            estimator.fit(matrix, y, **arguments)
        except (KeyError, AttributeError, TypeError, ValueError) as error:
            if self.preparation != "named" or not begins_with_function(estimator):
                raise
            raise SettingError(
                f"{type(error).__name__}: {error}. Its first step was given prepared numbers. To give it the table's "
                "own columns, pass raw=True to Learner or register."
            ) from error
        return estimator

    def seconds(self, shape: Shape) -> float:
        """A first guess at one fit, its preparation included."""
        entry, settings = self._entry_and_settings()
        return entry.seconds(shape, settings) + 4e-8 * shape.n_cells

    def memory(self, shape: Shape) -> float:
        """Bytes at the peak of one fit, the copies that preparation makes included."""
        entry, settings = self._entry_and_settings()
        return 40 * shape.n_cells + (entry.memory(shape, settings) if self.from_catalogue else 0)

    def _entry_and_settings(self) -> tuple[Entry, Settings]:
        """A user's estimator counts as the catalogue learner that it resembles, or else as a forest."""
        if self.learner and self.catalogue:
            entry = catalogue_for(self.catalogue)[self.learner.kind]
            return entry, entry.defaults | dict(self.learner.settings)
        entry = lookalike(self.estimator)
        return entry, entry.defaults


@cache
def library_versions() -> dict[str, str]:
    """The versions of the libraries that every fit depends on."""
    return {name: version(name) for name in ("stackviz", "scikit-learn", "numpy", "scipy", "pandas")}


def seeded(stack: Stack, seed: int) -> Stack:
    """The stack with the next free seed written into each learner that would repeat another."""
    learners: list[Learner] = []
    seen: list[tuple[Any, ...]] = []

    def essence(learner: Learner) -> tuple[Any, ...]:
        return learner.kind, learner.columns, {"random_state": seed, **learner.settings}

    for learner in stack.learners:
        step = 0
        while learner.key and essence(learner) in seen:
            step += 1
            learner = learner.but(random_state=seed + step)
        seen.append(essence(learner))
        learners.append(learner)
    return stack.but(learners=learners)


def resolve_learner(learner: Learner, seed: int, task: Task) -> ResolvedLearner:
    """Build a learner's estimator for a task. `seed` serves if it has none of its own.

    Raises:
        SettingError: If it cannot do the task, lacks its library, or has a setting that does not suit.
    """
    if learner.settings.get("log_target") and task != "regression":
        raise SettingError(f"{learner.title} is set to train on the target's logarithm, which needs regression.")
    if learner.key is None:
        return _resolve_own(learner, seed, task)
    entry = entry_for(learner.key, task)
    settings = checked_for(entry, learner.settings)
    seed = settings.pop("random_state", seed)
    estimator = entry.make(settings)
    log_target = settings.get("log_target", False)
    if entry.is_registered:
        if "random_state" in learner.settings:
            _set_seeds(estimator, seed, overrule=True)
        return _own_resolved(learner, estimator, entry.preparation, log_target, seed, task)
    _recode_class_weights(estimator, task.classes)
    content = (entry.key, entry.defaults | settings, seed, entry.version)
    identity = digest(content, learner.columns, REVISION, library_versions())
    if entry.package != "sklearn" or "random_state" in estimator.get_params():
        estimator.set_params(random_state=seed)
    return ResolvedLearner(
        learner.label,
        estimator,
        entry.preparation,
        learner.columns,
        identity,
        learner,
        log_target=log_target,
        catalogue=task.name,
    )


def _resolve_own(learner: Learner, seed: int, task: Task) -> ResolvedLearner:
    known = learner.kind.get_params()
    settings = dict(learner.settings)
    raw = "raw" not in known and settings.pop("raw", False)
    log_target = "log_target" not in known and LOG_TARGET.checked(settings.pop("log_target", False))
    try:
        estimator = clone(learner.kind).set_params(**settings)
    except ValueError as error:
        raise SettingError(f"{learner.label!r} refuses its settings. {error}") from None
    if task.name not in tasks_of(estimator):
        given, needed = ("classifier", "regressor") if task == "regression" else ("regressor", "classifier")
        raise SettingError(f"{learner.label!r} is a {given}, and the task is {task}. Use a {needed}.")
    return _own_resolved(learner, estimator, preparation_for(estimator, raw), log_target, seed, task)


def _own_resolved(
    learner: Learner, estimator: Any, preparation: Preparation, log_target: bool, seed: int, task: Task
) -> ResolvedLearner:
    """A user's estimator, registered or not. It carries its own code, so workers need no registry."""
    _recode_class_weights(estimator, task.classes)
    _set_seeds(estimator, seed, overrule=False)
    identity = digest(fingerprint(estimator), log_target, preparation, learner.columns, REVISION, library_versions())
    return ResolvedLearner(
        learner.label, estimator, preparation, learner.columns, identity, learner, log_target=log_target
    )


def _set_seeds(estimator: Any, seed: int, overrule: bool) -> None:
    """Seed the estimator and its parts. Those that have a seed keep it, unless it is overruled."""
    names = [name for name, value in estimator.get_params().items() if overrule or value is None]
    estimator.set_params(**{name: seed for name in names if name.rpartition("__")[2] == "random_state"})


def _recode_class_weights(estimator: Any, classes: Sequence[Any]) -> None:
    """Learners are trained on class codes, while a user's `class_weight` speaks of labels."""
    codes = {label: code for code, label in enumerate(classes)}
    codes |= {str(label): code for label, code in codes.items()}  # as JSON spells them
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "class_weight" and isinstance(value, dict):
            if unknown := [label for label in value if label not in codes]:
                raise SettingError(f"class_weight names {unknown[0]!r}, which is not a class of the target.")
            estimator.set_params(**{name: {codes[label]: weight for label, weight in value.items()}})


def _resampled(weights: Floats, classes: Ints | None) -> Ints:
    """About as many rows again, each repeated in proportion to its weight, to within one. No class is lost."""
    ends = np.round(np.cumsum(weights) / weights.mean()).astype(int)
    repeats = np.diff(ends, prepend=0)
    if classes is not None:
        for lost in np.flatnonzero(np.bincount(classes, repeats) == 0):
            repeats[np.argmax(classes == lost)] = 1
    return np.repeat(np.arange(len(weights)), repeats)
