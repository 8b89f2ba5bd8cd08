"""One row's arithmetic, written out."""

from collections.abc import Hashable
from decimal import Decimal

import numpy as np
import pandas as pd

from stackviz.analysis.by_hand import Arithmetic, Sum, by_hand
from stackviz.analysis.result import Result
from stackviz.analysis.trace import Trace
from stackviz.learners.combiners import Pool
from stackviz.plot import style
from stackviz.plot.style import Figure
from stackviz.plot.teaching.board import SCORED, SIZE, TINT, WIDTH, Board, Span, middle, n_letters, spans

MAX_CLASSES = 3  # that are written out
HEADING = 34  # pixels
ROW = 32  # pixels
LABELS = 21.0  # the width of the rows' labels
OTHERS = 10.0  # the width of the column for all other classes

Line = tuple[str, str]  # a calculation, and what it comes to


def arithmetic(result: Result, row: Hashable) -> Figure:
    """The meta learner's sum for one row: a term for each learner, the bias and the outcome.

    Every number follows by hand from those shown before it. A meta learner that is no weighted sum raises
    `SettingError`; there `result.trace(row).terms` is None.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("diabetes"), folds=3).run(sv.Stack(["linear", "knn"]))
    >>> *terms, bias, prediction = sv.plot.arithmetic(result, 0).table["Term"]
    >>> round(sum(terms) + bias - prediction, 6) == 0
    True
    """
    worked = by_hand(result, row)
    traced = result.trace(row)
    shown = _shown(worked, traced)
    others = [label for label in worked.sums if label not in shown]
    labels = [*style.titles(result, result.learners), "Bias", *_endings(result, worked)]
    n_learners = len(result.learners)
    height = ROW if n_learners <= 8 else 24
    downs: list[Span] = [(HEADING + height * place, HEADING + height * (place + 1)) for place in range(len(labels))]
    right = min(WIDTH - OTHERS if others else WIDTH, LABELS + 40 * len(shown))
    edge = WIDTH if others else right

    board = Board()
    board.box((0, edge), downs[n_learners + 1], style.FAINT)
    board.box((0, edge), downs[-1], TINT)
    for down, colour in zip(downs, style.colours(result.learners).values(), strict=False):
        board.box((0, 0.9), down, colour)
    for down, title in zip(downs, style.shortened(labels, 26), strict=True):
        board.write(1.6, middle(down), title, align="left")
    for across, label in zip(spans(LABELS, right, len(shown)), shown, strict=True):
        heading = (
            "weight × prediction" if result.is_regression else f"Class {style.short(label, n_letters(across) - 6)}"
        )
        board.write(across[1] - 1, HEADING / 2, f"<b>{heading}</b>", align="right")
        if result.is_regression or label == traced.decision:
            board.box(across, downs[-1], SCORED)
        _column(board, across, downs, _lines(result, worked, label))
    if others:
        board.write(WIDTH - 1, HEADING / 2, f"<b>{len(others)} more</b>", align="right")
        if worked.whole:
            part = worked.whole - sum(worked.sums[label].part or 0 for label in shown)
            board.write(WIDTH - 1, middle(downs[-2]), _written(part), align="right")

    truth = result.metric_named("rmse").number(traced.true) if result.is_regression else traced.true
    return board.figure(
        f"The arithmetic of row {row}",
        f"Its true {result.data.target} is {truth}",
        _reading(result, worked),
        _table(result, worked, labels),
    )


def _shown(worked: Arithmetic, traced: Trace) -> list[Hashable]:
    """The stack's class, the true one, and the likeliest others, in the order of all classes."""
    ranked = sorted(worked.sums, key=lambda label: worked.sums[label].exact + (label == traced.true), reverse=True)
    return [label for label in worked.sums if label in ranked[:MAX_CLASSES]]


def _endings(result: Result, worked: Arithmetic) -> list[str]:
    """The labels of the lines under the bias."""
    if result.is_regression:
        return ["Sum: the stack predicts"]
    return ["Sum", "exp(sum)", "Stack's probability"] if worked.takes_logs else ["Sum", "Stack's probability"]


def _lines(result: Result, worked: Arithmetic, label: Hashable) -> list[Line]:
    own = worked.sums[label]
    lines = []
    for weight, value, term in zip(own.weights, own.inputs, own.terms, strict=True):
        factor = f"ln({_written(value)})" if worked.takes_logs else _written(value)
        lines.append((f"{_written(weight)} × {factor} =", _written(term)))
    lines += [("", _written(own.bias)), ("", f"<b>{_written(own.total)}</b>")]
    if result.is_regression:
        return lines
    scaling = ""
    if own.part is not None and worked.whole:
        scaling = f"{_written(own.part)} ÷ {_written(worked.whole)} ="
    if own.part is not None and worked.takes_logs:
        lines.append((f"exp({_written(own.total)}) =", _written(own.part)))
    return [*lines, (scaling, f"<b>{worked.percent(label)}%</b>")]


def _column(board: Board, across: Span, downs: list[Span], lines: list[Line]) -> None:
    """Calculations, and beside them their outcomes with the digits in line."""
    longest = max(len(outcome.removeprefix("<b>").removesuffix("</b>")) for _, outcome in lines)
    needed = longest + max(len(calculation) for calculation, _ in lines) + 2
    size = SIZE * min(1.15, n_letters(across) / needed)
    equals_at = across[1] - 1.6 - longest * size * 0.058
    for down, (calculation, outcome) in zip(downs, lines, strict=True):
        board.write(equals_at, middle(down), calculation, size, "right")
        board.write(across[1] - 1, middle(down), outcome, size, "right")


def _written(value: Decimal) -> str:
    return f"{value:z,f}".replace("-", "−")


def _reading(result: Result, worked: Arithmetic) -> str:
    stack = result.stack
    averaged = "Each learner's number is the mean of its fold models." if stack.final == "average" else ""
    if result.is_regression:
        (own,) = worked.sums.values()
        exact = result.metric_named("rmse").number(own.exact)
        is_off = exact != f"{own.total:z,f}"
        return style.sentences(
            averaged, f"With no rounding, the stack predicts {exact}." if is_off else "Each line is rounded."
        )
    pieces = ["Each line is a weight times a learner's probability."]
    if worked.takes_logs:
        pieces = [
            "Each line is a weight times the natural log (ln) of a learner's probability.",
            f"A probability under {Pool.FLOOR} counts as {Pool.FLOOR} (less for a rare class).",
        ]
    if stack.features == "labels" or stack.meta == "vote":
        pieces.append("Only labels count here: a learner gives 1 to its class, and 0 to the others.")
    if worked.whole:
        pieces.append(f"{worked.whole} is the total over all classes.")
    return style.sentences(*pieces, averaged)


def _table(result: Result, worked: Arithmetic, labels: list[str]) -> pd.DataFrame:
    """The numbers as they are written, for every class."""

    def terms(label: Hashable, own: Sum) -> list[Decimal]:
        ending = [own.part or Decimal(0)] if worked.takes_logs else []
        if not result.is_regression:
            ending.append(worked.percent(label) / 100)
        return [*own.terms, own.bias, own.total, *ending]

    columns = {}
    for label, own in worked.sums.items():
        names = [f"Weight for {label}", f"Probability of {label}", f"Term for {label}"]
        if result.is_regression:
            names = ["Weight", "Prediction", "Term"]
        for name, values in zip(names, [own.weights, own.inputs, terms(label, own)], strict=True):
            columns[name] = pd.Series(np.array(values, dtype=float))
    return pd.DataFrame(columns).set_axis(labels)
