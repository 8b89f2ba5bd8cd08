"""A trained stack that takes raw tables."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from stackviz.analysis.metrics import FromCounts, metrics_for
from stackviz.arrays import Floats, Ints, one_hot
from stackviz.data import Dataset, Schema, conform, load, read
from stackviz.engine.assemble import TrainedStack, assemble
from stackviz.engine.design import Design
from stackviz.engine.meta_learners import resolve_stack
from stackviz.engine.plan import inner_splits
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner, cause_of
from stackviz.engine.train import Table
from stackviz.errors import DataError, SettingError
from stackviz.learners.stack import Stack

BATCH = 50_000  # rows predicted at a time


class Scored(NamedTuple):
    table: pd.DataFrame  # the input's columns, `prediction`, and `probability_<class>`
    notes: tuple[str, ...]
    scores: pd.Series | None  # if the input held the target


class StackModel(ClassifierMixin, BaseEstimator):
    """What `Study.fit` returns. With a `threshold`, a row is positive from that probability up."""

    _roles_from: Schema | None = None  # a clone keeps it, so that it reads columns as the study did

    def __init__(self, stack: Stack, design: Design | None = None, threshold: float | None = None) -> None:
        self.stack, self.design, self.threshold = stack, design, threshold

    def __sklearn_clone__(self) -> Self:
        twin = type(self)(self.stack, self.design, self.threshold)
        twin._roles_from = self._roles_from
        return twin

    def train(self, data: Dataset, runner: Runner, progress: Progress) -> Self:
        design = self.design or Design()
        if self.threshold is not None and not (len(data.classes) == 2 and 0 <= self.threshold <= 1 + 1e-9):
            raise SettingError(f"A threshold needs two classes and a value from 0 to 1; got {self.threshold!r}.")
        resolved = resolve_stack(self.stack, design.seed, data.task)
        splits = inner_splits(data, design, with_test=True)
        trained, _, _ = assemble(resolved, Table.of(data, design.balanced), splits, runner, progress)
        return self.restore(data.schema, trained)

    def restore(self, schema: Schema, trained: TrainedStack) -> Self:
        self.schema_ = self._roles_from = schema
        self.trained_ = trained
        self.classes_ = pd.Index(schema.classes, tupleize_cols=False).to_numpy()
        return self

    def fit(self, X: Any, y: Any) -> Self:
        """Train afresh on other rows, as `cross_val_score` does with a clone. Columns keep their roles."""
        if self.design and isinstance(self.design.folds, tuple):
            raise SettingError("This model's folds were given row by row, so it cannot be trained on other rows.")
        frame, labels, known = read(X).frame, np.asarray(y), self._roles_from
        target = known.target if known else "stackviz target"
        if known and not isinstance(X, pd.DataFrame) and frame.shape[1] == len(known.features):
            frame = frame.set_axis([column.name for column in known.features], axis="columns")
        roles = {column.name: column.role for column in known.columns if column.name in frame} if known else {}
        positive = known.classes[known.positive] if known else None
        data = load(
            frame.assign(**{target: labels}),
            target,
            roles=roles,
            positive=positive if positive in labels.tolist() else None,
        )
        return self.train(data, Runner(n_jobs=1), Progress())

    def answers(self, X: Any) -> list[Floats]:
        """(rows, classes) probabilities: the stack's, then each learner's."""
        check_is_fitted(self)
        return self._answers(conform(self.schema_, X).features)

    def predict_proba(self, X: Any) -> Floats:
        return self.answers(X)[0]

    def predict(self, X: Any) -> Any:
        decided = self._decide(self.predict_proba(X))
        return self.classes_[decided]

    def score_rows(self, source: Any, learners: bool = False, ranked: bool = False, **reading: Any) -> Scored:
        """Predict a file or table. `learners` adds each learner's answers; `ranked` puts the likeliest first."""
        check_is_fitted(self)
        rows, labels = conform(self.schema_, source, **reading), self.schema_.classes
        predictions, *own = self._answers(rows.features)
        decided = self._decide(predictions)
        added = {"prediction": self.classes_[decided]} | {
            f"probability_{c}": predictions[:, i] for i, c in enumerate(labels)
        }
        for name, one in zip(self.trained_.models, own, strict=True) if learners else ():
            added[f"{name}_prediction"] = self.classes_[one.argmax(axis=1)]
            added |= {f"{name}_probability_{c}": one[:, i] for i, c in enumerate(labels)}
        kept = rows.frame.rename(columns={name: _free_name(name, rows.frame) for name in added})
        table = pd.concat([kept, pd.DataFrame(added, index=kept.index)], axis=1)
        if ranked:
            key = predictions[:, self.schema_.positive] if len(labels) == 2 else predictions.max(axis=1)
            table = table.take(np.argsort(-key, kind="stable"))
        return Scored(table, tuple(rows.notes), None if rows.y is None else self._scores(rows.y, predictions, decided))

    def _answers(self, features: pd.DataFrame) -> list[Floats]:
        try:
            batches = [self.trained_.answers(features.iloc[i : i + BATCH]) for i in range(0, len(features), BATCH)]
        except ValueError as error:  # a user's own pipeline may refuse what the catalogue's learners take
            raise DataError(f"A learner cannot predict these rows: {cause_of(error)}") from error
        return [np.vstack(pieces) for pieces in zip(*batches, strict=True)]

    def _decide(self, predictions: Floats) -> Ints:
        if self.threshold is None:
            return predictions.argmax(axis=1)  # type: ignore[no-any-return]
        positive = self.schema_.positive
        return np.where(predictions[:, positive] >= self.threshold, positive, 1 - positive)

    def _scores(self, y: Ints, predictions: Floats, decided: Ints) -> pd.Series | None:
        if not len(at := np.flatnonzero(y >= 0)):
            return None
        votes, scores = one_hot(decided[at], predictions.shape[1]), {}
        for key, metric in metrics_for(self.schema_.task).items():
            tally = metric.tally(
                y[at], votes if isinstance(metric, FromCounts) else predictions[at], self.schema_.positive
            )
            scores[key] = float(metric.finish(tally))
        return pd.Series(scores)


def _free_name(name: str, frame: pd.DataFrame) -> str:
    """For an input column that has the name of an output, as an earlier file of predictions does."""
    while name in frame:
        name = f"{name} (input)"
    return name
