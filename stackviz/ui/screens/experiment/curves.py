"""Whether the stack's confidence can be believed: curves of its probabilities, or its prediction intervals."""

import streamlit as st

from stackviz import plot
from stackviz.analysis.curves import CURVES
from stackviz.analysis.result import Result
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.screens.experiment.choices import choose_positive, choose_rows


def show(session: Session, result: Result) -> None:
    """The Curves tab: a chart for each entry of `CURVES`."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose_positive(session, result)
        rows = choose_rows(result)
    for column, kind in zip(render.grid(len(CURVES)), CURVES, strict=True):
        with column:
            render.chart(render.kept(result, plot.curve, kind, rows), kind)


def show_intervals(session: Session, result: Result) -> None:
    """The Intervals tab of a regression."""
    with st.spinner("Checking the intervals"):
        figure = render.kept(result, plot.coverage)
    if figure.table.empty:
        st.info("There are too few held-out rows to check intervals on. Choose more folds, or a larger test share.")
        return
    left, right = st.columns(2, gap="medium")
    with left:
        render.chart(figure, "coverage")
    with right:
        st.markdown("##### Promised and measured", anchors=False)
        st.markdown("Each prediction on the Predict page comes with an interval, wider where errors are larger.")
        error = result.metric_named("rmse")
        columns = {
            "cv_coverage": render.percent("Inside, folds"),
            "cv_width": render.score("Median width", error),
            "test_coverage": render.percent("Inside, test rows"),
            "test_width": render.score("Median width", error),
        }
        table = figure.table.rename(index="{:.0%}".format).rename_axis("Promised")
        render.table(table, "coverage", {key: columns[key] for key in table}, height="content")
