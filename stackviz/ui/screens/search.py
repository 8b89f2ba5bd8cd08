"""The Search page: the best subset of the sidebar's learners, or a good stack within a time budget."""

from collections.abc import Callable

import streamlit as st

from stackviz import plot
from stackviz.analysis.search import Search
from stackviz.jobs import Job
from stackviz.learners.stack import Stack
from stackviz.session import Exploration, Request, Session
from stackviz.ui import explorations, render
from stackviz.ui.controls import choice, guarded, mirror
from stackviz.ui.progress import AT_ONCE

BUDGETS = (10, 30, 60, 120, 300, 600, 1800)


def show(session: Session) -> None:
    """The two kinds of search, each over this dataset's last one."""
    st.subheader("Search", anchor=False)
    kind = choice("Search", {"subsets": "Among my learners", "find": "Find me a good stack"})
    is_running = _subsets(session) if kind == "subsets" else _find(session)
    if not is_running and (latest := explorations.latest(session, kind)):
        _found(session, *latest)


def _subsets(session: Session) -> bool:
    """Offer the search among the sidebar's learners, and say whether one is running."""
    st.caption(render.literal(f"Every subset of the learners in {explorations.starting_point(session)}."))
    request = session.request("subsets", Stack(session.working_stack.learners, meta="mean"))
    seconds = session.study.estimate(request.spec.stack, measured=False)
    if seconds <= AT_ONCE and _is_new(session, request):
        session.explore(request)
    if explorations.is_running(session, "subsets"):
        return True
    estimate = f" (about {render.duration(seconds)})" if seconds > AT_ONCE else ""
    explorations.start_button(session, request, f"Search the subsets{estimate}")
    return False


def _is_new(session: Session, request: Request) -> bool:
    """Whether to search unasked: not again what was tried or deleted, nor a part of what a saved search covers."""
    job = session.last_job("subsets")
    if job and (job.running or session.job_of(request)):
        return False
    if any(one.id == request.id for one in session.explorations(deleted=True)):
        return False
    return not any(one.request.covers(request) for one in session.explorations("subsets"))


def _find(session: Session) -> bool:
    """Offer the timed search, and say whether one is running."""
    st.caption("Adds learners and tuned variants of them, most promising first, until the time is up.")
    budget = st.session_state.get("budget", 30)
    mirror(
        st.select_slider,
        "Time budget",
        budget,
        lambda seconds: st.session_state.update(budget=seconds),
        options=BUDGETS,
        format_func=render.duration,
        width=420,
    )
    if explorations.is_running(session, "find", _so_far):
        return True
    request = session.request("find")
    before = next((one for one in session.explorations("find") if one.id == request.id), None)
    label = "Continue the search" if before else "Start the search"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(label, type="primary", on_click=guarded(session.explore, request, budget))
        if before:
            st.caption(f"It has had {render.duration(before.saved.seconds)}, and goes on from the learners it tried.")
    return False


def _so_far(job: Job) -> None:
    if job.answer:
        st.markdown(render.literal(f"So far: {job.answer}"))
        render.chart(plot.search(job.answer), "front so far")


def _found(session: Session, exploration: Exploration, found: Search) -> None:
    def opening(stack: Stack) -> Callable[[], None]:
        return guarded(session.use_from, exploration, stack, then="experiment")

    metric = found.metric
    score, low, high = found.interval
    best, smallest = st.columns(2, border=True)
    with best:
        st.markdown(f"##### The search's choice\n**{render.literal(found.best)}**", anchors=False)
        st.caption(
            f"Expect {metric.show(score)} {metric.name} ({metric.show(low)} to {metric.show(high)}): the score of "
            "this whole search, redone in each fold, on rows that it never saw."
        )
        st.caption(f"Its learners train in {render.duration(found.row_of(found.best).fit_seconds)}.")
        st.button("Open the choice", type="primary", on_click=opening(found.best))
    with smallest:
        st.markdown(f"##### The smallest that is as good\n**{render.literal(found.smallest)}**", anchors=False)
        row = found.row_of(found.smallest)
        top = metric.show(found.table.score[0])
        st.caption(
            f"It scores {metric.show(row.score)} {metric.name} in the table below: the fewest learners whose score "
            f"lies within noise of the best subset's {top}."
        )
        st.caption(f"Its learners train in {render.duration(row.fit_seconds)}.")
        st.button("Open the smallest", on_click=opening(found.smallest))
    if (clicked := render.chart(plot.search(found), "front", clickable=True)) and "customdata" in clicked:
        opening(found.stack_of(found.table.learners[clicked["customdata"][0]]))()
        st.rerun()
    st.caption("Click a dot, or tick a row below, to open that subset as an experiment.")
    columns = {
        "learners": "Learners",
        "size": "Size",
        "score": render.score(metric.title, metric),
        "fit_seconds": render.number("Fit (s)"),
        "front": "On the front",
    }
    table = found.table.assign(learners=found.table.learners.map(", ".join))
    if (row := render.table(table, "subsets", columns, index=False, selectable=True)) is not None:
        opening(found.stack_of(found.table.learners[row]))()
        st.rerun()
