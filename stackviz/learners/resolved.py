"""A stack made ready to train: estimators built, seeds set, and each learner named by its content."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from stackviz.arrays import digest
from stackviz.errors import SettingError
from stackviz.learners.catalogue import CATALOGUE
from stackviz.learners.entry import Entry, Settings, Shape
from stackviz.learners.own_code import fingerprint
from stackviz.learners.prepare import Preparation
from stackviz.learners.stack import Learner, Stack
from stackviz.task import Task

# Raise this whenever a change to learners or to training alters predictions: it retires stored fits.
REVISION = 2

LOOKALIKES = {
    "LogisticRegression": "logistic",
    "SVC": "svm",
    "KNeighborsClassifier": "knn",
    "GaussianNB": "naive_bayes",
    "LinearDiscriminantAnalysis": "lda",
    "DecisionTreeClassifier": "tree",
    "HistGradientBoostingClassifier": "boosting",
    "MLPClassifier": "mlp",
}


@dataclass(frozen=True, eq=False)
class ResolvedLearner:
    """One learner, ready to train. `identity` covers all of it that can change an answer."""

    name: str
    estimator: Any
    preparation: Preparation
    columns: tuple[str, ...] | None = None
    identity: str = ""
    learner: Learner | None = None
    method: str | None = None  # the estimator's own method to read, in place of probabilities

    @property
    def from_catalogue(self) -> bool:
        return self.learner is not None and self.learner.key is not None

    def seconds(self, shape: Shape) -> float:
        """A first guess at one fit, its preparation included."""
        entry, settings = self._priced_as
        return entry.seconds(shape, settings) + 4e-8 * shape.cells

    def memory(self, shape: Shape) -> float:
        """Bytes at the peak of one fit, the copies that preparation makes included."""
        entry, settings = self._priced_as
        return 40 * shape.cells + (entry.memory(shape, settings) if self.from_catalogue else 0)

    @property
    def _priced_as(self) -> tuple[Entry, Settings]:
        """A user's estimator counts as the catalogue learner that it resembles, or else as a forest."""
        if self.learner is not None and self.learner.key is not None:
            entry = CATALOGUE[self.learner.key]
            return entry, entry.defaults | dict(self.learner.settings)
        last = self.estimator.steps[-1][1] if isinstance(self.estimator, Pipeline) else self.estimator
        entry = CATALOGUE[LOOKALIKES.get(type(last).__name__, "forest")]
        return entry, entry.defaults


@cache
def library_versions() -> dict[str, str]:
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
    content: object
    if learner.key is None:
        estimator = clone(learner.kind).set_params(**learner.settings)
        _recode_class_weights(estimator, task.classes)
        _fill_seeds(estimator, seed)
        preparation, content = _preparation_for(estimator), fingerprint(estimator)
    else:
        entry = CATALOGUE[learner.key]
        if not entry.installed:
            raise SettingError(f"{entry.title} is not installed. Install it with: pip install {entry.package}")
        settings = entry.defaults | dict(learner.settings)
        seed = settings.pop("random_state", seed)
        estimator, preparation = entry.build(**settings), entry.preparation
        if entry.package != "sklearn" or "random_state" in estimator.get_params():
            estimator.set_params(random_state=seed)
        content = (entry.key, settings, seed, entry.version)
    identity = digest(content, learner.columns, REVISION, library_versions())
    return ResolvedLearner(learner.label, estimator, preparation, learner.columns, identity, learner)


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
