"""A trained stack that takes raw tables: a scikit-learn classifier or regressor."""

from collections.abc import Callable
from html import escape
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.utils.validation import check_is_fitted

from stackviz.arrays import Floats, digest
from stackviz.data import Dataset, NewRows, Schema, conform, load, read
from stackviz.data.notes import count
from stackviz.engine.cache import FitCache
from stackviz.engine.conformal import learn_intervals, nested_predictions
from stackviz.engine.copies import find_units
from stackviz.engine.design import Design
from stackviz.engine.final_stack import Refit, all_fits, train_final_stack
from stackviz.engine.fitter import Fitter
from stackviz.engine.meta_learners import resolve_stack
from stackviz.engine.plan import inner_splits, make_plan
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.table import Table
from stackviz.errors import DataError, SettingError, cause_of
from stackviz.learners.stack import STACK, Stack
from stackviz.model.background import Background
from stackviz.model.intervals import Intervals, check_level
from stackviz.model.seen_rows import SeenRows
from stackviz.model.stack import Layer, Rows
from stackviz.study import scored
from stackviz.study.explanation import Explanation
from stackviz.study.reasons import Explainer, check_n_reasons
from stackviz.study.scored import Scored
from stackviz.task import Task

BATCH = 20_000  # rows predicted at a time
LEVEL = 0.9  # of the intervals that `score_rows` adds
META = "meta learner"


