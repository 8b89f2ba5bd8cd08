"""Brings the result up to date with the controls: at once if that is quick, else behind a Run button."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from stackviz import plot
from stackviz.errors import StackvizError
from stackviz.jobs import Job
from stackviz.ui import render
from stackviz.ui.controls import AT_ONCE, guarded, watch
from stackviz.ui.session import Session

STALE = "The result below is the last one. It does not match the controls."


def show(session: Session) -> None:
    session.collect()
    readable = False
    try:
        if not session.is_current:
            readable = bool(session.data)
            _catch_up(session)
    except StackvizError as error:
        st.error(render.literal(error), icon=":material/error:")
        with st.container(horizontal=True, vertical_alignment="center"):
            if not readable:
                st.page_link(
                    st.session_state.pages["data"], label="See how the table was read", icon=":material/table:"
                )
            st.caption(STALE if session.shown else "")
    for job in session.runs:
        if not (job.error or job.cancelled):  # one that has just ended reruns the page
            with st.container(border=True):
                watch(job, _so_far)
                if session.shown and not session.is_current:
                    st.caption(STALE)


def _catch_up(session: Session) -> None:
    job = session.own_run()
    if job is None and session.study.estimate(session.stack, measured=False) <= AT_ONCE:
        job = session.start_run()
        with _first_wait() if session.shown is None else st.spinner("Stacking"):
            job.wait(AT_ONCE)  # a short wait keeps the page still, where a progress box would push it down
        session.collect()
    if job is None or job.error or job.cancelled:
        _offer(session, job)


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


def _offer(session: Session, job: Job | None) -> None:
    if job and job.error:
        st.error(render.literal(job.error), icon=":material/error:")
    with st.spinner("Timing the learners on a sample"):
        seconds = session.study.estimate(session.stack)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.button("Run", type="primary", icon=":material/play_arrow:", on_click=guarded(session.start_run))
        with st.container(gap=None):
            cancelled = "Cancelled; its finished fits are kept. " * bool(job and job.cancelled)
            what = f"{session.stack}, on {len(session.data):,} rows of {session.spec.data}."
            st.markdown(f"{cancelled}**About {render.duration(max(seconds, 1))}** for {render.literal(what)}")
            if session.shown:
                st.markdown(f":orange[{STALE}]")


def _so_far(job: Job) -> None:
    fits, scores = dict(job.progress.fits), dict(job.progress.fold_scores)
    left, right = st.columns([2, 3])
    with left, st.container(gap="xxsmall"):
        for name, (done, total) in fits.items():
            st.progress(done / total, render.literal(f"{name}: {done} of {total} fits"))
    if scores:
        with right:
            render.chart(plot.folds_so_far(scores, list(fits)), f"so far {id(job)}")
