"""A learner made ready to train: its estimator built, its seed set, and a name taken from its content."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from stackviz.arrays import Floats, Ints, digest
from stackviz.errors import SettingError
from stackviz.learners.catalogue import CATALOGUE, catalogue_for, entry_for
from stackviz.learners.entry import LOG_TARGET, Entry, Settings, Shape
from stackviz.learners.own_code import fingerprint
from stackviz.learners.prepare import Preparation
from stackviz.learners.stack import Learner, Stack
from stackviz.task import Task, TaskName

# Raise this whenever a change to learners or to training alters predictions: it retires stored fits.
REVISION = 3

# The catalogue learner whose cost model serves a user's estimator, by a part of its class's name.
LOOKALIKES = {
    "Logistic": "logistic",
    "Ridge": "linear",
    "Lasso": "lasso",
    "LinearRegression": "linear",
    "SV": "svm",
    "KNeighbors": "knn",
    "NB": "naive_bayes",
    "Discriminant": "lda",
    "DecisionTree": "tree",
    "HistGradientBoosting": "boosting",
    "MLP": "mlp",
}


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
        method: The estimator's own method to read, in place of probabilities.
        log_target: Whether it trains on the target's logarithm.
        catalogue: The task whose catalogue it comes from; None for a user's estimator, registered or not.
    """

    name: str
    estimator: Any
    preparation: Preparation
    columns: tuple[str, ...] | None = None
    identity: str = ""
    learner: Learner | None = None
    method: str | None = None
    log_target: bool = False
    catalogue: TaskName | None = None

    @property
    def from_catalogue(self) -> bool:
        """Whether it is one of stackviz's own learners."""
        return self.catalogue is not None

    @property
    def takes_weights(self) -> bool:
        """Whether its estimator, or a pipeline's last step, takes `sample_weight`."""
        return bool(has_fit_parameter(_last_step(self.estimator), "sample_weight"))

    def fit(self, matrix: Any, y: Any, weights: Floats | None) -> Any:
        """A trained copy of the estimator. One that takes no weights gets its rows repeated in proportion to them."""
        estimator = clone(self.estimator)
        arguments = {}
        if weights is not None and self.method:  # as in scikit-learn's stacks, which let the estimator refuse
            arguments["sample_weight"] = weights
        elif weights is not None and self.takes_weights:
            arguments[_weight_argument(estimator)] = weights
        elif weights is not None:
            rows = _resampled(weights, y if is_classifier(estimator) else None)
            matrix = _safe_indexing(matrix, rows)
            y = y[rows]
        if not (self.learner and self.from_catalogue):
            estimator.fit(matrix, y, **arguments)
            return estimator
        entry, _ = self._entry_and_settings()
        pinned = self.learner.settings.keys() - entry.defaults.keys()
        if sized := {name: value for name, value in entry.size(estimator, matrix, y).items() if name not in pinned}:
            estimator.set_params(**sized)
        entry.fit(estimator, matrix, y, **arguments)
        return estimator

    def seconds(self, shape: Shape) -> float:
        """A first guess at one fit, its preparation included."""
        entry, settings = self._entry_and_settings()
        return entry.seconds(shape, settings) + 4e-8 * shape.cells

    def memory(self, shape: Shape) -> float:
        """Bytes at the peak of one fit, the copies that preparation makes included."""
        entry, settings = self._entry_and_settings()
        return 40 * shape.cells + (entry.memory(shape, settings) if self.from_catalogue else 0)

    def _entry_and_settings(self) -> tuple[Entry, Settings]:
        """A user's estimator counts as the catalogue learner that it resembles, or else as a forest."""
        if self.learner and self.catalogue:
            entry = catalogue_for(self.catalogue)[self.learner.kind]
            return entry, entry.defaults | dict(self.learner.settings)
        class_name = type(_last_step(self.estimator)).__name__
        entry = CATALOGUE[next((key for part, key in LOOKALIKES.items() if part in class_name), "forest")]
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
    settings = entry.defaults | entry.checked(learner.settings)
    seed = settings.pop("random_state", seed)
    identity = digest((entry.key, settings, seed, entry.version), learner.columns, REVISION, library_versions())
    log_target = settings.pop("log_target", False)
    estimator = entry.build(**settings)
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
    settings = dict(learner.settings)
    log_target = LOG_TARGET.checked(settings.pop("log_target", False))
    estimator = clone(learner.kind).set_params(**settings)
    _check_task(learner, estimator, task)
    _recode_class_weights(estimator, task.classes)
    _fill_seeds(estimator, seed)
    preparation = _preparation_for(estimator)
    identity = digest(fingerprint(estimator), log_target, preparation, learner.columns, REVISION, library_versions())
    return ResolvedLearner(
        learner.label, estimator, preparation, learner.columns, identity, learner, log_target=log_target
    )


def _check_task(learner: Learner, estimator: Any, task: Task) -> None:
    if not hasattr(estimator, "__sklearn_tags__"):  # it does not say what it is
        return
    if task == "regression" and is_classifier(estimator):
        raise SettingError(f"{learner.label!r} is a classifier, and the task is regression. Use a regressor.")
    if task == "classification" and is_regressor(estimator):
        raise SettingError(f"{learner.label!r} is a regressor, and the task is classification. Use a classifier.")


def _fill_seeds(estimator: Any, seed: int) -> None:
    unset = [name for name, value in estimator.get_params().items() if value is None]
    estimator.set_params(**{name: seed for name in unset if name.rpartition("__")[2] == "random_state"})


def _recode_class_weights(estimator: Any, classes: Sequence[Any]) -> None:
    """Learners are trained on class codes, while a user's `class_weight` speaks of labels."""
    codes = {label: code for code, label in enumerate(classes)}
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "class_weight" and isinstance(value, dict):
            if unknown := [label for label in value if label not in codes]:
                raise SettingError(f"class_weight names {unknown[0]!r}, which is not a class of the target.")
            estimator.set_params(**{name: {codes[label]: weight for label, weight in value.items()}})


def _preparation_for(estimator: Any) -> Preparation:
    """A pipeline that begins by choosing columns brings its own preparation."""
    return "none" if isinstance(estimator, Pipeline) and isinstance(estimator[0], ColumnTransformer) else "named"


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator.steps[-1][1]) if isinstance(estimator, Pipeline) else estimator


def _weight_argument(estimator: Any) -> str:
    """The name under which `fit` takes row weights."""
    if not isinstance(estimator, Pipeline):
        return "sample_weight"
    name, step = estimator.steps[-1]
    return f"{name}__{_weight_argument(step)}"


def _resampled(weights: Floats, classes: Ints | None) -> Ints:
    """About as many rows again, each repeated in proportion to its weight, to within one. No class is lost."""
    ends = np.round(np.cumsum(weights) / weights.mean()).astype(int)
    repeats = np.diff(ends, prepend=0)
    if classes is not None:
        for lost in np.flatnonzero(np.bincount(classes, repeats) == 0):
            repeats[np.argmax(classes == lost)] = 1
    return np.repeat(np.arange(len(weights)), repeats)
