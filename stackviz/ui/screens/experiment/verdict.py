"""The advice: what to use, how sure that is, what it costs, and what to try next."""

from typing import Any

import streamlit as st

from stackviz.analysis.intervals import Interval
from stackviz.analysis.result import Result
from stackviz.learners.stack import STACK
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import guarded

MARKS = {"stack": ":green[:material/stacks:]", "single": ":blue[:material/looks_one:]"}


def show_line(result: Result) -> None:
    """The advice in one line, for the tabs that are about something else."""
    verdict = result.verdict
    detail = verdict.caution or verdict.chance_text or verdict.gain_text
    with st.container(key="verdict"):
        st.markdown(f"{MARKS[verdict.advice]} **{render.literal(verdict.headline)}.** {render.literal(detail)}")


def show_card(session: Session, result: Result) -> Any:
    """The advice with its evidence and its buttons. Gives the place for `show_next_step` to fill."""
    verdict = result.verdict
    with st.container(border=True, key="verdict", gap="xsmall"):
        words, figures = st.columns([3, 2], gap="medium")
        with words, st.container(gap="xxsmall"):
            st.markdown(f"### {MARKS[verdict.advice]} {render.literal(verdict.headline)}", anchors=False)
            if verdict.caution:
                st.markdown(f":orange[:material/warning:] **{render.literal(verdict.caution)}**")
            evidence = f"{verdict.gain_text} {verdict.proof_text} {verdict.cost_text}"
            if verdict.stacked:
                st.markdown(render.literal(verdict.chance_text))
                st.caption(render.literal(f"{verdict.picked_text} {evidence}"))
            else:
                st.markdown(render.literal(f"{verdict.picked_text} {evidence}"))
        with figures, st.container(horizontal=True, horizontal_alignment="right", gap="medium"):
            _figures(result)
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            _buttons(session, result)
            return st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall")


def show_next_step(session: Session, result: Result) -> None:
    """The most useful change, with the button that makes it. It retrains the meta learner once for every learner."""
    step = result.next_step
    if step is None:
        return
    st.markdown("Next step:", width="content")
    st.button(
        render.literal(step.action),
        key="next step",
        on_click=guarded(session.use, step.stack),
        disabled=not session.is_current,
    )
    st.caption(render.literal(step.reason[:1].upper() + step.reason[1:]))


def _buttons(session: Session, result: Result) -> None:
    """The main button follows the advice. The other choice is offered unless it is proven worse."""
    verdict = result.verdict
    disabled = not session.is_current

    def predict(label: str, type: Any) -> None:
        if st.button(render.literal(label), key="predict", type=type, disabled=disabled):
            st.switch_page(st.session_state.pages["predict"])

    def alone(type: Any) -> None:
        label = render.literal(f"Use {verdict.best_title} alone")
        st.button(label, key="alone", type=type, on_click=guarded(session.use, verdict.alone), disabled=disabled)

    if not verdict.stacked:
        predict(f"Predict with {verdict.best_title}", "primary")
    elif verdict.advice == "single":
        alone("primary")
    else:
        predict("Predict with the stack", "primary")
        if verdict.outcome != "better":
            alone("tertiary")


def _figures(result: Result) -> None:
    """The first figure is the one that the advice rests on."""
    verdict = result.verdict
    metric = result.metric
    _figure(result, *_lead_words(result), verdict.interval)
    if verdict.stacked:
        blind = (
            "It is picked without seeing the scored rows, as you would have to. "
            "So it may score less than the learner that is best in hindsight."
        )
        which = "of each fold" if verdict.rows == "cv" else "on test rows"
        _number("Best learner", metric.show(verdict.rival_score), which, blind)
    if result.has_test and verdict.rows == "cv":
        _figure(result, *_test_words(result), result.interval(STACK, "test"))


def _lead_words(result: Result) -> tuple[str, str]:
    """The first figure's label and help."""
    verdict = result.verdict
    metric = result.metric
    if verdict.rows == "test":
        return _test_words(result)
    if result.picked and result.picked.metric == metric.key:
        return "Picking like this", "The score of picking a stack in this way, on rows that the pick never saw."
    label = "Stack" if verdict.stacked else metric.title
    if not verdict.is_nested:
        return f"{label} (not nested)", "Predictions from elsewhere cannot be nested, so this may be optimistic."
    nested = f"Nested cross-validated {metric.name}: no part of the stack saw the rows that it is scored on."
    return label, verdict.picked_text or nested


def _test_words(result: Result) -> tuple[str, str]:
    label = "Stack on test rows" if result.verdict.stacked else "On test rows"
    n_rows = len(result.scorer("test").y)
    return label, f"The {result.metric.name} on {n_rows:,} rows that were set aside at the start."


def _figure(result: Result, label: str, help: str, interval: Interval) -> None:
    show = result.metric.show
    span = f"{show(interval.low)} to {show(interval.high)}" if interval.high > interval.low else ""
    _number(label, show(interval.value), span, help)


def _number(label: str, value: str, detail: str, help: str) -> None:
    with st.container(gap=None, width="content"):
        st.metric(label, value, help=help, width="content")
        st.caption(detail, width="content")
