"""scikit-learn's stacking estimator, trained by this engine."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn import ensemble, get_config
from sklearn.base import OneToOneFeatureMixin, is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils import Bunch, indexable
from sklearn.utils.metadata_routing import MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from stackviz.arrays import Floats, Ints
from stackviz.engine import estimator_inputs as inputs
from stackviz.engine.assemble import TrainedStack, train_learners
from stackviz.engine.meta_learners import CombinerMeta, ResolvedStack, TrainedLearnerMeta, side_by_side
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.table import Table, joined
from stackviz.engine.train import train
from stackviz.engine.trained import Model, TrainedClassifier
from stackviz.errors import DataError, LearnerError, SettingError
from stackviz.learners.resolved import ResolvedLearner
from stackviz.learners.stack import Features, Final
from stackviz.task import Classification

METHODS = ("predict_proba", "decision_function", "predict")

Method = TypeVar("Method")
Splits = list[tuple[Ints, Ints]]
Weights = dict[str, Floats | None]  # for each learner


def _final_has(method: str) -> Callable[[Method], Method]:
    return cast(Callable[[Method], Method], available_if(lambda stack: hasattr(stack._final_estimator(), method)))


class StackingClassifier(ensemble.StackingClassifier):
    """A drop-in for `sklearn.ensemble.StackingClassifier`, for one target column.

    Beyond that one, `fit` takes `groups`, `cv` may be time-ordered, and `passthrough` works on a DataFrame
    with strings, dates and gaps.

    Args:
        features: "labels" shows the final estimator each learner's predicted class, one-hot.
        final: "average" predicts new rows by the mean of the fold models, with no refit. Each entry of
            `estimators_` is then a list of them.

    Attributes:
        out_of_fold_: The learners' columns that the final estimator was trained on, a row for each held-out
            row, on the index of X.
    """

    def __init__(
        self,
        estimators: Sequence[tuple[str, Any]],
        final_estimator: Any = None,
        *,
        cv: Any = None,
        stack_method: str = "auto",
        n_jobs: int | None = None,
        passthrough: bool = False,
        verbose: int = 0,
        features: Features = "probabilities",
        final: Final = "refit",
    ) -> None:
        self.estimators, self.final_estimator, self.cv = estimators, final_estimator, cv
        self.stack_method, self.n_jobs, self.passthrough, self.verbose = stack_method, n_jobs, passthrough, verbose
        self.features, self.final = features, final

    def fit(self, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None, **params: Any) -> Self:
        """With `groups`, a `cv` that is a number keeps every group on one side of each split."""
        resolved = self._resolved_stack()
        X, y = indexable(X, inputs.one_target(y))
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise DataError(f"A classifier needs at least 2 classes; got {len(classes)} class.")
        task = self._task = Classification(tuple(range(len(classes))))
        table = Table(X, codes, task, weights=inputs.row_weights(sample_weight, y))
        if self._is_prefit():
            models, rows, predictions = inputs.already_trained(resolved, table, classes)
        else:
            weights, split = self._routed(table, sample_weight=sample_weight, groups=groups, **params)
            models, rows, predictions = self._cross_fitted(resolved, table, weights, self._splits(table, split))

        mixed = self.passthrough and inputs.needs_preparing(X, self._final_estimator())
        # With a method named, an estimator sees the table's own class codes and gets no temperature fitted.
        final = ResolvedLearner(
            "final_estimator", self._final_estimator(), "named" if mixed else "none", method="predict"
        )
        final = final if self.passthrough else replace(final, columns=())
        columns = side_by_side(predictions, task)
        self._categories = inputs.categories(X) if mixed else {}
        self._meta = train(final, replace(table, X=X.astype(self._categories)) if mixed else table, rows, columns)
        self._trained = TrainedStack(models, TrainedLearnerMeta(self._meta, task), resolved.features)
        self.classes_, self.final_estimator_ = classes, self._meta.estimator
        self._describe(X, [side_by_side([one], task).shape[1] for one in predictions])
        index = X.index[rows] if isinstance(X, pd.DataFrame) else rows
        self.out_of_fold_ = pd.DataFrame(columns, index, self._level_one_names)
        return self

    def transform(self, X: Any) -> Any:
        """What the final estimator is shown of these rows."""
        return self._shown(X)

    @_final_has("predict")
    def predict(self, X: Any, **params: Any) -> Any:
        shown = self._shown(X)
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "predict", **params).final_estimator_["predict"]
        return self.classes_[np.ravel(self.final_estimator_.predict(shown, **params)).astype(int)]

    @_final_has("predict_proba")
    def predict_proba(self, X: Any) -> Floats:
        shown = self._shown(X)
        return TrainedClassifier(self.final_estimator_, self.final_estimator_.classes_, len(self.classes_)).predict(
            shown
        )

    @_final_has("decision_function")
    def decision_function(self, X: Any) -> Any:
        shown = self._shown(X)
        return self.final_estimator_.decision_function(shown)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        passed: list[str] = []
        if self.passthrough or input_features is not None:
            names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # which checks them
            passed = (self._prepared_names or list(names)) if self.passthrough else []
        return np.array([*self._level_one_names, *passed], dtype=object)

    def get_metadata_routing(self) -> Any:
        """As scikit-learn's, and `groups` go to the splitter."""
        mapping = MethodMapping().add(caller="fit", callee="split")
        return super().get_metadata_routing().add(splitter=self._splitter(grouped=True), method_mapping=mapping)

    @property
    def n_features_in_(self) -> int:
        shape: tuple[int, ...] = getattr(self, "_row_shape", ())
        if len(shape) != 1:
            raise AttributeError(f"{type(self).__name__} object has no attribute n_features_in_")
        return shape[0]

    def _final_estimator(self) -> Any:
        return LogisticRegression() if self.final_estimator is None else self.final_estimator

    def _is_prefit(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "prefit"

    def _resolved_stack(self) -> ResolvedStack:
        self._validate_params()
        self._validate_estimators()
        if not is_classifier(self._final_estimator()):
            raise SettingError(f"final_estimator should be a classifier; got {self.final_estimator!r}.")
        if self.features not in ("probabilities", "labels"):
            raise SettingError(f"features must be 'probabilities' or 'labels'; got {self.features!r}.")
        if self.final not in ("refit", "average") or (self.final == "average" and self._is_prefit()):
            raise SettingError(f"final must be 'refit' or, unless cv is 'prefit', 'average'; got {self.final!r}.")
        # Class codes have no average, so they are averaged one-hot.
        labels = self.features == "labels" or (self.final, self.stack_method) == ("average", "predict")
        members = []
        for name, estimator in self.estimators:
            if estimator != "drop":
                method = self._method(name, estimator)
                raw = not labels and (method == "decision_function" or (method, self.final) == ("predict", "refit"))
                members.append(ResolvedLearner(name, estimator, "none", method=method if raw else None))
        return ResolvedStack(tuple(members), CombinerMeta("mean"), "labels" if labels else "probabilities", self.final)

    def _method(self, name: str, estimator: Any) -> str:
        for method in METHODS if self.stack_method == "auto" else (self.stack_method,):
            if hasattr(estimator, method):
                return method
        raise SettingError(f"Underlying estimator {name} does not implement the method {self.stack_method}.")

    def _routed(self, table: Table, **params: Any) -> tuple[Weights, dict[str, Any]]:
        """The weights for each learner, and the arguments for the splitter."""
        params = {name: value for name, value in params.items() if value is not None}
        names = [name for name, estimator in self.estimators if estimator != "drop"]
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            asked, split = {name: routed[name]["fit"] for name in names}, dict(routed.splitter["split"])
        else:
            split = {"groups": params.pop("groups")} if "groups" in params else {}
            asked = dict.fromkeys(names, params)
        if others := sorted({key for own in asked.values() for key in own} - {"sample_weight"}):
            raise SettingError(f"Only sample_weight and groups can be passed on in fit; got {', '.join(others)}.")
        return {name: inputs.row_weights(own.get("sample_weight"), table.y) for name, own in asked.items()}, split

    def _splitter(self, grouped: bool) -> Any:
        if grouped and (self.cv is None or isinstance(self.cv, int | np.integer)):
            return StratifiedGroupKFold(self.cv or 5)
        return self.cv

    def _splits(self, table: Table, arguments: dict[str, Any]) -> Splits:
        """Drawn once, so that even an unseeded shuffle gives every learner the same folds."""
        splitter = check_cv(self._splitter(grouped="groups" in arguments), table.y, classifier=True)
        rows = np.arange(len(table.y))
        return [(rows[known], rows[held]) for known, held in splitter.split(table.X, table.y, **arguments)]

    def _cross_fitted(
        self, resolved: ResolvedStack, table: Table, weights: Weights, splits: Splits
    ) -> inputs.FirstLayer:
        runner = Runner(effective_n_jobs(self.n_jobs))
        models: dict[str, list[Model]] = {}
        predictions: dict[str, Floats] = {}
        if self.verbose:
            print(f"[StackingClassifier] {len(weights)} learners on {len(splits)} splits", file=sys.stderr)
        teams: dict[bytes, list[ResolvedLearner]] = {}  # one team, unless routing gives learners different weights
        for member in resolved.members:
            teams.setdefault(b"" if (own := weights[member.name]) is None else own.tobytes(), []).append(member)
        for team in teams.values():
            weighted = replace(table, weights=weights[team[0].name])
            try:
                found, rows, answers = train_learners(
                    replace(resolved, members=tuple(team)), weighted, splits, runner, Progress()
                )
            except LearnerError as error:  # callers of a scikit-learn estimator expect the learner's own error
                cause = error.__cause__ or error
                cause.add_note(f"Raised by the learner {next(iter(error.failures))!r}.")
                raise cause from None
            models |= found
            predictions |= dict(zip(found, answers, strict=True))
        return {name: models[name] for name in weights}, rows, [predictions[name] for name in weights]

    def _describe(self, X: Any, widths: list[int]) -> None:
        """Set the fitted attributes that tell of the learners and the columns."""
        fitted = {name: [model.estimator for model in own] for name, own in self._trained.models.items()}
        kept = {name: own if self.final == "average" else own[0] for name, own in fitted.items()}
        self.estimators_ = list(kept.values())
        self.named_estimators_ = Bunch(**{name: kept.get(name, "drop") for name, _ in self.estimators})
        self.stack_method_ = [self._method(name, one) for name, one in self.estimators if name in kept]
        self._level_one_names = [
            f"{type(self).__name__.lower()}_{name}{column if width > 1 else ''}"
            for name, width in zip(kept, widths, strict=True)
            for column in range(width)
        ]
        self._prepared_names = list(self._passed(X.head(1))) if self._meta.preparer else []
        self._row_shape = X.shape[1:] if hasattr(X, "shape") else np.shape(X[0])
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(X.columns, dtype=object)

    def _shown(self, X: Any) -> Any:
        check_is_fitted(self)
        columns = side_by_side(self._trained.level_one(X)[1], self._task)
        return joined(columns, self._passed(X) if self.passthrough else None)

    def _passed(self, X: Any) -> Any:
        return self._meta.preparer.transform(X.astype(self._categories)) if self._meta.preparer else X
