"""The Search page: the best subset of the sidebar's learners, or a good stack within a time budget."""

import math
from collections.abc import Callable

import streamlit as st

from stackviz import plot
from stackviz.analysis.intervals import Interval
from stackviz.analysis.search import Search
from stackviz.data.notes import joined
from stackviz.jobs import Job
from stackviz.learners.stack import Stack
from stackviz.session import Exploration, Request, Session
from stackviz.session.explorations import Kind
from stackviz.ui import explorations, render
from stackviz.ui.controls import choice, guarded, mirror
from stackviz.ui.progress import AT_ONCE

BUDGETS = (10, 30, 60, 120, 300, 600, 1800)  # seconds
MAX_OFFERED = 300  # subsets in the box, besides those on the Pareto front


def show(session: Session) -> None:
    """The two kinds of search, each over this dataset's last one."""
    st.subheader("Search", anchor=False)
    kind: Kind = "subsets"
    if not session.is_stored_only:  # stored predictions allow no other learners
        kind = choice("Search", {"subsets": "Among my learners", "find": "Find me a good stack"})
    is_running = _subsets(session) if kind == "subsets" else _find(session)
    if not is_running and (latest := explorations.latest(session, kind)):
        _found(session, *latest)


def _subsets(session: Session) -> bool:
    """Offer the search among the sidebar's learners, and say whether one is running."""
    if len(session.working_stack.learners) == 1:
        st.info("This search is among the sidebar's base learners. Choose two or more there.")
        return False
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
    if found := job.answer:
        score, low, high = map(found.metric.show, found.interval)
        expected = f"expect {score} {found.metric.name} ({low} to {high}) of {_titles(found.best)}"
        st.markdown(render.literal(f"So far: {expected}."))
        render.chart(plot.search(found), "front so far")


def _titles(stack: Stack) -> str:
    return joined(list(stack.titles.values()), shown=len(stack.learners))


def _found(session: Session, exploration: Exploration, found: Search) -> None:
    def opening(stack: Stack) -> Callable[[], None]:
        return guarded(session.use_from, exploration, stack, then="experiment")

    is_one = found.smallest == found.best
    cards = st.columns(1 if is_one else 2, border=True)
    with cards[0]:
        _card(session, "The search's choice", found, found.best, found.interval)
        st.button("Open the choice", type="primary", on_click=opening(found.best))
    if not is_one:
        with cards[1]:
            _card(session, "The smallest that is about as good", found, found.smallest, found.smallest_interval)
            st.button("Open the smallest", on_click=opening(found.smallest))
    st.caption(
        "To get an expected score, the whole search is done again in each fold and scored on the rows that it left "
        "out. The scores below are each subset's own, so the best of them are optimistic."
    )
    if (clicked := render.chart(plot.search(found), "front", clickable=True)) and "customdata" in clicked:
        opening(found.stack_of(found.table.learners[clicked["customdata"][0]]))()
        st.rerun()
    _subset_box(found, opening)


def _card(session: Session, title: str, found: Search, stack: Stack, expected: Interval) -> None:
    metric = found.metric
    score, low, high = map(metric.show, expected)
    st.markdown(f"##### {title}", anchors=False)
    st.markdown(f"**Expect {render.literal(f'{score} {metric.name}')}** {render.literal(f'({low} to {high})')}")
    words = f"{stack.meta_title(session.data.task)} over {_titles(stack)}."
    if stack.is_single:
        words = f"{_titles(stack)} alone."
    st.markdown(render.literal(words))
    if not math.isnan(seconds := found.row_of(stack).fit_seconds):
        st.caption(f"Training takes {render.duration(seconds)}.")


def _subset_box(found: Search, opening: Callable[[Stack], Callable[[], None]]) -> None:
    """What a click on the chart does, for the keyboard. The chart's download has every subset."""
    table = found.table[found.table.front | (found.table.index < MAX_OFFERED)]
    titles = found.everyone.titles
    lines = {}
    for row in table.itertuples():
        front = ", on the Pareto front" if row.front else ""
        lines[row.Index] = f"{found.metric.show(row.score)}{front}: {', '.join(titles[name] for name in row.learners)}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        place = st.selectbox("Click a dot, or choose a subset", list(lines), format_func=lines.__getitem__, width=640)
        st.button("Open as an experiment", on_click=opening(found.stack_of(table.learners[place])))
