"""How well the probabilities rank the rows, and whether they can be believed."""

from functools import partial

import streamlit as st

from stackviz import plot
from stackviz.analysis.curves import CURVES
from stackviz.analysis.result import Result
from stackviz.data import Label
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import mirror, tell
from stackviz.ui.screens.experiment.mistakes import choose_rows


def show(session: Session, result: Result) -> None:
    """The Curves tab: a chart for each entry of `CURVES`."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose_positive(session, result)
        rows = choose_rows(result)
    for column, kind in zip(render.grid(len(CURVES)), CURVES, strict=True):
        with column:
            render.chart(plot.curve(result, kind, rows), kind)


def choose_positive(session: Session, result: Result) -> None:
    """The box for the class that curves and thresholds are about."""
    classes = result.data.classes
    mirror(
        st.selectbox,
        "Positive class",
        classes[result.positive],
        partial(_change_positive, session),
        options=classes,
        width=220,
        disabled=not session.is_current,
    )


def _change_positive(session: Session, label: Label) -> None:
    before = session.data.classes[session.data.positive]
    had_threshold = session.rule.used is not None
    session.edit_options(positive=label)
    if had_threshold and session.rule.used is None:
        tell(f"Your threshold is for {before}. It is not in use until that is the positive class again.")
