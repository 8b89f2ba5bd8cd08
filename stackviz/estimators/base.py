"""All that the classifier and the regressor share."""

import sys
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, is_classifier
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.utils import Bunch, check_consistent_length, get_tags, indexable
from sklearn.utils.metadata_routing import MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from stackviz.arrays import Floats, Ints
from stackviz.engine.table import Table, taken
from stackviz.errors import DataError, SettingError
from stackviz.estimators.fitting import fit_copy, is_routing, metadata_of_rows
from stackviz.estimators.passthrough import MixedColumns, needs_preparing

Method = TypeVar("Method")
Splits = list[tuple[Ints, Ints]]
Metadata = dict[str, Any]


def if_final_has(method: str) -> Callable[[Method], Method]:
    """Makes a method exist only when the final estimator has it."""

    def check(stack: "BaseStacking") -> bool:
        return getattr(stack._current_final_estimator(), method) is not None

    return cast(Callable[[Method], Method], available_if(check))


class BaseStacking(TransformerMixin, BaseEstimator):
    """Cross-fits the learners and trains the final estimator. It goes before scikit-learn's class among the bases."""

    _default_final_estimator: ClassVar[type]

    def fit(self, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None, **params: Any) -> Self:
        """Train the learners, then the final estimator on their out-of-fold predictions.

        Args:
            X: Whatever the learners take, with n_rows rows.
            y: The target of each row.
            sample_weight: A weight for each row.
            groups: A group for each row. A `cv` that is a number then keeps each on one side of every split.
            params: Further metadata for the learners that request it, with metadata routing on.
        """
        if params and not is_routing():
            raise SettingError(
                f"Passing {', '.join(params)} to fit is only supported if enable_metadata_routing=True, "
                "which sklearn.set_config sets."
            )
        self._check_settings()
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X, y = indexable(X, self._encode_target(y))
        given = {"sample_weight": _row_weights(sample_weight, y), "groups": groups, **params}
        metadata = {name: value for name, value in given.items() if value is not None}

        if self._is_prefit():
            for learner in self._learners().values():
                check_is_fitted(learner)
            self._models = [[learner] for learner in self._learners().values()]
            rows: Ints = np.arange(len(y))
            blocks = self._blocks(X)
        else:
            rows, blocks = self._cross_fit(X, y, metadata)
        self._describe(X, rows, blocks)
        self._fit_final(X, y, rows, np.hstack(blocks), metadata)
        return self

    def transform(self, X: Any) -> Any:
        """What the final estimator is shown of these rows: the learners' columns, then any passed through."""
        return self._final_input(X)

    def fit_transform(self, X: Any, y: Any, **params: Any) -> Any:
        """`fit`, then `transform`. These predictions are in-sample; `out_of_fold_` has the held-out ones."""
        return self.fit(X, y, **params).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        names = list(self.out_of_fold_.columns)
        if self.passthrough or input_features is not None:
            original = OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # which checks them
            if self.passthrough:
                names += self._mixed.names if self._mixed else list(original)
        return np.array(names, dtype=object)

    def get_metadata_routing(self) -> Any:
        """As scikit-learn's, and `groups` go to the splitter."""
        mapping = MethodMapping().add(caller="fit", callee="split")
        return super().get_metadata_routing().add(splitter=self._splitter(grouped=True), method_mapping=mapping)

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the first learner saw."""
        if not hasattr(self, "_models"):
            raise AttributeError(f"{type(self).__name__} object has no attribute n_features_in_")
        return int(self._models[0][0].n_features_in_)

    def _encode_target(self, y: Any) -> Any:
        """The target, checked, as the estimators get it."""
        raise NotImplementedError

    def _table(self, X: Any, y: Any) -> Table:
        """The rows as the preparation of mixed columns takes them."""
        raise NotImplementedError

    def _method_of(self, name: str, learner: Any) -> str:
        """The method through which a learner is read."""
        raise NotImplementedError

    def _columns(self, model: Any, method: str, X: Any) -> Floats:
        """What the final estimator is shown of one fitted learner, (n_rows, n_columns)."""
        raise NotImplementedError

    def _group_splitter(self, n_splits: int) -> Any:
        """What a `cv` that is a number means when there are groups."""
        return GroupKFold(n_splits)

    def _learner_for(self, learner: Any, method: str, y: Any) -> Any:
        """What to fit on a fold with these targets."""
        return learner

    def _check_settings(self) -> None:
        self._validate_params()
        self._validate_estimators()
        kind = get_tags(self).estimator_type
        if get_tags(self._final_estimator()).estimator_type != kind:
            raise SettingError(f"'final_estimator' parameter should be a {kind}; got {self.final_estimator!r}.")
        if self.final not in ("refit", "average") or (self.final == "average" and self._is_prefit()):
            raise SettingError(f"final must be 'refit' or, unless cv is 'prefit', 'average'; got {self.final!r}.")

    def _learners(self) -> dict[str, Any]:
        return {name: learner for name, learner in self.estimators if learner != "drop"}

    def _methods(self) -> list[str]:
        return [self._method_of(name, learner) for name, learner in self._learners().items()]

    def _final_estimator(self) -> Any:
        return self._default_final_estimator() if self.final_estimator is None else self.final_estimator

    def _current_final_estimator(self) -> Any:
        return self.final_estimator_ if hasattr(self, "final_estimator_") else self._final_estimator()

    def _is_prefit(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "prefit"

    def _splitter(self, grouped: bool) -> Any:
        if grouped and (self.cv is None or isinstance(self.cv, int | np.integer)):
            return self._group_splitter(int(self.cv or 5))
        return self.cv

    def _splits(self, X: Any, y: Any, metadata: Metadata) -> Splits:
        """Drawn once, so that even an unseeded shuffle gives every learner the same folds."""
        splitter = check_cv(self._splitter(grouped="groups" in metadata), y, classifier=is_classifier(self))
        rows = np.arange(len(y))
        return [(rows[train], rows[held]) for train, held in splitter.split(X, y, **metadata)]

    def _route(self, metadata: Metadata) -> tuple[dict[str, Metadata], Metadata]:
        """The metadata for each learner, and for the splitter."""
        if is_routing():
            routed = process_routing(self, "fit", **metadata)
            return {name: dict(routed[name]["fit"]) for name in self._learners()}, dict(routed.splitter["split"])
        for_learners = {name: value for name, value in metadata.items() if name == "sample_weight"}
        for_splitter = {name: value for name, value in metadata.items() if name == "groups"}
        return dict.fromkeys(self._learners(), for_learners), for_splitter

    def _cross_fit(self, X: Any, y: Any, metadata: Metadata) -> tuple[Ints, list[Floats]]:
        """Fit the learners. Returns the held-out rows in table order, and each learner's columns for them."""
        for_learners, for_splitter = self._route(metadata)
        splits = self._splits(X, y, for_splitter)
        learners = self._learners()
        if self.verbose:
            print(f"[{type(self).__name__}] {len(learners)} learners on {len(splits)} splits", file=sys.stderr)
        jobs = []
        for name, learner in learners.items():
            if self.final == "refit":
                jobs.append(delayed(fit_copy)(name, learner, X, y, for_learners[name]))
            jobs += [delayed(self._fit_fold)(name, X, y, for_learners[name], split) for split in splits]
        answers = iter(Parallel(n_jobs=self.n_jobs)(jobs))

        held_out = np.concatenate([held for _, held in splits])
        order = np.argsort(held_out, kind="stable")
        self._models = []
        blocks = []
        for _ in learners:
            refitted = [next(answers)] if self.final == "refit" else []
            fold_models, pieces = zip(*(next(answers) for _ in splits), strict=True)
            self._models.append(refitted or list(fold_models))
            blocks.append(np.vstack(pieces)[order])
        return held_out[order], blocks

    def _fit_fold(self, name: str, X: Any, y: Any, metadata: Metadata, split: tuple[Ints, Ints]) -> tuple[Any, Floats]:
        """One learner's fold model, if it is to be kept, and its columns for the held-out rows."""
        train, held = split
        learner = self._learners()[name]
        method = self._method_of(name, learner)
        learner = self._learner_for(learner, method, y[train])
        X_train = taken(X, train)
        X_held = taken(X, held)
        if hasattr(learner, "__sklearn_tags__") and get_tags(learner).input_tags.pairwise:
            X_train = X_train[:, train]
            X_held = X_held[:, train]
        model = fit_copy(name, learner, X_train, y[train], metadata_of_rows(metadata, train, len(y)))
        return model if self.final == "average" else None, self._columns(model, method, X_held)

    def _fit_final(self, X: Any, y: Any, rows: Ints, columns: Floats, metadata: Metadata) -> None:
        final = self._final_estimator()
        self._mixed = None
        if self.passthrough and needs_preparing(X, final):
            self._mixed, prepared = MixedColumns.learn(self._table(X, y), rows)
            columns = _beside(columns, prepared)
        elif self.passthrough:
            columns = _beside(columns, taken(X, rows))
        wanted = {
            name: value
            for name, value in metadata.items()
            if name == "sample_weight" or (name != "groups" and has_fit_parameter(final, name))
        }
        wanted = metadata_of_rows(wanted, rows, len(y))
        self.final_estimator_ = fit_copy("final_estimator", final, columns, y[rows], wanted)

    def _describe(self, X: Any, rows: Ints, blocks: list[Floats]) -> None:
        """Set the fitted attributes that tell of the learners and the columns."""
        self.stack_method_ = self._methods()
        self.estimators_ = [models if self.final == "average" else models[0] for models in self._models]
        fitted = dict(zip(self._learners(), self.estimators_, strict=True))
        self.named_estimators_ = Bunch(**{name: fitted.get(name, "drop") for name, _ in self.estimators})
        names = []
        for name, block in zip(fitted, blocks, strict=True):
            stem = f"{type(self).__name__.lower()}_{name}"
            width = block.shape[1]
            names += [stem] if width == 1 else [f"{stem}{column}" for column in range(width)]
        index = X.index[rows] if isinstance(X, pd.DataFrame) else rows
        self.out_of_fold_ = pd.DataFrame(np.hstack(blocks), index, names)
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(X.columns, dtype=object)

    def _blocks(self, X: Any) -> list[Floats]:
        """Each learner's columns for new rows."""
        return [
            np.mean([self._columns(model, method, X) for model in models], axis=0)
            for models, method in zip(self._models, self._methods(), strict=True)
        ]

    def _final_input(self, X: Any) -> Any:
        check_is_fitted(self, "final_estimator_")
        columns = np.hstack(self._blocks(X))
        if not self.passthrough:
            return columns
        return _beside(columns, self._mixed.transform(X) if self._mixed else X)

    def _final_prediction(self, X: Any, params: Metadata) -> Any:
        columns = self._final_input(X)
        if is_routing():
            params = process_routing(self, "predict", **params).final_estimator_["predict"]
        return self.final_estimator_.predict(columns, **params)


def _beside(columns: Floats, X: Any) -> Any:
    return sparse.hstack([columns, X], format=X.format) if sparse.issparse(X) else np.hstack([columns, X])


def _row_weights(given: Any, y: Any) -> Floats | None:
    if given is None:
        return None
    weights = np.asarray(given, dtype=float)
    if weights.ndim == 0:
        return np.full(len(y), weights)
    check_consistent_length(weights, y)
    return weights
