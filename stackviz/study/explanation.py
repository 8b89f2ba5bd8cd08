"""Why one row got its prediction, as tables and in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import floor, log10
from typing import Any

import numpy as np
import pandas as pd

from stackviz.data import Schema
from stackviz.learners.stack import STACK

MAX_VALUE_LENGTH = 40  # characters
MIN_SHARE = 0.25  # of the largest reason, for another to be named beside it
MIN_DISAGREEMENT = 0.1  # between two learners' probabilities
MIN_NUMBER_DISAGREEMENT = 0.25  # between two learners' numbers, as a share of all that the columns add and take
NEGLIGIBLE = 1e-9  # as a share of the prediction: rounding, not a reason
YES = ("yes", "y", "true", "t")


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What each column added to one row's prediction. For each model, `base` plus its `reasons` is its prediction.

    Attributes:
        values: The row's value in each feature.
        reasons: A row for each feature, the largest reason first, and a column for "stack" and for each learner.
        base: Each model's mean prediction for typical rows.
        decision: The class or number that the stack predicts.
        output: The code of the class whose probability is explained; 0 for a number.
        schema: The columns, the target and its classes.
        titles: What each model is called on screen.
    """

    values: pd.Series
    reasons: pd.DataFrame
    base: pd.Series
    decision: Any
    output: int
    schema: Schema
    titles: Mapping[str, str]

    def __repr__(self) -> str:
        return f"<Explanation: {self.sentence}>"

    @cached_property
    def predictions(self) -> pd.Series:
        """Each model's probability or number."""
        return self.base + self.reasons.sum()

    @property
    def is_probability(self) -> bool:
        """Whether a class's probability is explained, and not a number."""
        return self.schema.task != "regression"

    @property
    def subject(self) -> str:
        """What is explained, such as "probability of churn" or "price"."""
        name = output_name(self.schema, self.output)
        return f"probability of {name}" if self.is_probability else name

    @property
    def sentence(self) -> str:
        """The stack's prediction with its main reasons, and any strong reason against."""
        prediction = self.predictions[STACK]
        base = self.base[STACK]
        who = f"The stack predicts “{self.decision}”. It" if self.schema.task.is_binary else "The stack"
        opening = f"{who} puts the {self.subject} at {self.amount(prediction)}"
        reasons = self.reasons[STACK]
        largest = reasons.abs().max()
        if largest <= NEGLIGIBLE * abs(prediction):
            return f"{opening}, as for typical rows: no column moves it."
        is_above = prediction >= base
        toward = (reasons if is_above else -reasons).sort_values(ascending=False, kind="stable")
        main = [toward.index[0], *(name for name in toward.index[1:2] if toward[name] >= MIN_SHARE * toward.iloc[0])]
        causes = " and ".join(map(self._cause, main))
        sentence = f"{opening}, against {self.amount(base)} for typical rows, mainly because {causes}"
        if -toward.iloc[-1] >= MIN_SHARE * largest:
            sentence += f", although {self._cause(toward.index[-1])}"
        return f"{sentence}."

    @property
    def disagreement(self) -> str:
        """The two learners that are furthest apart, and the column that parts them most. Empty if all are close."""
        learners = self.predictions
        high, low = self._furthest_apart
        gap = learners[high] - learners[low]
        least = MIN_DISAGREEMENT if self.is_probability else MIN_NUMBER_DISAGREEMENT * self.reasons[STACK].abs().sum()
        if gap <= least:
            return ""
        opening = (
            f"{self.titles[high]} says {self.amount(learners[high])} "
            f"and {self.titles[low]} says {self.amount(learners[low])}."
        )
        column = self.disputed_column
        if self.base[high] - self.base[low] > self.reasons[high][column] - self.reasons[low][column]:
            bases = f"{self.amount(self.base[high])} against {self.amount(self.base[low])}"
            return f"{opening} They differ even on typical rows: {bases}."
        changes = f"{self.change(self.reasons[high][column])} against {self.change(self.reasons[low][column])}"
        return f"{opening} They differ most on {column}: {changes}."

    @property
    def disputed_column(self) -> str:
        """The column that does most to part the highest learner from the lowest."""
        high, low = self._furthest_apart
        return str((self.reasons[high] - self.reasons[low]).idxmax())

    def since(self, before: "Explanation") -> str:
        """How the stack's answer has moved from that for the same row with other values."""
        is_same = self.values.eq(before.values) | (self.values.isna() & before.values.isna())
        changes = " and ".join(f"{name} set to {value_text(value)}" for name, value in self.values[~is_same].items())
        old = self.amount(before.predictions[STACK])
        new = self.amount(self.predictions[STACK])
        move = f"stays at {old}" if old == new else f"goes from {old} to {new}"
        sentence = f"With {changes or 'the same values'}, the {self.subject} {move}"
        if self.is_probability and self.decision != before.decision:
            sentence += f", and the prediction becomes “{self.decision}”"
        return f"{sentence}."

    def amount(self, prediction: float) -> str:
        """A prediction as text."""
        if self.is_probability:
            return f"{prediction:z.1%}"
        return f"{prediction:z,.{self._decimals}f}".replace("-", "−")

    def change(self, reason: float, unit: bool = True) -> str:
        """A reason as text, with its sign. That of a probability is in percentage points."""
        if self.is_probability:
            text = f"{100 * reason:+z.1f} points" if unit else f"{100 * reason:+z.1f}"
        else:
            text = f"{reason:+z,.{self._decimals}f}"
        return text.replace("-", "−")

    @property
    def _furthest_apart(self) -> tuple[str, str]:
        learners = self.predictions.drop(STACK)
        return str(learners.idxmax()), str(learners.idxmin())

    @cached_property
    def _decimals(self) -> int:
        return decimals_for(float(self.reasons.abs().to_numpy().max()) or abs(self.base[STACK]))

    def _cause(self, column: str) -> str:
        return f"{column} is {value_text(self.values[column])} ({self.change(self.reasons[STACK][column])})"


def output_name(schema: Schema, output: int) -> str:
    """What one output is of, in words that stand alone: "price", "churn" for its yes, "malignant", or "grade = 3"."""
    if schema.task == "regression":
        return schema.target
    label = str(schema.classes[output])
    if schema.task.is_binary and label.lower() in YES:
        return schema.target
    is_a_word = len(label) > 3 and label[0].isalpha() and label.lower() not in ("false", "none")
    return label if is_a_word else f"{schema.target} = {label}"


def value_text(value: Any) -> str:
    """One cell, short enough for a sentence."""
    if pd.isna(value) or value == "":
        return "missing"
    if isinstance(value, date):
        return str(pd.Timestamp(value).isoformat(" ", "minutes")).removesuffix(" 00:00")
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1e5 <= abs(float(value)) < 1e15 else f"{value:z.6g}"
    text = " ".join(str(value).split())
    if len(text) > MAX_VALUE_LENGTH:
        text = f"{text[: MAX_VALUE_LENGTH - 1]}…"
    return f"“{text}”" if text.count(" ") > 1 else text


def decimals_for(size: float) -> int:
    """The decimals that give three digits to a number of this size."""
    return int(np.clip(2 - floor(log10(size or 1)), 0, 12))
