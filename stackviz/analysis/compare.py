"""Several results side by side. Only those on the same data and the same folds are ever paired."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stackviz.analysis.metrics import Metric
from stackviz.analysis.mistakes import listed
from stackviz.analysis.predictions import Predictions
from stackviz.analysis.result import Result
from stackviz.analysis.scorer import Interval
from stackviz.analysis.verdict import margin_of, outcome_of
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK, Learner


@dataclass(frozen=True, eq=False)
class Comparison:
    results: Mapping[str, Result]
    reference: str

    @property
    def metric(self) -> Metric:
        return self.results[self.reference].metric

    def paired(self, name: str) -> bool:
        one, other = self.results[name], self.results[self.reference]
        return one.data.fingerprint == other.data.fingerprint and one.plan.key == other.plan.key

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each stack's nested score and, where it is paired, its gain over the reference; both with intervals."""
        reference, rows = self.results[self.reference], []
        for name, result in self.results.items():
            gain, predictions = Interval(np.nan, np.nan, np.nan), result.outputs(STACK)
            if self.paired(name):
                (gain,) = reference.scorer().gains([predictions], reference.outputs(STACK))
            test = result.scorer("test").score(result.outputs(STACK, "test")) if result.has_test else np.nan
            rows.append(
                [*result.scorer().interval(predictions), test, self.paired(name), *gain, *result.times().loc[STACK]]
            )
        columns = "score low high test_score paired gain gain_low gain_high fit_seconds predict_seconds"
        return pd.DataFrame(rows, index=list(self.results), columns=columns.split())

    def settings(self) -> pd.DataFrame:
        """The settings that differ, a column for each result."""
        table = pd.DataFrame({name: settings_of(result) for name, result in self.results.items()}).fillna("")
        return table[table.nunique(axis=1) > 1]

    def sentence(self, name: str) -> str:
        one, other = f"“{name}”", f"“{self.reference}”"
        if not self.paired(name):
            return f"{one} and {other} were scored on other data or other folds, so they are not paired."
        metric, row = self.metric, self.table.loc[name]
        margin = margin_of(self.results[self.reference], self.table.score[self.reference])
        span = f"gain {metric.number(row.gain_low, signed=True)} to {metric.number(row.gain_high, signed=True)}"
        return {
            "better": f"{one} beats {other} by {metric.amount(row.gain)} ({span}).",
            "worse": f"{one} trails {other} by {metric.amount(-row.gain)} ({span}).",
            "equal": f"{one} and {other} are equal in practice ({span}).",
            "unclear": f"These rows cannot tell {one} from {other} ({span}).",
        }[outcome_of(Interval(row.gain, row.gain_low, row.gain_high), margin)]

    def fold_scores(self, name: str) -> pd.DataFrame:
        one, reference = self._pair(name)
        return pd.DataFrame({self.reference: reference.fold_scores()[STACK], name: one.fold_scores()[STACK]})

    def confusion_difference(self, name: str) -> pd.DataFrame:
        """This result's confusion counts minus the reference's."""
        one, reference = self._pair(name)
        return one.confusion() - reference.confusion()

    def disagreements(self, name: str) -> pd.DataFrame:
        one, reference = self._pair(name)
        at = np.flatnonzero(one.guesses(STACK) != reference.guesses(STACK))
        return listed(one, at, reference_said=one.classes[reference.guesses(STACK)[at]])

    def _pair(self, name: str) -> tuple[Result, Result]:
        if not self.paired(name):
            raise SettingError(self.sentence(name))
        return self.results[name], self.results[self.reference]


def compare(results: Mapping[str, Result], reference: str | None = None, metric: str | None = None) -> Comparison:
    """Set named results against one of them, the first by default, all under that one's metric."""
    reference = next(iter(results), "") if reference is None else reference
    if reference not in results:
        raise SettingError(f"The reference must be one of the results given; got {reference!r}.")
    first, judged = results[reference], {}
    for name, result in results.items():
        positive = first.classes[first.positive] if result.data.classes == first.data.classes else None
        judged[name] = result.judged_by(metric or first.metric.key, positive)
    return Comparison(judged, reference)


def settings_of(result: Predictions) -> dict[str, str]:
    """All that defines an experiment, in words."""
    data, design, stack = result.data, result.design, result.stack
    split = f"by {data.schema.group}" if data.schema.group else "shuffled"
    found: dict[str, Any] = {
        "data": f"{data.name} ({len(data):,} rows, {data.features.shape[1]:,} columns; {data.fingerprint[:6]})",
        "target": data.target,
        "learners": ", ".join(stack.names),
        **{learner.label: _tuning(learner) for learner in stack.learners if _tuning(learner)},
        "meta learner": stack.meta_name + ("" if isinstance(stack.meta, str) else f" {_tuning(stack.meta)}".rstrip()),
        "features": stack.features,
        "new rows predicted by": stack.final,
        "passthrough": stack.passthrough,
        "folds": "given" if isinstance(design.folds, tuple) else design.folds,
        "split": f"in order of {data.schema.time}" if data.schema.time else split,
        "blending": design.blend,
        "test share": design.test_size,
        "balanced weights": design.balanced,
        "copied rows": design.copies,
        "seed": design.seed,
    }
    return {
        name: ("on" if value else "off") if isinstance(value, bool) else str(value) for name, value in found.items()
    }


def _tuning(learner: Learner) -> str:
    columns = {} if learner.columns is None else {"columns": list(learner.columns)}
    return ", ".join(f"{name}={value}" for name, value in (dict(learner.settings) | columns).items())
