"""Which learners and columns the stack leans on."""

import streamlit as st

from stackviz import plot
from stackviz.analysis.result import Result
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.progress import on_request


def show(session: Session, result: Result) -> None:
    """The Contribution tab."""
    left, right = st.columns(2, gap="medium")
    with left:
        if result.weights().empty:
            st.info(
                render.literal(f"{result.stack.meta_name} has no weights to show. Dropping a learner shows its worth.")
            )
        else:
            render.chart(plot.weights(result), "weights chart")
            with st.expander("As a table"):
                render.table(result.weights(), "weights")
    with right:
        if len(result.learners) > 1:
            render.chart(plot.drop_one(result), "drop one")
            with st.expander("As a table"):
                render.table(result.drop_one(), "drop_one")
    if not session.is_current or session.is_stored_only:
        return
    st.markdown("##### The original columns", anchors=False)
    st.caption("Which of them matter to the stack as a whole. This trains the stack once more.")
    study = session.study
    stack = result.stack
    metric = result.metric
    found = on_request(
        session,
        ("importance", session.key, metric.key, result.positive),
        "Measure column importance",
        lambda job: study.importance(stack, metric.key, job.progress),
    )
    if found is not None:
        render.chart(plot.importance(found, metric), "importance chart")
        with st.expander("As a table"):
            render.table(found, "importance")
