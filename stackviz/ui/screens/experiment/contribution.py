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
            st.info("This meta learner has no weights to show. Dropping a learner shows what that learner is worth.")
        else:
            render.chart(render.kept(result, plot.weights), "weights")
    if len(result.learners) > 1:
        with right, st.spinner("Dropping each learner in turn"):
            figure = render.kept(result, plot.drop_one)
        with right:
            render.chart(figure, "drop one")
    if session.is_current and not session.is_stored_only:
        _importance(session, result)


def _importance(session: Session, result: Result) -> None:
    study = session.study
    metric = result.metric
    found = on_request(
        session,
        ("importance", session.key, metric.key, result.positive),
        "Measure column importance",
        lambda job: study.importance(result.stack, metric.key, job.progress),
    )
    if found is None:
        st.caption("Which of the table's columns matter to the stack, and which way. This trains the stack once more.")
    else:
        render.chart(plot.importance(found, metric), "importance")
