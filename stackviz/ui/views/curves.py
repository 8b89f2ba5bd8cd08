"""How well the probabilities rank the rows, and whether they can be believed."""

import streamlit as st

from stackviz import plot
from stackviz.analysis.curves import CURVES
from stackviz.analysis.result import Result
from stackviz.ui import show as put
from stackviz.ui.controls import mirror
from stackviz.ui.desk import Desk
from stackviz.ui.views.mistakes import choose_rows


def show(desk: Desk, result: Result) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose_positive(desk, result)
        rows = choose_rows(result)
    for column, kind in zip([*st.columns(2, gap="medium"), *st.columns(2, gap="medium")], CURVES, strict=True):
        with column:
            put.chart(plot.curve(result, kind, rows), kind)


def choose_positive(desk: Desk, result: Result) -> None:
    classes = result.data.classes
    mirror(
        st.selectbox,
        "Positive class",
        classes[result.positive],
        lambda label: desk.edit_options(positive=label),
        options=classes,
        width=220,
        disabled=not desk.is_current,
    )
