"""The answer: was stacking worth it, and what to try next."""

from typing import Any

import streamlit as st

from stackviz.analysis.intervals import Interval
from stackviz.analysis.result import Result
from stackviz.learners.stack import STACK
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import guarded

MARKS = {"stack": ":green[:material/stacks:]", "single": ":blue[:material/looks_one:]"}


def show(session: Session, result: Result) -> Any:
    """Gives the place for `advise` to fill."""
    verdict = result.verdict
    metric = result.metric
    with st.container(border=True, key="verdict", gap="xsmall"):
        words, figures = st.columns([4, 3], vertical_alignment="center", gap="medium")
        words.markdown(f"#### {MARKS[verdict.advice]} {render.literal(verdict.headline)}", anchors=False)
        words.markdown(render.literal(verdict.explanation))
        with figures, st.container(horizontal=True, horizontal_alignment="distribute"):
            nested = f"Nested cross-validated {metric.name}: no part of the stack saw the rows that it is scored on."
            _figure("Stack", *_score(result, verdict.interval), verdict.picked_text or nested)
            if verdict.stacked:
                blind = "Each fold picks its best learner without seeing the scored rows, as you would have to."
                _figure("Best learner", metric.show(verdict.rival_score), "picked in each fold", blind)
            if result.has_test:
                _figure(
                    "Test rows",
                    *_score(result, result.interval(STACK, "test")),
                    "The stack on rows that were set aside at the start.",
                )
        return st.container(horizontal=True, vertical_alignment="center")


def _score(result: Result, interval: Interval) -> tuple[str, str]:
    score, low, high = interval
    show = result.metric.show
    return show(score), f"{show(low)} to {show(high)}" if high > low else ""


def _figure(label: str, value: str, detail: str, help: str) -> None:
    with st.container(gap=None, width="content"):
        st.metric(label, value, help=help, width="content")
        st.caption(detail, width="content")


def advise(session: Session, result: Result) -> None:
    """The next step, with the buttons that take it."""
    verdict = result.verdict
    step = result.next_step
    stale = not session.is_current or session.is_stored_only
    st.caption(render.literal(f"Next step. {step}") if step else "", width="stretch")
    if step:
        st.button(
            render.literal(step.action), key="next step", on_click=guarded(session.use, step.stack), disabled=stale
        )
    if verdict.stacked and verdict.outcome != "better":
        st.button(
            render.literal(f"Use {verdict.best_title} alone"),
            key="alone",
            type="primary" if verdict.advice == "single" else "tertiary",
            on_click=guarded(session.use, verdict.alone),
            disabled=stale,
        )
    if verdict.advice == "stack" and st.button("Use the stack", key="use stack", type="primary", disabled=stale):
        st.switch_page(st.session_state.pages["predict"])
