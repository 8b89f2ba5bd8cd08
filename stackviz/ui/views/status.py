"""Brings the result up to date with the controls: at once if that is quick, else behind a Run button."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from stackviz import plot
from stackviz.errors import StackvizError
from stackviz.jobs import Job
from stackviz.ui import show as put
from stackviz.ui.controls import AT_ONCE, guarded, watch
from stackviz.ui.desk import Desk

STALE = "The result below is the last one. It does not match the controls."


def show(desk: Desk) -> None:
    desk.collect()
    readable = False
    try:
        if not desk.is_current:
            readable = bool(desk.data)
            _catch_up(desk)
    except StackvizError as error:
        st.error(put.literal(error), icon=":material/error:")
        with st.container(horizontal=True, vertical_alignment="center"):
            if not readable:
                st.page_link(
                    st.session_state.pages["data"], label="See how the table was read", icon=":material/table:"
                )
            st.caption(STALE if desk.shown else "")
    for job in desk.runs:
        if not (job.error or job.cancelled):  # one that has just ended reruns the page
            with st.container(border=True):
                watch(job, _so_far)
                if desk.shown and not desk.is_current:
                    st.caption(STALE)


def _catch_up(desk: Desk) -> None:
    job = desk.own_run()
    if job is None and desk.study.estimate(desk.stack, measured=False) <= AT_ONCE:
        job = desk.start_run()
        with _first_wait() if desk.shown is None else st.spinner("Stacking"):
            job.wait(AT_ONCE)  # a short wait keeps the page still, where a progress box would push it down
        desk.collect()
    if job is None or job.error or job.cancelled:
        _offer(desk, job)


@contextmanager
def _first_wait() -> Iterator[None]:
    """The browser takes a second to load its code for charts and tables, and hidden ones let it do so meanwhile."""
    place = st.empty()
    with place.container():
        st.caption("Stacking…")
        with st.container(height=1, border=False):
            st.plotly_chart({"data": [{"x": []}]})
            st.dataframe([])
    yield
    place.empty()


def _offer(desk: Desk, job: Job | None) -> None:
    if job and job.error:
        st.error(put.literal(job.error), icon=":material/error:")
    with st.spinner("Timing the learners on a sample"):
        seconds = desk.study.estimate(desk.stack)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.button("Run", type="primary", icon=":material/play_arrow:", on_click=guarded(desk.start_run))
        with st.container(gap=None):
            cancelled = "Cancelled; its finished fits are kept. " * bool(job and job.cancelled)
            what = f"{desk.stack}, on {len(desk.data):,} rows of {desk.spec.data}."
            st.markdown(f"{cancelled}**About {put.duration(max(seconds, 1))}** for {put.literal(what)}")
            if desk.shown:
                st.markdown(f":orange[{STALE}]")


def _so_far(job: Job) -> None:
    fits, scores = dict(job.progress.fits), dict(job.progress.fold_scores)
    left, right = st.columns([2, 3])
    with left, st.container(gap="xxsmall"):
        for name, (done, total) in fits.items():
            st.progress(done / total, put.literal(f"{name}: {done} of {total} fits"))
    if scores:
        with right:
            put.chart(plot.folds_so_far(scores, list(fits)), f"so far {id(job)}")
