"""How well the probabilities rank the rows, and whether they can be believed."""

import streamlit as st

from stackviz import plot
from stackviz.analysis.curves import CURVES
from stackviz.analysis.result import Result
from stackviz.ui import render
from stackviz.ui.controls import mirror
from stackviz.ui.screens.experiment.mistakes import choose_rows
from stackviz.ui.session import Session


def show(session: Session, result: Result) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose_positive(session, result)
        rows = choose_rows(result)
    for column, kind in zip([*st.columns(2, gap="medium"), *st.columns(2, gap="medium")], CURVES, strict=True):
        with column:
            render.chart(plot.curve(result, kind, rows), kind)


def choose_positive(session: Session, result: Result) -> None:
    classes = result.data.classes
    mirror(
        st.selectbox,
        "Positive class",
        classes[result.positive],
        lambda label: session.edit_options(positive=label),
        options=classes,
        width=220,
        disabled=not session.is_current,
    )
