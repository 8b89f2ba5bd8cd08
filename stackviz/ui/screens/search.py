"""The Search page: the best subset of the sidebar's learners, or a good stack within a time budget."""

from functools import partial

import streamlit as st

from stackviz import plot
from stackviz.analysis.search import Search
from stackviz.jobs import Job
from stackviz.learners.stack import Stack
from stackviz.ui import render
from stackviz.ui.controls import AT_ONCE, choice, guarded, on_request
from stackviz.ui.session import Session

BUDGETS = (10, 30, 60, 120, 300, 600, 1800)


def show(session: Session) -> None:
    study, stack = session.study, session.stack
    st.subheader("Search", anchor=False)
    about = (session.source, session.spec.but(stack=None).essence(), study.metric.key)
    if choice("Search", {"subsets": "Among my learners", "find": "Find me a good stack"}) == "subsets":
        st.caption(render.literal(f"Every subset of the learners in {session.description}."))
        seconds = study.estimate(stack.but(meta="mean"), measured=False)
        found = on_request(
            session,
            ("search", about, stack.learners),
            "Search the subsets",
            lambda job: study.search(stack.learners, job.progress),
            seconds,
            unasked=seconds <= AT_ONCE,
        )
    else:
        st.caption("Adds learners and tuned variants of them, most promising first, until the time is up.")
        budget = st.select_slider(
            "Time budget", BUDGETS, 30, render.duration, key="budget", width=420, persist_state="session"
        )
        found = on_request(
            session,
            ("find", about, budget),
            "Start the search",
            lambda job: study.find(budget, job.progress, partial(setattr, job, "answer")),
            meanwhile=_so_far,
        )
    if found:
        _found(session, found)


def _so_far(job: Job) -> None:
    if job.answer:
        st.markdown(render.literal(f"So far: {job.answer}"))
        render.chart(plot.search(job.answer), "front so far")


def _open(session: Session, stack: Stack, label: str, primary: bool = False) -> None:
    kind = "primary" if primary else "secondary"
    st.button(label, type=kind, on_click=guarded(session.use, stack, then="experiment"))  # type: ignore[arg-type]


def _found(session: Session, found: Search) -> None:
    metric, (score, low, high) = found.metric, found.interval
    best, smallest = st.columns(2, border=True)
    with best:
        st.markdown(f"##### The search's choice\n**{render.literal(found.best)}**", anchors=False)
        st.caption(
            f"Expect {metric.show(score)} {metric.name} ({metric.show(low)} to {metric.show(high)}): the score of "
            "this whole search, redone in each fold, on rows that it never saw."
        )
        st.caption(f"Its learners train in {render.duration(found.row_of(found.best).fit_seconds)}.")
        _open(session, found.best, "Open the choice", primary=True)
    with smallest:
        st.markdown(f"##### The smallest that is as good\n**{render.literal(found.smallest)}**", anchors=False)
        row, top = found.row_of(found.smallest), metric.show(found.table.score[0])
        st.caption(
            f"It scores {metric.show(row.score)} {metric.name} in the table below: the fewest learners whose score "
            f"lies within noise of the best subset's {top}."
        )
        st.caption(f"Its learners train in {render.duration(row.fit_seconds)}.")
        _open(session, found.smallest, "Open the smallest")
    if (clicked := render.chart(plot.search(found), "front", clickable=True)) and "customdata" in clicked:
        guarded(session.use, found.stack_of(found.table.learners[clicked["customdata"][0]]), then="experiment")()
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
        guarded(session.use, found.stack_of(found.table.learners[row]), then="experiment")()
        st.rerun()