class StackModel(BaseEstimator):
    """What `Study.fit` and `load_model` return: a `ClassifierModel` or a `RegressorModel`.

    Args:
        stack: What it is made of. None for a model that only combines given predictions.
        design: How its training rows are split for the meta learner.
        threshold: With two classes, the probability from which a row is positive.

    >>> import stackviz as sv
    >>> sv.Study(sv.load("iris"), folds=3).fit(sv.Stack(["lda", "knn"]))
    <Model of 'species' (3 classes) from 4 columns: pool over lda, knn>
    """

    _roles_from: Schema | None = None  # a clone keeps it, so that it reads columns as the study did
    _unused: Refit | None = None

    def __init__(self, stack: Stack | None, design: Design | None = None, threshold: float | None = None) -> None:
        self.stack = stack
        self.design = design
        self.threshold = threshold

    def __sklearn_clone__(self) -> Self:
        twin = type(self)(self.stack, self.design, self.threshold)
        twin._roles_from = self._roles_from
        return twin

    def __getstate__(self) -> Any:
        """A copy or a pickle holds every learner, and so no training table."""
        if hasattr(self, "trained_"):
            self.all_trained()
        return super().__getstate__()

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        if not hasattr(self, "trained_"):
            return f"<Untrained model: {self.stack}>"
        schema = self.schema_
        target = "a number" if schema.task == "regression" else f"{len(schema.classes)} classes"
        parts = str(self.stack) if self.stack else f"a combiner over {', '.join(self.trained_.learners)}"
        if self.threshold is not None:
            parts += f"; says {schema.classes[schema.positive]!r} from {self.threshold:.3g}"
        return f"<Model of {schema.target!r} ({target}) from {count(len(schema.features), 'column')}: {parts}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """In a notebook too, where scikit-learn would draw its arguments."""
        return {"text/plain": repr(self), "text/html": f"<pre>{escape(repr(self))}</pre>"}

    def train(self, data: Dataset, fitter: Fitter, runner: Runner, progress: Progress) -> Self:
        """Train on all rows of `data`, reusing whatever the `fitter` of its study has stored."""
        assert self.stack is not None
        design = self.design or Design()
        check_threshold(self.threshold, data.task)
        resolved = resolve_stack(self.stack, design.seed, data.task)
        intervals = None
        if data.task == "regression":
            meta_fits = fitter.meta_fits(resolved, all_fits(resolved, fitter, runner, progress), runner, progress)
            rows, predictions, _ = nested_predictions(fitter.plan, meta_fits)
            intervals = learn_intervals(data.features.take(rows), data.y[rows], predictions)
        splits = inner_splits(data, design, with_test=True)
        trained, unused = train_final_stack(resolved, fitter, splits, runner, progress)
        salt = int(digest("salt", data.fingerprint)[:12], 16)
        units, _ = find_units(data, "auto")
        background = Background.of(data.schema, data.features, units)
        self.restore(data.schema, trained, SeenRows.of(data.features, units, salt), intervals, background)
        self._unused = unused
        return self

    def restore(
        self,
        schema: Schema,
        trained: Layer,
        seen_rows: SeenRows | None = None,
        intervals: Intervals | None = None,
        background: Background | None = None,
    ) -> Self:
        """Take on parts that are already trained."""
        self.schema_ = schema
        self.trained_ = trained
        self.seen_rows_ = seen_rows
        self.intervals_ = intervals
        self.background_ = background
        self._roles_from = schema
        self._unused = None
        if schema.task == "classification":
            self.classes_ = scored.class_labels(schema)
        return self

    def fit(self, X: Any, y: Any) -> Self:
        """Train afresh on other rows, as `cross_val_score` does with a clone. Columns keep their roles."""
        design = self.design or Design()
        if self.stack is None:
            raise SettingError("This model only combines predictions from elsewhere, so it cannot be trained again.")
        if isinstance(design.folds, tuple):
            raise SettingError("This model's folds were given row by row, so it cannot be trained on other rows.")
        data = self._as_dataset(X, np.asarray(y))
        fitter = Fitter(Table.of(data, design.balanced), make_plan(data, design), FitCache())
        return self.train(data, fitter, Runner(n_jobs=1), Progress())

    def all_trained(self, progress: Progress | None = None) -> Layer:
        """The trained stack with every learner. Those of weight 0 are only trained now, when first needed."""
        check_is_fitted(self)
        if unused := self._unused:
            self.trained_ = unused.into(self.trained_, progress or Progress())
            self._unused = None
        return self.trained_

    def learners_holding_rows(self) -> list[str]:
        """The learners from which training rows can be read back, by anyone who has the saved model."""
        trained = self.all_trained()
        names = [name for name, models in trained.learners.items() if any(model.keeps_rows for model in models)]
        if any(model.keeps_rows for model in trained.meta_models()):
            names.append(META)
        return names

    def predict(self, X: Any) -> Any:
        """Each row's class or number. `X` is a DataFrame, an array or a file."""
        predictions = self._predictions(self._conformed(X).features)
        return scored.output_columns(self.schema_, predictions, self.threshold)["prediction"]

    def reasons(self, X: Any, learner: str = STACK, progress: Progress | None = None) -> pd.DataFrame:
        """What each column adds to each row's prediction, as Shapley values: a column for each feature, and `base`.

        A row sums to the predicted number, or to the probability of the positive class or, with more than two
        classes, of the class that the stack predicts.

        Args:
            learner: The name of one learner, for its reasons in place of the stack's.
            progress: To watch or cancel from another thread. Each row costs a few thousand predictions.

        >>> import stackviz as sv
        >>> data = sv.load("iris")
        >>> reasons = sv.Study(data, folds=3).fit(sv.Stack(["lda", "knn"])).reasons(data.frame.head(2))
        >>> reasons.drop(columns="base").idxmax(axis=1).tolist()
        ['petal length (cm)', 'petal length (cm)']
        """
        return self.explainer(learner != STACK).reasons(self._conformed(X).features, learner, progress)

    def explain(self, X: Any, row: int = 0) -> Explanation:
        """The reasons of the stack and of every learner for the row of `X` at this position, with a `sentence`.

        >>> import stackviz as sv
        >>> data = sv.load("iris")
        >>> list(sv.Study(data, folds=3).fit(sv.Stack(["lda", "knn"])).explain(data.frame, 70).reasons)
        ['stack', 'lda', 'knn']
        """
        features = self._conformed(X).features
        if row not in range(len(features)):
            raise SettingError(f"row must be a position from 0 to {len(features) - 1:,}; got {row!r}.")
        return self.explainer().explain(features.take([row]))

    def explainer(self, every_learner: bool = True) -> Explainer:
        """What gives the reasons of rows that are already typed."""
        check_is_fitted(self)
        trained = self.all_trained() if every_learner or self.background_ is None else self.trained_
        titles = self.stack.titles if self.stack else {}
        return Explainer(trained, self.schema_, self.background_, titles, self.threshold)

    def score_rows(
        self,
        source: Any,
        learners: bool = False,
        ranked: bool = False,
        reasons: int = 0,
        progress: Progress | None = None,
        **reading: Any,
    ) -> Scored:
        """The rows of a file or table with their predictions, notes on them, and scores if they hold the target.

        Args:
            learners: Add each learner's predictions.
            ranked: Put the likeliest rows first, or those of the highest number.
            reasons: Add this many of each row's largest `reasons`, as `reason_1`, `reason_1_adds` and so on.
            progress: To watch or cancel the work on those.
            reading: How to read a file, as for `stackviz.load`.

        >>> import stackviz as sv
        >>> data = sv.load("iris")
        >>> model = sv.Study(data, folds=3).fit(sv.Stack(["lda"]))
        >>> list(model.score_rows(data.features.head(2)).table)[4:]
        ['prediction', 'probability_setosa', 'probability_versicolor', 'probability_virginica']
        """
        check_n_reasons(reasons)
        rows = self._conformed(source, **reading)
        if learners:
            predictions, *own = self.predictions_of_each(rows.features)
        else:
            predictions = self._predictions(rows.features)
            own = []
        intervals, remarks = self._interval_columns(predictions, rows.features)
        outputs = scored.output_columns(self.schema_, predictions, self.threshold) | intervals
        if reasons:
            outputs |= self.explainer(every_learner=False).top_reasons(rows.features, reasons, progress)
        for name, one in zip(self.trained_.learners, own, strict=False):
            outputs |= {
                f"{name}_{column}": values for column, values in scored.output_columns(self.schema_, one).items()
            }
        table = scored.with_outputs(rows.frame, outputs)
        if ranked:
            table = table.take(scored.ranking(self.schema_, predictions))
        scores, notes = scored.scores_on_new_rows(self.schema_, self.seen_rows_, rows, predictions, self.threshold)
        return Scored(table, (*rows.notes, *notes, *remarks), scores)

    def submission(
        self, source: Any, identifier: str | None = None, probability: bool = False, **reading: Any
    ) -> Scored:
        """Like `score_rows`, with only the identifier, as it is written, and the prediction under the target's name.

        Args:
            identifier: The column that names each row. By default it is found by its name or its distinct values.
            probability: Give the positive class's probability; with more than two classes, a column for each.

        >>> import stackviz as sv
        >>> data = sv.load("iris")
        >>> model = sv.Study(data, folds=3).fit(sv.Stack(["lda"]))
        >>> model.submission(data.features.head(2).assign(id=["a", "b"])).table.to_numpy().tolist()
        [['a', 'setosa'], ['b', 'setosa']]
        """
        rows = self._conformed(source, **reading)
        if probability and self.schema_.task == "regression":
            raise SettingError(f"{self.schema_.target!r} is a number, so it has no probabilities.")
        predictions = self._predictions(rows.features)
        outputs = {self.schema_.target: scored.output_columns(self.schema_, predictions, self.threshold)["prediction"]}
        if probability:
            outputs = scored.probability_columns(self.schema_, predictions)
        table = scored.with_outputs(rows.frame[[scored.identifier_of(self.schema_, rows.frame, identifier)]], outputs)
        scores, notes = scored.scores_on_new_rows(self.schema_, self.seen_rows_, rows, predictions, self.threshold)
        return Scored(table, (*rows.notes, *notes), scores)

    def _conformed(self, source: Any, **reading: Any) -> NewRows:
        check_is_fitted(self)
        return conform(self.schema_, source, **reading)

    def _predictions(self, features: pd.DataFrame) -> Floats:
        return np.vstack(_in_batches(features, lambda rows: self.trained_.predict(rows, self.schema_.task)))

    def predictions_of_each(self, features: pd.DataFrame) -> list[Floats]:
        """(n_rows, n_outputs) predictions for rows that are already typed: the stack's, then each learner's."""
        trained = self.all_trained()
        batches = _in_batches(features, lambda rows: trained.predict_each(rows, self.schema_.task))
        return [np.vstack(pieces) for pieces in zip(*batches, strict=True)]

    def _interval_columns(self, predictions: Floats, features: pd.DataFrame) -> tuple[dict[str, Floats], list[str]]:
        """`prediction_low` and `prediction_high`, if there are intervals, and a note if they fall short."""
        if self.intervals_ is None:
            return {}, []
        ends = _interval_ends(self.intervals_, predictions, features, LEVEL)
        notes = []
        if self.intervals_.highest_level < LEVEL:
            notes.append(f"With so few training rows, the intervals hold about {self.intervals_.highest_level:.0%}.")
        return {"prediction_low": ends[:, 0], "prediction_high": ends[:, 1]}, notes

    def _as_dataset(self, X: Any, y: Any) -> Dataset:
        frame = read(X).frame
        known = self._roles_from
        task: Any = "regression" if is_regressor(self) else "classification"
        if known is None:
            return load(frame.assign(**{"stackviz target": y}), "stackviz target", task=task)
        if frame.shape[1] == len(known.features) and not any(column.name in frame for column in known.features):
            frame = frame.set_axis([column.name for column in known.features], axis="columns")
        has_positive = task == "classification" and known.classes[known.positive] in y.tolist()
        return load(
            frame.assign(**{known.target: y}),
            known.target,
            task=task,
            roles={column.name: column.role for column in known.columns if column.name in frame},
            group=known.group if known.group in frame else False,
            time=known.time if known.time in frame else False,
            positive=known.classes[known.positive] if has_positive else None,
        )


