"""A row's arithmetic in rounded numbers, each worked out from the rounded numbers before it.

Rounding exact terms one by one would give a column that does not add up. So the sum is done as a reader would do
it, with as many digits as it takes to arrive at the stack's own prediction.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal

import numpy as np

from stackviz.analysis.predictions import Predictions
from stackviz.analysis.trace import locate, trace
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK

DIGITS = range(3, 9)  # decimal places to try
NEAR_ENOUGH = 0.001  # of the target's standard deviation

_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)  # room for any float


@dataclass(frozen=True)
class Sum:
    """The arithmetic for one class, or for the number. Lists have an entry for each learner.

    Attributes:
        inputs: What each weight multiplies or, in a pool of probabilities, what it multiplies the log of.
        total: The terms plus the bias.
        part: What this class brings to a scaling of all classes to 100%; None if there is no scaling.
        exact: The stack's own probability or number, not rounded.
    """

    weights: list[Decimal]
    inputs: list[Decimal]
    terms: list[Decimal]
    bias: Decimal
    total: Decimal
    part: Decimal | None
    exact: float


@dataclass(frozen=True)
class Arithmetic:
    """One row's sums, by class or by the target's name. A class that the meta learner never saw has none."""

    sums: dict[Hashable, Sum]
    takes_logs: bool

    @property
    def whole(self) -> Decimal:
        """What the parts are divided by. It is 0 where there is no scaling."""
        return sum((one.part or Decimal(0) for one in self.sums.values()), Decimal(0))

    def percent(self, label: Hashable) -> Decimal:
        """A class's probability in whole percent, from the rounded numbers."""
        own = self.sums[label]
        if own.part is None:
            return rounded(100 * own.total, 0)
        return rounded(100 * own.part / self.whole if self.whole else 100 * own.exact, 0)


def rounded(value: float | Decimal, digits: int) -> Decimal:
    """A number at so many decimal places, with halves rounded as at school.

    >>> print(rounded(Decimal("0.125"), 2))
    0.13
    """
    return Decimal(value).quantize(Decimal(1).scaleb(-digits), context=_ROUNDING)


def by_hand(result: Predictions, row: Hashable) -> Arithmetic:
    """The arithmetic of the row with this index label. A meta learner that is no weighted sum raises `SettingError`."""
    traced = trace(result, row)
    if traced.inputs is None or traced.bias is None:
        meta = result.stack.meta_title(result.data.task)
        raise SettingError(f"{meta} is not a weighted sum, so it has no arithmetic to show.")
    inputs = traced.inputs.to_numpy().T
    biases = traced.bias.to_numpy()
    exact = traced.predictions.loc[STACK].to_numpy()
    _, fold_id = locate(result, row)
    weights = np.broadcast_to(np.asarray(result.meta_fits[fold_id].weights), inputs.shape)
    takes_logs = result.stack.meta == "pool" and not result.is_regression
    is_scaled = result.stack.meta == "mlr" and not result.is_regression

    def worked(output: int, digits: int) -> Sum:
        places = result.metric_named("rmse").decimals() if result.is_regression else digits
        own_weights = [rounded(weight, digits) for weight in weights[output]]
        own_inputs = [rounded(value, places) for value in inputs[output]]
        if takes_logs:  # 0 has no log, so the floor of a very rare class keeps its digits
            own_inputs = [short or rounded(value, 12) for short, value in zip(own_inputs, inputs[output], strict=True)]
        factors = [value.ln() for value in own_inputs] if takes_logs else own_inputs
        terms = [rounded(weight * factor, places) for weight, factor in zip(own_weights, factors, strict=True)]
        bias = rounded(biases[output], places)
        total = sum(terms, bias)
        part = total if is_scaled else None
        if takes_logs:
            part = rounded(total.exp(), digits)
        return Sum(own_weights, own_inputs, terms, bias, total, part, float(exact[output]))

    seen = {label: output for output, label in enumerate(traced.inputs.columns) if np.isfinite(biases[output])}
    for digits in DIGITS:
        arithmetic = Arithmetic({label: worked(output, digits) for label, output in seen.items()}, takes_logs)
        if _arrives(result, arithmetic):
            break
    return arithmetic


def _arrives(result: Predictions, arithmetic: Arithmetic) -> bool:
    """Whether the rounded sums end where the stack does."""
    if result.is_regression:
        (own,) = arithmetic.sums.values()
        last_digit = 10.0 ** -result.metric_named("rmse").decimals()
        room = max(NEAR_ENOUGH * result.data.y.std(), len(own.terms) * last_digit / 2)
        return bool(abs(float(own.total) - own.exact) <= room)
    if arithmetic.takes_logs and not arithmetic.whole:
        return False
    return all(arithmetic.percent(label) == rounded(100 * own.exact, 0) for label, own in arithmetic.sums.items())
