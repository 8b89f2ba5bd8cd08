"""Which rows go wrong, and one row's way through the stack."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, cast

import numpy as np
import pandas as pd
import streamlit as st

from stackviz import plot
from stackviz.analysis.mistakes import listed
from stackviz.analysis.predictions import Rows
from stackviz.analysis.result import Result
from stackviz.data.notes import count
from stackviz.errors import DataError, SettingError
from stackviz.session import Session
from stackviz.study.scored import identifier_of
from stackviz.ui import reasons, render
from stackviz.ui.controls import choice, mirror, remembered_box
from stackviz.ui.screens.experiment.choices import choose_model, choose_rows, threshold_in_use

LISTS = {
    "classification": {"rescued": "Rescued by the stack", "broken": "Broken by it", "suspect": "Suspect labels"},
    "regression": {"helped": "Helped most", "hurt": "Hurt most", "suspect": "Suspect values"},
}
CHANGES = {
    "rescued": "that the stack gets right and the best single learner gets wrong",
    "broken": "that the best single learner gets right and the stack gets wrong",
    "helped": "where the stack is closer than the best single learner, the largest gain first",
    "hurt": "where the best single learner is closer than the stack, the largest loss first",
}
SUSPECT = "whose target every learner firmly rejects. It may be wrong there, or the row may be very unusual"
HEADERS = {
    "true": "True",
    "predicted": "Predicted",
    "residual": "Residual",
    "best_learner_said": "Best learner",
    "gain": "Gain",
}
MAX_UNSCROLLED = 8  # rows


def show(session: Session, result: Result) -> None:
    """The Errors tab."""
    own_list = {"largest": "Largest errors"} if result.is_regression else {"cell": "By class"}
    kind = choice("List", LISTS[result.data.task.name] | own_list, f"list of {result.data.task}")
    if kind == "largest":
        _largest(session, result)
    elif kind == "cell":
        _choose_cell(session, result)
    elif kind == "suspect":
        _rows(session, result, result.suspect_rows(), kind, SUSPECT)
    else:
        changed = result.changed_rows()
        _rows(session, result, changed[changed.change == kind].drop(columns="change"), kind, CHANGES[kind])
    render.chart(render.kept(result, plot.mistake_map), "mistake map")
    if not result.is_regression:
        details = st.expander("Each class, and every learner's confusion matrix", key="classes", on_change="rerun")
        if details.open:
            with details:
                _classes(result)


def cell(session: Session, result: Result, true: Any, predicted: Any, name: str, rows: Rows) -> None:
    """The rows behind one cell of a confusion matrix."""
    who = result.stack.titles.get(name, "the stack")
    words = f"of class {true} that {who} called {predicted}, the most confident first"
    _rows(session, result, result.cell_rows(true, predicted, name, rows), "cell", words)


def _choose_cell(session: Session, result: Result) -> None:
    classes = {label: str(label) for label in result.data.classes}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        true = remembered_box("True class", classes, width=190)
        others_first = {label: text for label, text in classes.items() if label != true} | classes
        predicted = remembered_box("Predicted class", others_first, width=190)
        name = choose_model(result)
        rows = choose_rows(result)
    cell(session, result, true, predicted, name, rows)


def _largest(session: Session, result: Result) -> None:
    with st.container(horizontal=True):
        name = choose_model(result)
        rows = choose_rows(result)
    who = result.stack.titles.get(name, "the stack")
    sizes = np.abs(result.scorer(rows).y - result.guesses(name, rows))
    errors = listed(result, np.argsort(-sizes), name, rows)
    _rows(session, result, errors, "largest", f"as {who} predicts them, the worst first")


def _rows(session: Session, result: Result, rows: pd.DataFrame, name: str, words: str) -> None:
    """A list of rows under the `words` that say which they are, beside the one that is ticked or chosen."""
    st.markdown(f"**{count(len(rows), 'row')}** {render.literal(words)}.")
    if rows.empty:
        return
    threshold = threshold_in_use(session, result)
    if threshold is not None:
        st.caption("This list gives each row its likeliest class. The reasons below use your threshold.")
    labels = rows.index[: render.MAX_ROWS]
    list_key = f"{name} {labels[0]} {len(rows)}"  # a chosen row is forgotten with its list
    left, right = st.columns(2, gap="medium")
    with left:
        columns: dict[str, Any] = {key: header for key, header in HEADERS.items() if key in rows}
        if result.is_regression:
            columns = {key: render.score(header, result.metric_named("rmse")) for key, header in columns.items()}
        else:
            columns["confidence"] = render.number("Confidence", 2)
        render.table(
            rows,
            f"{name}_rows",
            columns,
            height=330 if len(rows) > MAX_UNSCROLLED else "auto",
            key=list_key,
            on_tick=lambda place: st.session_state.update(row=(list_key, labels[place])),
        )
    with right:
        row = _choose_row(result, labels, list_key)
        render.chart(plot.trace(result, row), f"{name} trace")
    reasons.held_out_row(session, result, row, name, threshold)


def _choose_row(result: Result, labels: pd.Index, list_key: str) -> Hashable:
    """A box of the list's rows, in which any other scored row can be typed."""

    def choose(text: str) -> None:
        scored = result.predictions().dropna().index
        matches = scored[scored.map(str) == text.strip()]
        if matches.empty:
            matches = scored.intersection(_identified_by(result, text.strip()))
        if matches.empty:
            raise SettingError(f"No row {text} was held out. The list's first column has the rows' numbers.")
        st.session_state.row = (list_key, matches[0])

    chosen_in, row = st.session_state.get("row", ("", None))
    if chosen_in != list_key:
        row = labels[0]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("Tick a row, or type any row's number or ID", width="content")
        mirror(
            st.selectbox,
            "Row",
            str(row),
            choose,
            options=list(dict.fromkeys(map(str, [*labels, row]))),
            accept_new_options=True,
            label_visibility="collapsed",
            width=130,
        )
    return cast(Hashable, row)


def _identified_by(result: Result, text: str) -> pd.Index:
    """The row that has this text as its identifier, if the table has a column of those."""
    frame = result.data.frame
    with suppress(DataError):
        return frame.index[frame[identifier_of(result.data.schema, frame, None)].astype(str) == text]
    return frame.index[:0]


def _classes(result: Result) -> None:
    columns = {key: render.number(key.capitalize(), 2) for key in ("precision", "recall", "f1")} | {"rows": "Rows"}
    rows = choose_rows(result, "Rows of the classes")
    render.table(result.class_report(rows=rows).rename_axis("The stack, on class"), "classes", columns)
    render.chart(render.kept(result, plot.confusions, rows), "confusions")