class ClassifierModel(ClassifierMixin, StackModel):
    """A model of classes."""

    def predict_proba(self, X: Any) -> Floats:
        """(n_rows, n_classes) probabilities, in the order of `classes_`."""
        return self._predictions(self._conformed(X).features)


class RegressorModel(RegressorMixin, StackModel):
    """A model of a number."""

    def predict_interval(self, X: Any, level: float = LEVEL) -> Floats:
        """For each row, the low and high ends of a range that holds the truth `level` of the time: (n_rows, 2).

        That share holds on average over new rows that are like the training rows.

        >>> import stackviz as sv
        >>> data = sv.load("penguins", target="body_mass_g")
        >>> model = sv.Study(data, folds=3).fit(sv.Stack(["linear"]))
        >>> model.predict_interval(data.frame.head(3), level=0.8).shape
        (3, 2)
        """
        features = self._conformed(X).features
        check_level(level)
        if self.intervals_ is None:
            raise SettingError("This model only combines predictions from elsewhere, so it has no intervals.")
        if level > self.intervals_.highest_level:
            raise SettingError(
                f"The model's {len(self.intervals_.scores):,} residuals allow a level of at most "
                f"{np.floor(self.intervals_.highest_level * 1e4) / 1e4}; got {level!r}."
            )
        return _interval_ends(self.intervals_, self._predictions(features), features, level)


def model_class(task: Task) -> type[StackModel]:
    """The class of a model of this task."""
    return RegressorModel if task == "regression" else ClassifierModel


def check_threshold(threshold: float | None, task: Task) -> None:
    """Refuse a threshold that a model of this task cannot have."""
    if threshold is not None and not (task.is_binary and 0 <= threshold <= 1 + 1e-9):
        raise SettingError(f"A threshold needs two classes and a value from 0 to 1; got {threshold!r}.")


def _batches(n_rows: int) -> list[slice]:
    return [slice(start, start + BATCH) for start in range(0, n_rows, BATCH)]


def _in_batches(features: pd.DataFrame, predict: Callable[[Rows], Any]) -> list[Any]:
    try:
        return [predict(Rows(features.iloc[batch])) for batch in _batches(len(features))]
    except ValueError as error:  # a user's own pipeline may refuse what the catalogue's learners take
        raise DataError(f"A learner cannot predict these rows: {cause_of(error)}") from error


def _interval_ends(intervals: Intervals, predictions: Floats, features: pd.DataFrame, level: float) -> Floats:
    batches = _batches(len(features))
    return np.vstack([intervals.around(predictions[batch, 0], Rows(features.iloc[batch]), level) for batch in batches])
