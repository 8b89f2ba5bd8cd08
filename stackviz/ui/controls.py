"""Widgets that mirror the desk, and work that runs behind a progress bar."""

from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from stackviz.errors import StackvizError
from stackviz.jobs import Job
from stackviz.ui.render import duration, literal
from stackviz.ui.session import Session

AT_ONCE = 2.5  # seconds of work that start without being asked
PATIENCE = 1.0  # seconds that a page waits for a job before it shows progress


def guarded(action: Callable[..., object], *arguments: Any, then: str | None = None) -> Callable[[], None]:
    """A callback that reports a refusal instead of raising it. `then` names a page to go to."""

    def act() -> None:
        try:
            action(*arguments)
            st.session_state.go_to = then
        except StackvizError as error:
            st.session_state.problem = str(error)

    return act


def mirror(
    widget: Callable[..., Any], label: str, value: Any, change: Callable[[Any], object], key: str = "", **options: Any
) -> None:
    """A widget that shows `value` and hands a new one to `change`. If that refuses it, the widget springs back."""
    key = key or label
    st.session_state[key] = value  # on every run: the browser rebuilds a widget from its defaults on a page switch
    widget(label, key=key, on_change=guarded(lambda: change(st.session_state[key])), **options)


def choice(label: str, options: dict[Any, str], key: str = "") -> Any:
    """A small switch between a few views. Its options are our own words, never the user's."""
    return st.segmented_control(
        label,
        list(options),
        default=next(iter(options)),
        format_func=options.__getitem__,
        required=True,
        key=f"{key or label} of {len(options)}",
        label_visibility="collapsed",
        persist_state="session",
    )


def on_request(
    session: Session,
    key: Hashable,
    label: str,
    work: Callable[[Job], Any],
    seconds: float | None = None,
    unasked: bool = False,
    meanwhile: Callable[[Job], None] | None = None,
) -> Any:
    """A button, then progress, then the answer; None until then. The job is found again by its key."""
    job = session.jobs.get(key)
    if job is None and unasked:
        job = session.jobs.start(key, label, work)
    if job and job.running:
        job.wait(PATIENCE - job.seconds)
    if job and job.running:
        watch(job, meanwhile)
        return None
    if job and not (job.error or job.cancelled):
        return job.answer
    if job and job.error:
        st.error(literal(job.error), icon=":material/error:")
    estimate = f" (about {duration(seconds)})" if seconds and seconds > AT_ONCE else ""
    st.button(label + estimate, key=label, type="primary", on_click=guarded(session.jobs.start, key, label, work))
    return None


@st.fragment(run_every=0.4)
def watch(job: Job, meanwhile: Callable[[Job], None] | None = None) -> None:
    if not job.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(job.progress.fraction, literal(f"{job.progress.stage or job.label} · {duration(int(job.seconds))}"))
        if st.button("Stop here" if job.answer else "Cancel", key=f"cancel {id(job)}", icon=":material/stop:"):
            job.cancel()
            job.wait(PATIENCE)
            st.rerun()
    if meanwhile:
        meanwhile(job)
