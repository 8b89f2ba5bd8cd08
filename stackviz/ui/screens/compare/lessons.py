"""One-click studies, each ending in a sentence."""

import streamlit as st

from stackviz import plot
from stackviz.analysis.compare import compare
from stackviz.study.lessons import LESSONS
from stackviz.ui import render
from stackviz.ui.controls import guarded, on_request
from stackviz.ui.session import Session


def show(session: Session) -> None:
    study, stack = session.study, session.stack
    left, right = st.columns([1, 2], gap="medium")
    key = left.radio(
        "Study", list(LESSONS), format_func=lambda key: LESSONS[key].title, key="lesson", persist_state="session"
    )
    with right:
        st.caption(render.literal(f"Starting from {session.description}."))
        found = on_request(
            session,
            ("lesson", session.key, key, study.metric.key),
            "Run this study",
            lambda job: study.lesson(key, stack, job.progress),
        )
        if not found:
            return
        with st.container(border=True, key="finding"):
            st.markdown(render.literal(found.sentence))
        render.chart(plot.finding(found), "finding chart")
        if len(found.results) > 1 and (comparison := compare(found.results)).table.paired.all():
            render.chart(plot.compared_gains(comparison), "finding gains")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox("See why", list(found.results), len(found.results) - 1, width=340)
            st.button("Open as an experiment", on_click=guarded(session.adopt, found.results[name], then="experiment"))
        with st.expander("As a table"):
            render.table(found.table, "study")
