"""The settings under More: how rows are split, and the finer points of stacking."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from stackviz.errors import StackvizError
from stackviz.session import Session
from stackviz.ui.controls import mirror

COPIES = {"auto": "Decide from the data", "together": "Keep together", "apart": "Split freely"}
FINALS = {"refit": "Learners refitted on all rows", "average": "The average of the fold models"}


def show(session: Session) -> None:
    """The splits come first: they can be corrected even while the table cannot be used."""
    _splitting(session)
    _stacking(session)
    mirror(
        st.number_input,
        "Workers",
        session.runner.width,
        session.set_workers,
        min_value=1,
        max_value=session.runner.pool.width(-1),
    )


def _design(session: Session, widget: Any, label: str, name: str, **options: Any) -> None:
    value = getattr(session.setup.design, name)
    mirror(widget, label, value, lambda new: session.edit_design(**{name: new}), **options)


def _split_by(session: Session, role: str, label: str, help: str) -> None:
    columns = list(session.raw.frame.columns)
    held = getattr(session.setup.options, role)
    with suppress(StackvizError):
        held = getattr(session.data.schema, role)  # chosen or guessed
    mirror(
        st.selectbox,
        label,
        held if held in columns else None,
        partial(session.split_by, role),
        options=columns,
        index=None,
        placeholder="Choose a column",
        help=help,
    )


def _splitting(session: Session) -> None:
    design = partial(_design, session)
    _split_by(
        session, "group", "Split by group", "Rows with one value here, such as a patient's, never straddle a split."
    )
    _split_by(session, "time", "Split in time order", "No model sees a row later than one that it predicts.")
    design(st.slider, "Test share", "test_size", min_value=0.0, max_value=0.5, step=0.05, format="percent")
    design(st.number_input, "Seed", "seed", min_value=0, max_value=2**31 - 1)
    design(
        st.selectbox,
        "Copied rows",
        "copies",
        options=list(COPIES),
        format_func=COPIES.get,
        help="A row with a copy on the other side of a split is trivial to predict, which flatters the scores.",
    )
    design(st.toggle, "Blending", "blend", help="Train the meta learner on one holdout, not on every fold.")
    if session.data.task == "classification":
        design(st.toggle, "Balanced class weights", "balanced", help="Rare classes count as much as common ones.")


def _stacking(session: Session) -> None:
    stack = session.stack
    mirror(
        st.toggle,
        "Passthrough",
        stack.passthrough,
        lambda on: session.edit_stack(passthrough=on),
        disabled=isinstance(stack.meta, str),
        help="Show the meta learner the original columns too. It needs a base learner, such as logistic, on top.",
    )
    mirror(
        st.radio,
        "New rows are predicted by",
        stack.final,
        lambda final: session.edit_stack(final=final),
        options=list(FINALS),
        format_func=FINALS.get,
    )
    _design(
        session,
        partial(st.number_input, value=None),
        "Too small to matter",
        "margin",
        min_value=0.0,
        step=0.001,
        format="%.3f",
        placeholder="0.005, or 1% of a loss",
        help="The verdict treats a smaller difference as none. For a loss it is a share of that loss.",
    )
