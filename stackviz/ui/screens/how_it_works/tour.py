"""Moving through the steps, with Back and Next."""

import streamlit as st

from stackviz.analysis.result import Result
from stackviz.session import Session
from stackviz.ui.screens.experiment import status
from stackviz.ui.screens.how_it_works import steps

FILLING = "2 Out-of-fold"
STEPS = {
    "The idea": steps.idea,
    "1 Folds": steps.folds,
    FILLING: steps.out_of_fold,
    "3 Meta learner": steps.meta_learner,
    "4 One row": steps.one_row,
    "5 The score": steps.score,
}
MAX_STOPS = 6  # rounds that Next stops at; of more, it skips the middle ones

Slide = tuple[str, int]  # a step, and the round of the out-of-fold table


def show(session: Session) -> None:
    """The step that is chosen, on the result that the Experiment page shows."""
    with st.container():
        status.show(session)
    if session.shown is None:
        return
    result = session.shown.result
    slides = _slides(result)
    with st.container(horizontal=True, vertical_alignment="center"):
        step = st.segmented_control(
            "Step",
            list(STEPS),
            default=next(iter(STEPS)),
            required=True,
            key="step",
            label_visibility="collapsed",
            bind="query-params",
            persist_state="session",
        )
        st.space("stretch")
        st.button("Back", on_click=_move, args=(slides, -1), disabled=step == slides[0][0], shortcut="PageUp")
        st.button(
            "Next",
            on_click=_move,
            args=(slides, 1),
            disabled=step == slides[-1][0],
            shortcut="PageDown",
            type="primary",
        )
    STEPS[step](result)


def _slides(result: Result) -> list[Slide]:
    """Where Back and Next stop, in order."""
    n_rounds = len(result.plan.final.inner)
    stops = list(range(1, n_rounds + 1)) if n_rounds <= MAX_STOPS else [1, 2, 3, n_rounds]
    return [(step, number) for step in STEPS for number in (stops if step == FILLING else [1])]


def _move(slides: list[Slide], direction: int) -> None:
    """Go to the nearest slide after or before the one on screen."""
    state = st.session_state
    order = list(STEPS)
    last_round = max(number for _, number in slides)
    here = (order.index(state.step), min(state.get(steps.ROUND, 1), last_round) if state.step == FILLING else 1)
    for step, number in slides[::direction]:
        there = (order.index(step), number)
        if there > here if direction > 0 else there < here:
            state.step = step
            state[steps.ROUND] = number
            return
