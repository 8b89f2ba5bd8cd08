"""Why one row got its prediction: a sentence, each column's part for every model, and values to try."""

from collections.abc import Hashable
from dataclasses import replace
from datetime import date
from math import floor, log10
from typing import Any

import pandas as pd
import streamlit as st
from cachetools import LRUCache

from stackviz import plot
from stackviz.analysis.result import Result
from stackviz.analysis.trace import locate
from stackviz.data import Column
from stackviz.engine.design import TEST
from stackviz.errors import StackvizError
from stackviz.session import Session
from stackviz.study import held_out
from stackviz.study.explanation import Explanation, value_text
from stackviz.study.reasons import Explainer, with_values
from stackviz.ui import render
from stackviz.ui.progress import AT_ONCE, on_request

MAX_CHOICES = 300  # columns that can be changed: those of the largest reasons
EARLIEST = date(1900, 1, 1)
LATEST = date(2100, 1, 1)

Changes = dict[str, Any]


def held_out_row(session: Session, result: Result, row: Hashable, key: str, threshold: float | None) -> None:
    """The reasons for a scored row, by its index label, from the stack that predicted it while it was held out."""
    if session.is_stored_only or session.shown is None:
        st.caption("Reasons by column need the trained learners, and this experiment holds only their predictions.")
        return
    position, fold = locate(result, row)
    st.markdown(f"##### Why row {render.literal(row)} got its prediction", anchors=False)
    runner = session.runner
    explainer = on_request(
        session,
        ("fold explainer", session.shown.key, fold, result.positive),
        "Find the reasons for this row",
        lambda job: held_out.fold_explainer(result, fold, runner, job.progress),
        unasked=held_out.seconds_to_train(result, fold) < AT_ONCE,
    )
    whose = "The stack that was scored on the test rows" if fold == TEST else f"The stack of fold {fold + 1}"
    if explainer is None:
        st.caption(f"{whose} never saw this row. It is trained once more to give its reasons.")
        return
    truth = value_text(result.labelled(result.data.y[position]))
    kind = "value" if result.is_regression else "class"
    origin = f"{whose} gives these reasons. It never saw this row, whose true {kind} is {truth}."
    show(replace(explainer, threshold=threshold), result.data.features.take([position]), origin, key)


@st.fragment
def show(explainer: Explainer, row: pd.DataFrame, origin: str, key: str) -> None:
    """The reasons for a table of one typed row. `origin` says which model gives them, and whether it saw the row."""
    identity = f"{key} {id(explainer.trained)} {pd.util.hash_pandas_object(row.iloc[0].astype(str)).sum()}"
    tried: LRUCache[str, Changes] = st.session_state.setdefault("tried values", LRUCache(50))
    changes = tried.setdefault(identity, {})
    try:
        actual = _explained(explainer, row, identity, {}, None)
    except StackvizError as error:
        st.error(render.literal(error), icon=":material/error:")
        return
    rule = "" if explainer.threshold is None else f"Your threshold is {explainer.threshold:.1%}."
    st.markdown(render.literal(f"{rule} {actual.sentence}"))
    st.caption(render.literal(f"{actual.disagreement} {origin}"))
    why = actual
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _controls(actual, changes, identity)
        outcome = st.container(key=f"{key} outcome")
    if changes:
        try:
            why = _explained(explainer, row, identity, changes, actual.output)
            outcome.markdown(render.literal(why.since(actual)))
        except StackvizError as error:
            outcome.error(render.literal(error), icon=":material/error:")
    render.chart(plot.reasons(why, is_changed=why is not actual), f"{key} reasons")


def _explained(
    explainer: Explainer, row: pd.DataFrame, identity: str, changes: Changes, output: int | None
) -> Explanation:
    latest: LRUCache[Any, Explanation] = st.session_state.setdefault("explanations", LRUCache(4))
    key = (explainer.trained, explainer.threshold, identity, repr(changes))
    if key not in latest:
        latest[key] = explainer.explain(with_values(row, changes), output)
    return latest[key]


def _controls(actual: Explanation, changes: Changes, identity: str) -> None:
    """A column, a new value for it, and the way back. Changes to several columns add up."""
    columns = {column.name: column for column in actual.schema.features}
    name = st.selectbox("Change a column", actual.reasons.index[:MAX_CHOICES], key=f"{identity} column", width=200)
    n_undone = st.session_state.get(f"{identity} undone", 0)
    key = f"{identity} {n_undone} value of {name}"

    def keep() -> None:
        changes[name] = st.session_state[key]
        if value_text(changes[name]) == value_text(actual.values[name]):
            del changes[name]

    def undo() -> None:
        changes.clear()
        st.session_state[f"{identity} undone"] = n_undone + 1  # under a new key the box starts afresh

    _value_box(columns[name], changes.get(name, actual.values[name]), key=key, on_change=keep, width=200)
    st.button("Undo", key=f"{identity} undo", icon=":material/undo:", on_click=undo, disabled=not changes)


def _value_box(column: Column, value: Any, **options: Any) -> None:
    label = "Try another value"
    known = None if pd.isna(value) else value
    match column.role:
        case "number":
            number = None if known is None else float(known)
            st.number_input(label, value=number, step=_step(column), format="%.10g", placeholder="missing", **options)
        case "category":
            levels = list(dict.fromkeys([*column.categories, *([] if known is None else [known])]))
            place = None if known is None else levels.index(known)
            st.selectbox(label, levels, place, placeholder="missing", **options)
        case "date":
            day = None if known is None else pd.Timestamp(known).date()
            limits = (min(EARLIEST, day or EARLIEST), max(LATEST, day or LATEST))
            st.date_input(label, day, *limits, format="YYYY-MM-DD", **options)
        case _:
            st.text_input(label, known or "", placeholder="missing", **options)


def _step(column: Column) -> float:
    """A power of ten that crosses the column's usual range in 3 to 30 clicks. Whole numbers stay whole."""
    low, high = column.usual or (0.0, 1.0)
    step = 10.0 ** floor(log10((high - low) / 3 or 1))
    return max(step, 1.0) if float(low).is_integer() and float(high).is_integer() else step
