"""Where the stack fails: its weak segments in words, and its scores along any column."""

import streamlit as st

from stackviz import plot
from stackviz.analysis.result import Result
from stackviz.analysis.segments import cut
from stackviz.data import Dataset
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import remember, remembered_box
from stackviz.ui.screens.experiment.choices import threshold_in_use

COLUMN = "Segment by"


def show(session: Session, result: Result) -> None:
    """The Segments tab."""
    threshold = threshold_in_use(session, result)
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
    columns = [*weak.column, _first_that_divides(data), *data.features.columns, *data.frame.columns.drop(data.target)]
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
    for segment in result.weak_segments(threshold_in_use(session, result)).head(1).itertuples():
        _sentence(segment.column, segment.sentence, "See the segments", ":orange[:material/target:] **Weak spot.** ")


def _first_that_divides(data: Dataset) -> str:
    """A column to open on: one that is nearly constant would show a single segment."""
    others = data.frame.columns.drop(data.target)
    dividing = (name for name in data.features.columns if len(cut(data.frame[name])[1]) > 1)
    return str(next(dividing, others[0]))


def _sentence(column: str, sentence: str, label: str, lead: str = "") -> None:
    def open_column() -> None:
        remember(COLUMN, column)
        st.session_state.view = "Segments"

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(lead + render.literal(sentence), width="content")
        st.button(label, key=f"segment {column}", size="small", on_click=open_column)
