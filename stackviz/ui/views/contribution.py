"""Which learners and columns the stack leans on."""

import streamlit as st

from stackviz import plot
from stackviz.analysis.result import Result
from stackviz.ui import show as put
from stackviz.ui.controls import on_request
from stackviz.ui.desk import Desk


def show(desk: Desk, result: Result) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        if result.weights().empty:
            st.info(
                put.literal(f"{result.stack.meta_name} has no weights to show. Dropping a learner shows its worth.")
            )
        else:
            put.chart(plot.weights(result), "weights chart")
            with st.expander("As a table"):
                put.table(result.weights(), "weights")
    with right:
        if len(result.learners) > 1:
            put.chart(plot.drop_one(result), "drop one")
            with st.expander("As a table"):
                put.table(result.drop_one(), "drop_one")
    if not desk.is_current:
        return
    st.markdown("##### The original columns", anchors=False)
    st.caption("Which of them matter to the stack as a whole. This trains the stack once more.")
    study, stack, metric = desk.study, result.stack, result.metric
    found = on_request(
        desk,
        ("importance", desk.key, metric.key, result.positive),
        "Measure column importance",
        lambda job: study.importance(stack, metric.key, job.progress),
    )
    if found is not None:
        put.chart(plot.importance(found, metric), "importance chart")
        with st.expander("As a table"):
            put.table(found, "importance")
