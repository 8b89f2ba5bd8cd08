"""Brings the result up to date with the controls: at once if that is quick, else behind a Run button."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import streamlit as st

from stackviz import plot
from stackviz.data import Dataset
from stackviz.errors import StackvizError
from stackviz.jobs import Job
from stackviz.learners.stack import Stack
from stackviz.session import Missing, Session, Shown
from stackviz.ui import render
from stackviz.ui.controls import guarded
from stackviz.ui.progress import AT_ONCE, watch

STALE = "The result below is the last one. It does not match the controls."
DIAGRAM_WIDTH = 720  # pixels


def show(session: Session) -> None:
    """Say what stands between the controls and the result on screen, if anything does."""
    if session.missing:
        _missing(session, session.missing)
        return
    is_readable = False
    try:
        if not session.is_current:
            is_readable = bool(session.data)
            _catch_up(session)
    except StackvizError as error:
        st.error(render.literal(error), icon=":material/error:")
        if not is_readable:
            st.page_link(st.session_state.pages["data"], label="See how the table was read", icon=":material/table:")
        _say_if_stale(session)


def result_to_draw(session: Session) -> Shown | None:
    """The last result, unless another table has been chosen and can be used: it would be taken for that table's."""
    shown = session.shown
    with suppress(StackvizError):
        if shown and shown.source != session.source and session.data:
            return None
    return shown


def _missing(session: Session, missing: Missing) -> None:
    st.warning(render.literal(missing.reason), icon=":material/link_off:")
    with st.container(horizontal=True):
        if missing.deleted:
            st.button("Restore it", type="primary", on_click=guarded(session.restore, missing.id))
        st.button("Go on with the sidebar's settings", on_click=guarded(session.dismiss_missing))


def _say_if_stale(session: Session) -> None:
    if shown := result_to_draw(session):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":orange[{STALE}]", width="content")
            if shown.experiment:
                st.button("Go back to its settings", type="tertiary", on_click=guarded(session.open, shown.experiment))


def _catch_up(session: Session) -> None:
    job = session.own_run
    if job is None and session.study.estimate(session.stack, measured=False) <= AT_ONCE:
        job = session.start_run()
        with _first_wait(session, job) if session.shown is None else st.spinner("Stacking"):
            job.wait(AT_ONCE)  # a short wait keeps the page still, where a progress box would push it down
    if job is None or job.error or job.cancelled:
        _offer(session, job)
    elif job.running:
        with st.container(border=True):
            watch(job, partial(_so_far, session.data, session.stack))
            _say_if_stale(session)
    else:
        session.refresh()


@contextmanager
def _first_wait(session: Session, job: Job) -> Iterator[None]:
    """The empty diagram, which also lets the browser load its code for charts while the stack trains."""
    place = st.empty()
    with place.container():
        _so_far(session.data, session.stack, job, key="first")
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
            cancelled = "Cancelled; its finished fits are kept. " if job and job.cancelled else ""
            data = session.data
            what = f"{session.stack.describe(data.task)}, on {len(data):,} rows of {session.setup.name}."
            st.markdown(f"{cancelled}**About {render.duration(max(seconds, 1))}** for {render.literal(what)}")
            _say_if_stale(session)


def _so_far(data: Dataset, stack: Stack, job: Job, key: str = "so far") -> None:
    with st.container(width=DIAGRAM_WIDTH):
        render.chart(plot.stack_so_far(data, stack, job.progress), f"{key} {id(job)}", download=False)
