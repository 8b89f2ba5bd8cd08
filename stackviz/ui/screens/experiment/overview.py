"""The three core views, the stack against its rivals, and the score table."""

import streamlit as st

from stackviz import plot
from stackviz.analysis.result import Result
from stackviz.learners.stack import STACK
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import choice
from stackviz.ui.screens.experiment import diversity, mistakes

MAX_SIDE_BY_SIDE = 12  # classes; a larger confusion matrix needs the page's whole width


def show(session: Session, result: Result) -> None:
    """The Overview tab."""
    left, right = st.columns(2, gap="medium")
    with left:
        render.chart(plot.fold_scores(result), "folds")
    with right:
        render.chart(plot.differences(result), "differences")

    wide = len(result.classes) > MAX_SIDE_BY_SIDE
    left, right = (st.container(), st.container()) if wide else st.columns(2, gap="medium")
    with left:
        figure = st.container()
        with st.container(horizontal=True, gap="xsmall"):
            name = st.selectbox("Confusion of", [STACK, *result.learners], label_visibility="collapsed", width=130)
            rows = mistakes.choose_rows(result)
            shares = choice("Cells", {False: "Counts", True: "Shares"})
        with figure:
            cell = render.chart(plot.confusion(result, name, rows, shares), "confusion", clickable=True)
            if session.shown and session.shown.spec.threshold:
                st.caption("Here each row gets its likeliest class. The Threshold tab has the counts at yours.")
    with right:
        pair = diversity.heatmap(result, "correlation")
        st.caption("Click a cell of either matrix to see what lies behind it.")
        diversity.link_to_lesson()
    if cell:
        mistakes.cell(result, result.classes[cell["y"]], result.classes[cell["x"]], name, rows)
    if pair:
        diversity.four_ways(result, *pair)

    left, right = st.columns([3, 2], gap="medium")
    with left:
        _scores(result)
    with right:
        st.markdown(f"##### {render.literal(f'Each class, by {name}')}", anchors=False)
        columns = {key: render.number(key.capitalize(), 2) for key in ("precision", "recall", "f1")} | {"rows": "Rows"}
        render.table(result.class_report(name, rows), "classes", columns)


def _scores(result: Result) -> None:
    metric, key = result.metric, result.metric.key
    st.markdown(f"##### {metric.title} and time", anchors=False)
    order = [f"train_{key}", f"cv_{key}", f"test_{key}", "fit_seconds"]
    columns = {
        order[0]: render.score("Training", metric, "On rows that the models were trained on. It flatters."),
        order[1]: render.score("Cross-validated", metric, "On held-out folds. The stack's is nested."),
        order[2]: render.score("Test", metric, "On rows that were set aside before anything else."),
        order[3]: render.number("Fit (s)", help="To train once for use, on one core. The stack's includes its folds."),
    }
    render.table(result.score_table([key])[order], "scores", columns, height="content")
    st.caption(f"This run took {render.duration(result.elapsed)}. Fits that were already known cost no time.")
