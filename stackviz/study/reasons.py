"""What each of the user's columns adds to a trained stack's predictions. docs/models.md states the method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stackviz.arrays import Bools, Floats, Ints
from stackviz.data import Schema
from stackviz.data.notes import listed
from stackviz.engine.progress import Progress
from stackviz.engine.threads import one_thread
from stackviz.errors import DataError, SettingError, cause_of
from stackviz.learners.stack import STACK
from stackviz.model.background import Background
from stackviz.model.mixing import Mixer
from stackviz.model.shapley import shapley_values
from stackviz.model.stack import Layer, Rows
from stackviz.study import scored
from stackviz.study.explanation import NEGLIGIBLE, Explanation, value_text

BASE = "base"


@dataclass(frozen=True, eq=False)
class Explainer:
    """Gives the reasons of rows that are already typed.

    Args:
        trained: The stack. Its unused learners may be untrained, as long as only the stack's reasons are asked for.
        schema: The columns, the target and its classes.
        background: The rows to measure against. With none, one typical row is read from the learners.
        titles: What each learner is called on screen.
        threshold: With two classes, the probability from which a row is positive.
    """

    trained: Layer
    schema: Schema
    background: Background | None
    titles: Mapping[str, str]
    threshold: float | None = None

    def reasons(self, features: pd.DataFrame, name: str = STACK, progress: Progress | None = None) -> pd.DataFrame:
        """For the stack or one learner: a row for each row, with a column for each feature, and `base`."""
        values, base = self._reasons(features, name, progress or Progress())
        return scored.with_outputs(pd.DataFrame(values, features.index, features.columns), {BASE: base})

    def top_reasons(self, features: pd.DataFrame, n_reasons: int, progress: Progress | None = None) -> dict[str, Any]:
        """`reason_1`, such as "plan = Basic", `reason_1_adds` and so on: each row's largest reasons, up or down."""
        values, base = self._reasons(features, STACK, progress or Progress())
        largest = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :n_reasons]
        cells = features.to_numpy(dtype=object)
        names = features.columns.tolist()
        rounding = NEGLIGIBLE * np.abs(base + values.sum(axis=1))
        columns: dict[str, Any] = {}
        for rank, places in enumerate(largest.T, 1):
            adds = values[np.arange(len(values)), places]
            is_reason = np.abs(adds) > rounding
            columns[f"reason_{rank}"] = [
                f"{names[place]} = {value_text(cells[row, place])}" if is_reason[row] else None
                for row, place in enumerate(places)
            ]
            columns[f"reason_{rank}_adds"] = np.where(is_reason, adds, np.nan)
        return columns

    def explain(self, row: pd.DataFrame, output: int | None = None) -> Explanation:
        """The reasons of the stack and of each learner, for a table of one row.

        Args:
            output: The code of the class to explain. By default the positive one, or of several the predicted one.
        """
        names = [STACK, *self.trained.learners]
        predictions = self._ask(STACK, Rows(row))[0]
        if output is None:
            output = self._outputs(predictions)[0]
        with one_thread():
            values, base = self._shapley(row, output, lambda rows: self._ask(None, rows))
        reasons = pd.DataFrame(values, row.columns, names)
        decision = scored.output_columns(self.schema, predictions, self.threshold)["prediction"].tolist()[0]
        return Explanation(
            pd.Series(row.to_numpy(dtype=object)[0], row.columns, dtype=object),
            reasons.take(np.argsort(-np.abs(values[:, 0]), kind="stable")),
            pd.Series(base, names),
            decision,
            int(output),
            self.schema,
            {name: self.titles.get(name, name) for name in names} | {STACK: "Stack"},
        )

    def _reasons(self, features: pd.DataFrame, name: str, progress: Progress) -> tuple[Floats, Floats]:
        """(n_rows, n_columns) values and (n_rows,) bases. Each row is worked out alone, so no other can change it."""
        if name != STACK and name not in self.trained.learners:
            raise SettingError(f"The model has no learner {name!r}. It has {listed(self.trained.learners, 20)}.")
        values = np.empty(features.shape)
        base = np.empty((len(features), 1))
        progress.step = (0, 1)
        progress.share = 0.0
        with one_thread():
            for place in range(len(features)):
                progress.check()
                row = features.iloc[place : place + 1]
                output = self.schema.positive
                if len(self.schema.classes) > 2:
                    output = self._outputs(self._ask(STACK, Rows(row))[0])[0]
                own, base[place] = self._shapley(row, output, lambda rows: self._ask(name, rows))
                values[place] = own[:, 0]
                progress.share = (place + 1) / len(features)
        return values, base[:, 0]

    def _outputs(self, predictions: Floats) -> Ints:
        """Which output of each row is explained."""
        if self.schema.task.is_binary:
            return np.full(len(predictions), self.schema.positive)
        return np.asarray(predictions.argmax(axis=1))

    def _shapley(self, row: pd.DataFrame, output: int, ask: Callable[[Rows], list[Floats]]) -> tuple[Floats, Floats]:
        mixer = Mixer(row, self._background)

        def predict(taken: Bools, against: Ints) -> Floats:
            return np.column_stack([own[:, output] for own in ask(Rows(mixer.mixed(taken, against)))])

        return shapley_values(predict, row.shape[1], self._background.n_rows)

    def _ask(self, name: str | None, rows: Rows) -> list[Floats]:
        """One model's predictions or, for None, the stack's and each learner's."""
        task = self.schema.task
        try:
            if name is None:
                return self.trained.predict_each(rows, task)
            if name == STACK:
                return [self.trained.predict(rows, task)]
            return [np.mean([model.predict(rows) for model in self.trained.learners[name]], axis=0)]
        except ValueError as error:  # a user's own pipeline may refuse what the catalogue's learners take
            raise DataError(f"A learner cannot predict the rows that reasons need: {cause_of(error)}") from error

    @cached_property
    def _background(self) -> Background:
        return self.background or Background.typical_row(self.schema, self.trained)


def with_values(row: pd.DataFrame, values: Mapping[str, Any]) -> pd.DataFrame:
    """A table of one typed row, with other values in some columns. None is a gap."""
    changed = row.copy()
    for name, value in values.items():
        changed[name] = pd.Series([value], row.index).astype(row[name].dtype)
    return changed


def check_n_reasons(n_reasons: Any) -> None:
    """Refuse what is no count of reasons."""
    if isinstance(n_reasons, bool) or not hasattr(n_reasons, "__index__") or n_reasons < 0:
        raise SettingError(f"The number of reasons must be a whole number from 0, such as 3; got {n_reasons!r}.")
