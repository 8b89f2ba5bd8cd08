"""Choosing or uploading a table, its target and its task."""

import re
from contextlib import suppress

import streamlit as st

from stackviz.data import BUILTINS
from stackviz.data.options import MAX_RANGES
from stackviz.errors import SettingError, StackvizError
from stackviz.session import Session
from stackviz.settings import Setting
from stackviz.ui.controls import mirror, told_apart, uploader

TASKS = {"regression": "Regression", "classification": "Classes", "ranges": "Ranges"}
FIRST_RANGES = 3


def show_source(session: Session) -> None:
    """The Dataset box, a generator's knobs, and the upload box."""
    datasets = session.datasets()
    names = datasets | told_apart(dict(reversed(datasets.items())))  # the later file of one name gets the number
    builtin = BUILTINS.get(session.source)
    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
        mirror(
            st.selectbox,
            "Dataset",
            session.source if session.source in names else None,
            session.choose_source,
            options=list(names),
            format_func=names.get,
            placeholder=f"{session.setup.name} (cannot be used yet)",
            help=f"{builtin.description}\n\n{builtin.credit}" if builtin else None,
        )
        if builtin and builtin.knobs:
            with st.popover("Adjust"):
                for knob in builtin.knobs:
                    _knob(session, knob)
    uploader("Or your own CSV, Excel or Parquet file", session.upload)


def show_target(session: Session) -> None:
    """The Target box, which works even while the target is what is wrong."""
    columns = list(session.raw.frame.columns)
    options = session.setup.options
    target = options.target
    task: str | None = options.task
    is_number = bool(options.task or options.ranges)
    with suppress(StackvizError):
        data = session.data
        target = data.target
        task = data.task.name
        has_numbers = not any(isinstance(label, str) for label in data.classes)
        is_number = is_number or (has_numbers and not data.task.is_binary)
    mirror(
        st.selectbox,
        "Target",
        target if target in columns else None,
        lambda name: session.set_role(name, "target"),
        options=columns,
        placeholder="The column to predict",
    )
    if target and is_number:
        _task(session, target, "ranges" if options.ranges else task)


def _task(session: Session, target: str, task: str | None) -> None:
    """How to predict a column of numbers. The target is named too, since its guess depends on the task."""

    def switch(chosen: str) -> None:
        if chosen == "ranges":
            session.edit_options(target=target, task=None, ranges=FIRST_RANGES)
        else:
            session.edit_options(target=target, task=chosen, ranges=None)

    mirror(
        st.segmented_control,
        "Task",
        task,
        switch,
        options=list(TASKS),
        format_func=TASKS.get,
        required=True,
        label_visibility="collapsed",
        width="stretch",
        size="small",
    )
    if ranges := session.setup.options.ranges:
        _ranges(session, ranges)


def _ranges(session: Session, ranges: int | tuple[float, ...]) -> None:
    edges = () if isinstance(ranges, int) else ranges
    n_ranges = ranges if isinstance(ranges, int) else min(len(edges) + 1, MAX_RANGES)
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        mirror(
            st.number_input,
            "Ranges",
            n_ranges,
            lambda n_chosen: session.edit_options(ranges=n_chosen),
            min_value=2,
            max_value=MAX_RANGES,
            help="Each gets about the same number of rows.",
        )
        mirror(
            st.text_input,
            "Or cut at",
            " ".join(f"{edge:.15g}" for edge in edges),
            lambda text: session.edit_options(ranges=_edges(text) or n_ranges),
            placeholder="100 250",
        )


def _edges(text: str) -> tuple[float, ...]:
    try:
        return tuple(sorted({float(word) for word in re.split(r",?\s+|;", text) if word}))
    except ValueError:
        raise SettingError("Under “Or cut at”, write plain numbers with spaces between them: 100 250.5") from None


def _knob(session: Session, knob: Setting) -> None:
    mirror(
        st.number_input,
        knob.label,
        type(knob.default)(session.setup.options.knobs.get(knob.name, knob.default)),
        lambda value: session.edit_options(knobs=session.setup.options.knobs | {knob.name: value}),
        f"{session.source} {knob.name}",
        hidden=True,
        min_value=knob.low,
        max_value=knob.high,
    )
