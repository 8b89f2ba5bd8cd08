"""The controls that several tabs share. A choice made on one tab holds on the others."""

from functools import partial

import streamlit as st

from stackviz.analysis.predictions import Rows
from stackviz.analysis.result import Result
from stackviz.analysis.threshold import threshold_value
from stackviz.data import Label
from stackviz.learners.stack import STACK
from stackviz.session import Session
from stackviz.ui.controls import choice, mirror, remembered_box, tell

ROW_TITLES: dict[Rows, str] = {"cv": "Folds", "test": "Test rows"}


def choose_rows(result: Result, label: str = "Rows") -> Rows:
    """The switch between the folds and the test rows, if there are any. It starts on those that the advice rests on."""
    if not result.has_test:
        return "cv"
    titles = {result.lead_rows: ROW_TITLES[result.lead_rows]} | ROW_TITLES
    rows: Rows = choice(label, titles, f"{label} from {result.lead_rows}")
    return rows


def choose_model(result: Result) -> str:
    """The box for the stack or one of its learners."""
    titles = {name: result.titles[name] for name in (STACK, *result.learners)}
    name: str = remembered_box("Model", titles, label_visibility="collapsed", width=190)
    return name


def choose_positive(session: Session, result: Result) -> None:
    """The box for the class that curves and thresholds are about."""
    classes = result.data.classes
    mirror(
        st.selectbox,
        "Positive class",
        classes[result.positive],
        partial(_change_positive, session),
        options=classes,
        width=220,
        disabled=not session.is_current,
    )


def _change_positive(session: Session, label: Label) -> None:
    before = session.data.classes[session.data.positive]
    had_threshold = session.rule.used is not None
    session.edit_options(positive=label)
    if had_threshold and session.rule.used is None:
        tell(f"Your threshold is for {before}. It is not in use until that is the positive class again.")


def threshold_in_use(session: Session, result: Result) -> float | None:
    """The probability from which the result on screen flags a row, if the user has chosen one."""
    rule = session.shown and session.shown.spec.threshold
    return threshold_value(result, rule) if rule and result.data.task.is_binary else None
