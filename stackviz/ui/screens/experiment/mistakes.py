"""Which rows go wrong, and one row's way through the stack."""

from typing import Any

import pandas as pd
import streamlit as st

from stackviz import plot
from stackviz.analysis.predictions import Rows
from stackviz.analysis.result import Result
from stackviz.data.notes import count
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import choice


def show(session: Session, result: Result) -> None:
    """The Errors tab."""
    render.chart(plot.mistake_map(result), "mistake map")
    changed = result.changed_rows()
    suspects = result.suspect_rows()
    rescued, broken = (changed[changed.change == kind].drop(columns="change") for kind in ("rescued", "broken"))
    lists = {
        "rescued": (rescued, "The stack gets these right, and the best single learner gets them wrong."),
        "broken": (broken, "The best single learner gets these right, and the stack gets them wrong."),
        "suspect": (
            suspects,
            "Every learner rejects these labels with confidence. They are mislabelled, or very unlike their class.",
        ),
    }
    kind = choice("List", {"rescued": "Rescued by the stack", "broken": "Broken by it", "suspect": "Suspect labels"})
    st.markdown(f"**{len(rescued):,} rescued, {len(broken):,} broken, {len(suspects):,} suspect.** {lists[kind][1]}")
    _rows(result, lists[kind][0], kind)
    if (opened := st.expander("Every learner's confusion matrix", key="confusions open", on_change="rerun")).open:
        with opened:
            render.chart(plot.confusions(result), "confusions")


def choose_rows(result: Result) -> Rows:
    """The switch between the folds and the test rows, if there are any."""
    rows: Rows = choice("Rows", {"cv": "Folds", "test": "Test"}) if result.has_test else "cv"
    return rows


def cell(result: Result, true: Any, predicted: Any, name: str, rows: Rows) -> None:
    """The rows behind one cell of a confusion matrix."""
    found = result.cell_rows(true, predicted, name, rows)
    with st.container(border=True, key="cell"):
        size = count(len(found), "row")
        st.markdown(render.literal(f"{size} of class {true} that {name} called {predicted}, the most confident first."))
        _rows(result, found, "cell")


def _rows(result: Result, rows: pd.DataFrame, name: str) -> None:
    if rows.empty:
        return
    left, right = st.columns(2, gap="medium")
    with left:
        columns = {"confidence": render.number("confidence", 2), "best_learner_said": "best learner"}
        selected = render.table(rows, f"{name}_rows", columns, selectable=True, height=300 if len(rows) > 8 else "auto")
        st.caption("Tick a row to follow it through the stack.")
    with right:
        render.chart(plot.trace(result, rows.index[selected or 0]), f"{name} trace")
