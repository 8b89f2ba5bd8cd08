"""One row's way through the stack."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.analysis.trace import Trace as Traced
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK
from stackviz.plot import marks, style
from stackviz.plot.mistakes import RIGHT_AND_WRONG
from stackviz.plot.style import Figure, Layout, Trace

MAX_CLASSES = 4  # that are drawn: the true class, and the likeliest others


def trace(result: Result, row: Hashable) -> Figure:
    """What each learner and the stack predicted for the row with this index label, while it was held out.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> sv.plot.trace(result, 0).reading
    'Its true class is setosa, in violet. The stack predicts setosa.'
    """
    traced = result.trace(row)
    table = traced.predictions.rename(index=result.titles)
    if result.is_regression:
        number = result.metric_named("rmse").number
        traces, layout = _numbers(result, table.iloc[:, 0], traced.true)
        subtitle = "Predictions while it was held out"
        reading = f"The dotted line is its actual value, {number(traced.true)}. "
        reading += f"The stack predicts {number(traced.decision)}."
    else:
        shown = table.iloc[:, _likeliest(traced)].rename_axis(columns="Class")
        traces, layout = marks.matrix(
            shown,
            np.where(shown.columns == traced.true, shown, -shown),
            RIGHT_AND_WRONG,
            (-1, 1),
            "{:.0%}".format,
            lambda title, label, value: f"{title} gives {label}: {value:.1%}",
        )
        subtitle = f"Probabilities while it was held out{_of_some_classes(traced)}"
        reading = f"Its true class is {traced.true}, in violet. The stack predicts {traced.decision}."
    if traced.weights is not None:
        traces.append(marks.ANCHOR_FOR_NOTES)
        layout |= marks.margin_notes([*(f"weight {weight:z.2f}" for weight in traced.weights), ""])
    height = style.rows_height(len(table))
    return style.figure(traces, f"Row {row} through the stack", subtitle, reading, height, table, **layout)


def arithmetic(result: Result, row: Hashable) -> Figure:
    """The meta learner's sum for one row, to check by hand: a term for each learner, the bias and the outcome.

    A meta learner that is no weighted sum raises `SettingError`; there `result.trace(row).terms` is None.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("diabetes"), folds=3).run(sv.Stack(["linear", "knn"]))
    >>> *terms, bias, prediction = sv.plot.arithmetic(result, 0).table["Term"]
    >>> round(sum(terms) + bias - prediction, 6) == 0
    True
    """
    traced = result.trace(row)
    if traced.terms is None or traced.bias is None or traced.weights is None:
        meta = result.stack.meta_title(result.data.task)
        raise SettingError(f"{meta} is not a weighted sum, so it has no arithmetic to show.")
    inputs = traced.predictions.drop(index=STACK)
    outcome = traced.predictions.loc[STACK]
    if result.is_regression:
        labels = [*style.titles(result, result.learners), "Bias", result.titles[STACK]]
        terms = [*traced.terms.iloc[:, 0], traced.bias.iloc[0], outcome.iloc[0]]
        columns = {"Prediction": list(inputs.iloc[:, 0]), "Weight": list(traced.weights), "Term": terms}
        number = result.metric_named("rmse").number
        written = [
            [number(value) for value in columns["Prediction"]],
            [f"× {weight:z.4f}" for weight in traced.weights],
            [f"= {number(term)}" for term in terms[:-2]] + [number(terms[-2], signed=True), number(terms[-1])],
        ]
        headings = list(columns)
        subtitle = f"Its actual value is {number(traced.true)}"
    else:
        labels = [*style.titles(result, result.learners), "Bias", "Sum", result.titles[STACK]]
        sums = traced.terms.sum() + traced.bias
        columns = {"Weight": list(traced.weights)}
        for place, label in enumerate(outcome.index):
            columns[f"Probability of {label}"] = list(inputs.iloc[:, place])
            ending = [traced.bias.iloc[place], sums.iloc[place], outcome.iloc[place]]
            columns[f"Term for {label}"] = [*traced.terms.iloc[:, place], *ending]
        shown = outcome.index[_likeliest(traced)]
        between = " → " if len(shown) <= 2 else "<br>→ "
        written = [[f"{weight:z.3f}" for weight in traced.weights]]
        for label in shown:
            *terms, bias, total, probability = columns[f"Term for {label}"]
            pairs = zip(columns[f"Probability of {label}"], terms, strict=True)
            own = [f"{given:.1%}{between}{term:+z.3f}" for given, term in pairs]
            written.append([*own, f"{bias:+z.3f}", f"{total:+z.3f}", f"{probability:.1%}"])
        has_class_weights = result.weights().index.nlevels > 1
        headings = [f"Weight for {traced.decision}" if has_class_weights else "Weight", *map(str, shown)]
        subtitle = f"Probability → term{_of_some_classes(traced)}. Its true class is {traced.true}"

    table = pd.DataFrame({name: pd.Series(values) for name, values in columns.items()}).set_axis(labels)
    return style.figure(
        [_written(written, len(labels))],
        f"The arithmetic of row {row}",
        subtitle,
        traced.rule,
        110 + 34 * len(labels),
        table,
        xaxis=marks.column_axis(headings) | {"side": "top"},
        yaxis=style.top_down(labels),
        shapes=[marks.row_band(len(labels) - 1), marks.row_band(len(result.learners), style.MUTED)],
        margin={"l": 8, "r": 12, "t": 100, "b": 8},
    )


def _numbers(result: Result, predictions: pd.Series, actual: float) -> tuple[list[Trace], Layout]:
    number = result.metric_named("rmse").number
    hints = [f"{style.text(title)}<br>{number(value)}" for title, value in predictions.items()]
    colours = list(style.colours(result.names).values())
    dots = marks.dots(predictions, range(len(predictions)), hints, color=colours, size=13)
    low = min(predictions.min(), actual)
    high = max(predictions.max(), actual)
    room = (high - low) / 10 or 1
    layout = {
        "xaxis": style.number_axis(result.data.target, range=[low - room, high + room], nticks=5),
        "yaxis": style.top_down(list(predictions.index)),
        "shapes": [style.upright(actual), marks.row_band(len(predictions) - 1)],
    }
    return [dots], layout


def _written(columns: list[list[str]], n_rows: int) -> Trace:
    """Columns of text, each from the top. The last row is bold."""
    places = [(x, y) for x, column in enumerate(columns) for y in range(len(column))]
    texts = [f"<b>{columns[x][y]}</b>" if y == n_rows - 1 else columns[x][y] for x, y in places]
    return {
        "x": [x for x, _ in places],
        "y": [y for _, y in places],
        "text": [one.replace("-", "−") for one in texts],
        "mode": "text",
        "textfont": {"size": 12},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def _likeliest(traced: Traced) -> list[int]:
    """The places of the classes to draw: the true one, the stack's, and those that any learner finds likeliest."""
    classes = traced.predictions.columns
    rank = traced.predictions.max().to_numpy() + (classes == traced.true) + (classes == traced.decision)
    return sorted(np.argsort(-rank, kind="stable")[:MAX_CLASSES].tolist())


def _of_some_classes(traced: Traced) -> str:
    n_classes = traced.predictions.shape[1]
    return f", for {MAX_CLASSES} of the {n_classes} classes" if n_classes > MAX_CLASSES else ""
