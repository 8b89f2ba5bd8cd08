"""Where the stack fails: its weak segments in words, and its scores along any column."""

import streamlit as st

from stackviz import plot
from stackviz.analysis.result import Result
from stackviz.analysis.threshold import threshold_value
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import remember, remembered_box

COLUMN = "Segment by"


def show(session: Session, result: Result) -> None:
    """The Segments tab."""
    threshold = _threshold_in_use(session, result)
    with st.spinner("Looking for weak segments"):
        weak = result.weak_segments(threshold)
    with st.container(border=True, key="weak", gap="xsmall"):
        st.markdown("##### Where the stack fails most", anchors=False)
        if weak.empty:
            st.markdown("No level or range of any column fails more often than chance can explain.")
        for segment in weak.itertuples():
            _sentence(segment.column, segment.sentence, "Show")
        if threshold is not None:
            st.caption(f"Rows are flagged at your threshold, {threshold:.3f}.")

    data = result.data
    columns = [*weak.column, *data.features.columns, *data.frame.columns.drop(data.target)]
    column = remembered_box(COLUMN, {name: name for name in columns}, width=320)
    if not result.data.task.is_binary:
        render.chart(render.kept(result, plot.segments, column), "segments")
        return
    left, right = st.columns([8, 7], gap="medium")
    with left:
        render.chart(render.kept(result, plot.segments, column), "segments")
    with right:
        render.chart(render.kept(result, plot.segment_finds, column, threshold), "finds")


def show_weakest(session: Session, result: Result) -> None:
    """One line for the Overview tab, if there is a weak segment."""
    if result.data.frame.shape[1] == 1:
        return
    for segment in result.weak_segments(_threshold_in_use(session, result)).head(1).itertuples():
        _sentence(segment.column, segment.sentence, "See the segments", ":orange[:material/target:] **Weak spot.** ")


def _sentence(column: str, sentence: str, label: str, lead: str = "") -> None:
    def open_column() -> None:
        remember(COLUMN, column)
        st.session_state.view = "Segments"

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(lead + render.literal(sentence), width="content")
        st.button(label, key=f"segment {column}", size="small", on_click=open_column)


def _threshold_in_use(session: Session, result: Result) -> float | None:
    rule = session.shown and session.shown.spec.threshold
    return threshold_value(result, rule) if rule and result.data.task.is_binary else None
