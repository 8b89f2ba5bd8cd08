"""The Data page: how the table was read and what each column is for, with every guess open to correction."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
import streamlit as st

from stackviz import plot
from stackviz.analysis.profile import overview
from stackviz.arrays import thinned
from stackviz.data import BUILTINS, Column, Dataset, Options, Role
from stackviz.data.notes import count, quoted
from stackviz.data.parsing.cells import tidy, to_cells
from stackviz.errors import StackvizError
from stackviz.session import Session
from stackviz.ui import reading, render, row_columns
from stackviz.ui.controls import guarded, mirror

MAX_LISTED = 500  # columns in the overview
MAX_OFFERED = 200  # spellings in a box
MAX_COUNTED = 20_000  # rows behind them
ONLY_BLANK = "(only a blank)"
N_PREVIEWED = 200  # rows


def show(session: Session) -> None:
    """Draw what is known of the table, which may be no more than why it cannot be read."""
    builtin = BUILTINS.get(session.source)
    st.subheader(render.literal(builtin.title if builtin else session.setup.name), anchor=False)
    if builtin:
        st.caption(f"{builtin.description} {builtin.credit}")
    data = None
    try:
        data = session.data
    except StackvizError as error:
        st.error(render.literal(error), icon=":material/error:")
    with st.container():
        if data:
            _summary(session, data)
        _corrections(session)
    frame = None
    with suppress(StackvizError):  # said above
        frame = session.raw.frame

    if frame is not None:
        left, right = st.columns([3, 2], gap="medium")
        with left:
            _target(session, data, frame)
            with _section("The rows"), st.container(horizontal=True):
                row_columns.show(session, "data", width=176)
        if data:
            with right:
                render.chart(plot.target(data), "target distribution")
    if not builtin:
        with _section("How the file was read"):
            reading.of_table(session)
    if test := session.setup.test:
        with _section(f"How the test file {test.name} was read"):
            reading.of_attachment(session, "test")
            st.button("Remove the test file", type="tertiary", on_click=guarded(session.attach, "test", None))
    if frame is not None:
        _columns(session, data, frame)
        with st.expander("The first rows, as found", expanded=data is None):
            render.table(frame.head(N_PREVIEWED), "preview", height=280)


def _section(title: str) -> Any:
    box = st.container(border=True)
    box.markdown(f"##### {render.literal(title)}", anchors=False)
    return box


def _summary(session: Session, data: Dataset) -> None:
    st.markdown(f"{count(len(data), 'usable row')}, {count(len(data.schema.features), 'column')} to learn from.")
    for place, alarm in enumerate(data.alarms):
        st.warning(render.literal(alarm), icon=":material/warning:")
        with st.container(horizontal=True):
            for name in alarm.columns[:5]:
                exclude = guarded(session.set_role, name, "ignored")
                st.button(render.literal(f"Exclude {name}"), f"data exclude {place} {name}", on_click=exclude)
    if notes := [note for note in data.notes if note not in data.alarms]:
        render.notes(notes)


def _corrections(session: Session) -> None:
    options = session.setup.options
    if options.but(knobs={}) != Options():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Undo my corrections", icon=":material/undo:", on_click=guarded(session.undo_corrections))
            st.caption(render.literal(" ".join(options.in_words())))


def _box(label: str, value: Any, change: Callable[[Any], object], options: Sequence[Any], **more: Any) -> None:
    value = value if value in options else None
    mirror(st.selectbox, label, value, change, f"data {label}", options=options, width=176, **more)


def _target(session: Session, data: Dataset | None, frame: pd.DataFrame) -> None:
    """These work without `data` too, since one of them may be what makes the table unusable."""
    options = session.setup.options
    name = data.target if data else options.target

    def mark_no_label(marks: list[str]) -> None:
        session.edit_options(no_label=[mark for mark in marks if mark != ONLY_BLANK] if marks else None)

    with _section("The target"), st.container(horizontal=True):
        _box(
            "Task",
            data.task.name if data else options.task,
            lambda task: session.edit_options(target=name, task=task, ranges=None),
            ["classification", "regression"],
            format_func=str.capitalize,
            placeholder="Guess",
            help="Classes, or a number. The sidebar can also cut a number into ranges.",
        )
        if data and data.classes:
            _box(
                "Positive class",
                data.classes[data.positive],
                lambda label: session.edit_options(positive=label),
                data.classes,
                help="The class of interest, for recall, precision and thresholds.",
            )
        _marks(
            "Marks for no label",
            [ONLY_BLANK] if options.no_label == () else options.no_label or (),
            mark_no_label,
            [ONLY_BLANK, *(_commonest(frame[name]) if name in frame else ())],
            help="Rows with these in the target are left out. Your list replaces the guess. A blank is never a label.",
        )


def _marks(
    label: str, marks: Sequence[str], change: Callable[[Any], object], offered: Sequence[str], help: str
) -> None:
    """A list of spellings, picked from those on offer or typed."""
    mirror(
        st.multiselect,
        label,
        list(marks),
        change,
        f"data {label}",
        options=list(dict.fromkeys([*offered, *marks])),
        accept_new_options=True,
        placeholder="The usual ones",
        help=help,
        width=176,
    )


def _commonest(cells: pd.Series) -> list[str]:
    sample = cells.take(thinned(np.arange(len(cells)), MAX_COUNTED))
    counts = tidy(to_cells(sample)).to_pandas().value_counts()
    return [spelling for spelling in counts.index[:MAX_OFFERED] if spelling]


def _columns(session: Session, data: Dataset | None, frame: pd.DataFrame) -> None:
    names = list(frame.columns)
    st.markdown("##### The columns", anchors=False)
    key = f"column of {session.source}"
    select = partial(st.session_state.__setitem__, key)
    if data:
        listed = list(data.frame.columns[:MAX_LISTED])
        titles = {
            "_index": "Column",
            "role": "Role",
            "gaps": render.percent("Gaps"),
            "distribution": st.column_config.BarChartColumn("Distribution", y_min=0),
            "why": "Why",
        }
        table = overview(data, listed)
        render.table(table, "columns", titles, key=session.source, on_tick=lambda row: select(listed[row]))
    name: str = st.session_state.get(key, "")
    if name not in names:
        name = data.schema.features[0].name if data else names[0]
    column = data.schema.column(name) if data and name in data.frame else None
    left, right = st.columns([1, 3], gap="medium")
    with left:
        mirror(st.selectbox, "Column", name, select, "data column", options=names)
        _column_controls(session, name, column, frame[name])
    if data and column:
        with right:
            render.chart(plot.column(data, name), "distribution")


def _column_controls(session: Session, name: str, column: Column | None, cells: pd.Series) -> None:
    options = session.setup.options

    def mark_gaps(marks: list[str]) -> None:
        session.edit_options(gaps={other: own for other, own in (options.gaps | {name: marks}).items() if own})

    mirror(
        st.selectbox,
        "Role",
        column.role if column else options.roles.get(name),
        lambda role: session.set_role(name, role),
        "data role",
        options=get_args(Role),
        placeholder="Guess",
        help="To keep units, percent signs or codes as they are written, choose *category*.",
    )
    if column:
        st.caption(render.literal(_how_read(column)))
    about = "What else stands for a missing value in this column, such as -999. New rows are read the same way."
    _marks("Marks for a gap", options.gaps.get(name, ()), mark_gaps, _commonest(cells), help=about)


def _how_read(column: Column) -> str:
    sentences = [f"Why: {column.reason}."]
    if column.kind == "number" and column.duration:
        sentences.append("It is read as seconds.")
    elif column.kind == "number" and column.max_fraction is not None:
        sentences.append("Percentages are read as fractions.")
    elif column.kind == "number" and column.unit:
        sentences.append(f"Its unit is {quoted(column.unit)}.")
    return " ".join(sentences)
