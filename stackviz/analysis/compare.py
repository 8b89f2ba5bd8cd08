"""Several results side by side. Only those on the same data and the same folds are ever paired."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stackviz.analysis.intervals import UNDEFINED, Interval
from stackviz.analysis.metrics import Metric
from stackviz.analysis.mistakes import largest_first, listed
from stackviz.analysis.predictions import Predictions
from stackviz.analysis.result import Result
from stackviz.analysis.verdict import Outcome, margin_of, outcome_of
from stackviz.data.notes import joined
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK, Learner
from stackviz.learners.stored import is_stored


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Named `results`, all under one metric, set against the one named `reference`. `compare` makes it."""

    results: Mapping[str, Result]
    reference: str

    @property
    def metric(self) -> Metric:
        """The metric of every figure."""
        return self.results[self.reference].metric

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each stack's nested score and, where it is paired, its gain over the reference; both with intervals."""
        return pd.DataFrame([self._row(name) for name in self.results], index=list(self.results))

    def paired(self, name: str) -> bool:
        """Whether this result scored the same rows in the same folds as the reference."""
        one = self.results[name]
        reference = self.results[self.reference]
        return one.data.fingerprint == reference.data.fingerprint and one.plan.key == reference.plan.key

    def settings(self) -> pd.DataFrame:
        """The settings that differ, a column for each result."""
        table = pd.DataFrame({name: settings_of(result) for name, result in self.results.items()}).fillna("")
        return table[table.nunique(axis=1) > 1]

    def outcome(self, name: str) -> Outcome:
        """What the rows prove of this result against the reference. One that is not paired is "unclear"."""
        margin = margin_of(self.results[self.reference], self.table["score"][self.reference])
        return outcome_of(self._tabled_gain(name), margin)

    def sentence(self, name: str) -> str:
        """How this result does against the reference, in words. For imported predictions, test rows come first."""
        sentence = self._cross_validated(name)
        if not (self.paired(name) and any(result.is_imported for result in self._pair(name))):
            return sentence
        sentence = f"In cross-validation, which is not nested: {sentence}"
        one, reference = self._pair(name)
        if not one.has_test:
            return sentence
        (gain,) = one.scorer("test").gains([one.outputs(STACK, "test")], reference.outputs(STACK, "test"))
        value, low, high = (self.metric.number(number, signed=True) for number in gain)
        return f"On the test rows “{name}” gains {value} ({low} to {high}) over “{self.reference}”. {sentence}"

    def _cross_validated(self, name: str) -> str:
        one = f"“{name}”"
        other = f"“{self.reference}”"
        metric = self.metric
        if not self.paired(name):
            return f"{one} and {other} were scored on other data or other folds, so they are not paired."
        if np.array_equal(self.results[name].outputs(STACK), self.results[self.reference].outputs(STACK)):
            return f"{one} and {other} make the same predictions."
        gain, low, high = self._tabled_gain(name)
        if np.isnan(gain):
            return f"{metric.title} is undefined for {one} or {other}. Try another metric."
        span = f"gain {metric.number(low, signed=True)} to {metric.number(high, signed=True)}"
        return {
            "better": f"{one} beats {other} by {metric.amount(gain)} ({span}).",
            "worse": f"{one} trails {other} by {metric.amount(-gain)} ({span}).",
            "equal": f"{one} and {other} are equal in practice ({span}).",
            "unclear": f"These rows cannot tell {one} from {other} ({span}).",
        }[self.outcome(name)]

    def conclusion(self) -> str:
        """What the whole comparison shows, in words."""
        others = [name for name in self.results if name != self.reference and self.paired(name)]
        reference = f"“{self.reference}”"
        if not others:
            return f"No other was scored on the same data and folds as {reference}, so no gain can be measured."
        if len(others) == 1:
            return self.sentence(others[0])
        outcomes = {name: self.outcome(name) for name in others}
        if better := [name for name in others if outcomes[name] == "better"]:
            lead = self.sentence(self.table["gain"][better].idxmax())
            return f"{lead} That is the largest proven gain."
        beaten = [f"“{name}”" for name in others if outcomes[name] == "worse"]
        if len(beaten) == len(others):
            return f"{reference} beats {joined(beaten)}."
        nobody = "None" if self.table["paired"].all() else "None on the same folds"
        lead = f"{nobody} is proven to beat {reference}."
        return f"{lead} It beats {joined(beaten)}." if beaten else lead

    def fold_scores(self, name: str) -> pd.DataFrame:
        """A row for each fold, with the reference's score and this result's."""
        one, reference = self._pair(name)
        return pd.DataFrame({self.reference: reference.fold_scores()[STACK], name: one.fold_scores()[STACK]})

    def confusion_difference(self, name: str) -> pd.DataFrame:
        """This result's confusion counts minus the reference's. For classification only."""
        one, reference = self._pair(name)
        return one.confusion() - reference.confusion()

    def disagreements(self, name: str) -> pd.DataFrame:
        """The rows that the two predict differently; for regression, the largest difference first."""
        one, reference = self._pair(name)
        theirs = reference.guesses(STACK)
        gaps = one.guesses(STACK) - theirs
        places = largest_first(gaps != 0, np.abs(gaps)) if one.is_regression else np.flatnonzero(gaps)
        return listed(one, places, reference_said=one.labelled(theirs[places]))

    def __repr__(self) -> str:
        sentences = [self.sentence(name) for name in self.results if name != self.reference]
        return "\n".join([*sentences, "", self.table.round(4).to_string()])

    def _row(self, name: str) -> dict[str, Any]:
        result = self.results[name]
        predictions = result.outputs(STACK)
        score = result.scorer().interval(predictions)
        gain = self._gain(name)
        return {
            "score": score.value,
            "low": score.low,
            "high": score.high,
            "test_score": result.scorer("test").score(result.outputs(STACK, "test")) if result.has_test else np.nan,
            "paired": self.paired(name),
            "gain": gain.value,
            "gain_low": gain.low,
            "gain_high": gain.high,
            **result.times().loc[STACK].to_dict(),
        }

    def _gain(self, name: str) -> Interval:
        if name == self.reference:
            return Interval(0.0, 0.0, 0.0)
        if not self.paired(name):
            return UNDEFINED
        one, reference = self._pair(name)
        return reference.scorer().gains([one.outputs(STACK)], reference.outputs(STACK))[0]

    def _tabled_gain(self, name: str) -> Interval:
        return Interval(*self.table.loc[name, ["gain", "gain_low", "gain_high"]])

    def _pair(self, name: str) -> tuple[Result, Result]:
        if not self.paired(name):
            raise SettingError(self.sentence(name))
        return self.results[name], self.results[self.reference]


