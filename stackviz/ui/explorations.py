"""What the pages of sweeps, studies and searches share: the saved one to show, and the earlier ones."""

from typing import Any

import streamlit as st

from stackviz.data.notes import joined
from stackviz.session import Exploration, Request, Session
from stackviz.ui import render
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.progress import Meanwhile, is_busy


def is_running(session: Session, topic: str, meanwhile: Meanwhile = None) -> bool:
    """Show the progress or the error of this dataset's newest job on a topic."""
    job = session.last_job(topic)
    return job is not None and is_busy(job, meanwhile)


def start_button(session: Session, request: Request, label: str, caption: str = "") -> None:
    """Offer to run what the controls ask, unless that is what the page shows."""
    saved = session.explorations(request.topic)
    if not (saved and saved[0].id == request.id):
        if caption:
            st.caption(render.literal(caption))
        st.button(label, key=f"start {request.topic}", type="primary", on_click=guarded(session.explore, request))


def latest(session: Session, topic: str) -> tuple[Exploration, Any] | None:
    """The dataset's last exploration of a topic, with its answer, under a line that says what it started from."""
    saved = {one.id: one for one in session.explorations(topic)}
    if not saved:
        return None
    exploration = next(iter(saved.values()))
    if len(saved) > 1:
        by_age = sorted(saved.values(), key=lambda one: one.saved.created)
        lines = {one.id: f"{number}: {described(one)}" for number, one in enumerate(by_age, 1)}
        mirror(
            st.selectbox,
            "Saved for this dataset",
            exploration.id,
            lambda id: session.choose_exploration(saved[id]),
            f"saved {topic}",
            options=list(lines),
            format_func=lines.get,
        )
    else:
        st.caption(render.literal(f"{described(exploration)}."))
    if exploration.warning:
        st.warning(render.literal(exploration.warning), icon=":material/warning:")
    if not exploration.has_answer:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"It was stopped after {exploration.saved.n_results} of its experiments, which are kept.")
            st.button("Continue", type="primary", on_click=guarded(session.continue_exploration, exploration))
        return None
    job = session.answer(exploration)
    if is_busy(job):
        return None
    if job.cancelled:
        st.button("Show it", on_click=guarded(session.forget_job, job))
    return (exploration, job.answer) if job.succeeded else None


def described(exploration: Exploration) -> str:
    """What was asked, and of which stack and table."""
    request = exploration.request
    spec = request.spec
    parts = [f"{request.title}, on {spec.data}"]
    if spec.options.target:
        parts.append(f"predicting {spec.options.target}")
    if spec.stack:
        parts.append(f"from {joined(list(spec.stack.titles.values()))}")
    if isinstance(spec.design.folds, int):
        parts.append(f"with {spec.design.folds} folds and seed {spec.design.seed}")
    return ", ".join(parts)


def starting_point(session: Session) -> str:
    """What the sidebar says, for pages that start from it."""
    schema = session.data.schema
    parts = [f"{session.working_stack.describe(schema.task)}, on {session.setup.name}"]
    if schema.group:
        parts.append(f"split by {schema.group}")
    if schema.time:
        parts.append(f"in order of {schema.time}")
    return ", ".join(parts)
