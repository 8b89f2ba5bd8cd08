"""Work in the background, on a page: the button that starts it, its progress, and its Stop."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from stackviz.jobs import Job
from stackviz.session import Session
from stackviz.ui.controls import guarded
from stackviz.ui.render import duration, literal

AT_ONCE = 2.5  # seconds of work that start without being asked
PATIENCE = 1.0  # seconds that a page waits for a job before it shows progress

Meanwhile = Callable[[Job], None] | None


@contextmanager
def all_work_in_view(session: Session) -> Iterator[None]:
    """Wrap the drawing of a page, to head it with every running job that it does not show itself."""
    top = st.container(key="running")
    watched = st.session_state.watched = set()
    yield
    for job in session.running():
        if job not in watched:
            with top.container(border=True):
                watch(job)


def on_request(session: Session, key: Hashable, label: str, work: Callable[[Job], Any], unasked: bool = False) -> Any:
    """A button, then progress, then the answer; None until then. The job is found again by its key."""
    job = session.job(key)
    if job is None and unasked:
        job = session.start_job(key, label, work)
    if job and is_busy(job):
        return None
    if job and job.succeeded:
        return job.answer
    st.button(label, key=label, type="primary", on_click=guarded(session.start_job, key, label, work))
    return None


def is_busy(job: Job, meanwhile: Meanwhile = None) -> bool:
    """Wait a moment for a job. Then show its progress if it still runs, or its error if it has one."""
    if not job.wait(PATIENCE - job.seconds):
        watch(job, meanwhile)
        return True
    if job.error:
        st.error(literal(job.error), icon=":material/error:")
    return False


def watch(job: Job, meanwhile: Meanwhile = None) -> None:
    """Show a job's progress, and `meanwhile` under it. The page is drawn again when the job ends."""
    st.session_state.watched.add(job)
    _poll(job, meanwhile)


@st.fragment(run_every=0.4)
def _poll(job: Job, meanwhile: Meanwhile) -> None:
    if not job.running:
        st.rerun()
    is_exploration = job.topic not in ("", "run", "answer")
    stage = job.progress.stage
    words = f"{job.label}: {stage}" if is_exploration and stage else stage or job.label
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(job.progress.fraction, literal(f"{words} · {duration(int(job.seconds))}"))
        if st.button("Stop here" if is_exploration else "Cancel", key=f"cancel {id(job)}", icon=":material/stop:"):
            job.cancel()
            job.wait(PATIENCE)
            st.rerun()
    if meanwhile:
        meanwhile(job)