def compare(results: Mapping[str, Result], reference: str | None = None, metric: Any = None) -> Comparison:
    """Set named results of one task against one of them.

    Args:
        results: The results, by the names that sentences and tables give them.
        reference: The name of the one to measure against; by default the first.
        metric: A metric's key or a scorer; by default the reference's own.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> narrow = sv.Stack([sv.Learner("lda", columns="sepal width (cm)")])
    >>> sv.compare({"one column": study.run(narrow), "all": study.run(sv.Stack(["lda"]))}).outcome("all")
    'better'
    """
    if reference is None:
        reference = next(iter(results), "")
    if reference not in results:
        raise SettingError(f"The reference must be one of the results given; got {reference!r}.")
    first = results[reference].judged_by(metric)
    judged = {}
    for name, result in results.items():
        if result.is_regression != first.is_regression:
            raise SettingError(
                f"“{name}” is {result.data.task} and “{reference}” is {first.data.task}, so no metric compares them."
            )
        same_classes = not first.is_regression and result.data.classes == first.data.classes
        judged[name] = result.judged_by(first.metric.source, first.classes[first.positive] if same_classes else None)
    return Comparison(judged, reference)


def settings_of(result: Predictions) -> dict[str, str]:
    """All that defines an experiment, in words."""
    data = result.data
    design = result.design
    stack = result.stack
    meta = stack.meta_title(data.task)
    if isinstance(stack.meta, Learner):
        meta = f"{meta} {_tuning(stack.meta)}".rstrip()
    elif not isinstance(stack.meta, str):
        meta = f"Second layer: {stack.meta.describe(data.task)}"
    settings: dict[str, Any] = {
        "data": f"{data.name} ({len(data):,} rows, {data.features.shape[1]:,} columns; {data.fingerprint[:6]})",
        "target": data.target,
        "learners": ", ".join(stack.titles.values()),
        **{learner.title: _tuning(learner) for learner in stack.learners if _tuning(learner)},
        "meta learner": meta,
        "features": "predictions" if result.is_regression else stack.features,
        "new rows predicted by": stack.final,
        "passthrough": stack.passthrough,
        "folds": design.folds if isinstance(design.folds, int | str) else "given",
        "split": _split(result),
        "blending": design.blend,
        "test share": design.test_size,
        "row weights": result.table.weights is not None,
        "balanced weights": design.balanced,
        "copied rows": design.copies,
        "seed": design.seed,
    }
    if result.is_regression:
        del settings["balanced weights"]
    return {name: _in_words(value) for name, value in settings.items()}


def _split(result: Predictions) -> str:
    schema = result.data.schema
    ways = []
    if schema.group:
        ways.append(f"by {schema.group}")
    if schema.time:
        ways.append(f"in order of {schema.time}")
    return " and ".join(ways) or "shuffled"


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value)


def _tuning(learner: Learner) -> str:
    settings = {} if is_stored(learner) else dict(learner.settings)
    if learner.columns is not None:
        settings["columns"] = list(learner.columns)
    return ", ".join(f"{name}={value}" for name, value in settings.items())
