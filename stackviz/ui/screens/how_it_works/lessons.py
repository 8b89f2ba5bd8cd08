"""One-click studies, each ending in a sentence."""

import streamlit as st

from stackviz import plot
from stackviz.analysis.compare import compare
from stackviz.session import Exploration, Session
from stackviz.study.lessons import Finding, lessons_for
from stackviz.ui import explorations, render
from stackviz.ui.controls import guarded, mirror


def show(session: Session) -> None:
    """The Studies tab. It opens on the study that was last run on this dataset."""
    if session.is_stored_only:
        st.info("Studies train new learners, and this dataset has only stored predictions. Choose another Dataset.")
        return
    asked = [one.request for one in session.explorations() if one.request.source == session.source]
    lessons = lessons_for(session.data.task)
    wanted = [st.session_state.get("lesson"), *(request.lesson for request in asked), *lessons]
    key = next(key for key in wanted if key in lessons)
    left, right = st.columns([1, 2], gap="medium")
    with left:
        mirror(
            st.radio,
            "Study",
            key,
            lambda chosen: st.session_state.update(lesson=chosen),
            options=list(lessons),
            format_func=lambda key: lessons[key].title,
        )
    with right:
        st.subheader(lessons[key].question, anchor=False)
        if explorations.is_running(session, key):
            return
        start = f"A study starts from the sidebar: {explorations.starting_point(session)}."
        explorations.start_button(session, session.request("lesson", lesson=key), "Run this study", start)
        if latest := explorations.latest(session, key):
            _finding(session, *latest)


def _finding(session: Session, exploration: Exploration, found: Finding) -> None:
    with st.container(border=True, key="finding"):
        st.markdown(render.literal(found.sentence))
    render.chart(plot.finding(found), "finding chart")
    if len(found.results) > 1 and (comparison := compare(found.results)).table.paired.all():
        render.chart(plot.compared_gains(comparison), "finding gains")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("See why", list(found.results), len(found.results) - 1, width=340)
        adopt = guarded(session.adopt, exploration, found.results[name], then="experiment")
        st.button("Open as an experiment", on_click=adopt)
