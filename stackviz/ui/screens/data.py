"""The Data page: how the table was read and what each column is for, with every guess open to correction."""

from contextlib import suppress
from typing import Any, get_args

import streamlit as st

from stackviz import plot
from stackviz.analysis.profile import overview
from stackviz.data import BUILTINS, SEPARATORS, Dataset, Options, Reading, Role
from stackviz.errors import StackvizError
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import guarded, mirror

ENCODINGS = ("utf-8", "cp1252", "latin-1", "cp1250", "cp1251", "utf-16", "shift_jis", "gb18030", "mac_roman")
MAX_LISTED = 500  # columns in the overview


def show(session: Session) -> None:
    """Draw what is known of the table, which may be no more than why it cannot be read."""
    builtin = BUILTINS.get(session.source)
    data = None
    st.subheader(render.literal(builtin.title if builtin else session.setup.name), anchor=False)
    if builtin:
        st.caption(f"{builtin.description} {builtin.credit}")
    try:
        data = session.data
        st.markdown(f"{len(data):,} usable rows, {len(data.schema.features):,} columns to learn from.")
        render.notes(data.notes)
    except StackvizError as error:
        st.error(render.literal(error), icon=":material/error:")
    if not (builtin or session.is_stored_only):
        _reading(session)
    if session.setup.options != Options():
        st.button(
            "Undo my corrections",
            icon=":material/undo:",
            on_click=guarded(session.undo_corrections),
        )
    with suppress(StackvizError):  # said above
        _columns(session, data)
        st.markdown("##### The first rows, as found", anchors=False)
        render.table(session.raw.frame.head(200), "preview", height=280)


def _reading(session: Session) -> None:
    with suppress(StackvizError):  # after a wrong choice the controls stay as they were, to offer a way back
        st.session_state[f"reading of {session.source}"] = session.raw.reading
    found = st.session_state.get(f"reading of {session.source}", Reading(format="text"))
    options = session.setup.options

    def control(label: str, name: str, choices: dict[Any, str], **more: Any) -> None:
        guess = getattr(found, name, None)
        chosen = getattr(options, name)
        choices = choices if chosen is None else {chosen: str(chosen)} | choices
        hint = "Guess" if guess is None or chosen is not None else f"Guess: {choices.get(guess, guess)}"
        more |= {"options": list(choices), "format_func": lambda one: choices.get(one, one), "placeholder": hint}
        mirror(
            st.selectbox, label, chosen, lambda new: session.edit_options(**{name: new}), index=None, width=175, **more
        )

    with st.container(border=True):
        st.markdown("##### How the file was read", anchors=False)
        with st.container(horizontal=True):
            if found.format == "text":
                control("Encoding", "encoding", {name: name for name in ENCODINGS}, accept_new_options=True)
                control(
                    "Separator", "separator", {mark: name for name, mark in SEPARATORS.items()}, accept_new_options=True
                )
                control("Quote", "quote", {'"': "double", "'": "single", "": "none"})
            if found.sheets:
                control("Sheet", "sheet", {name: name for name in found.sheets})
            if found.format != "parquet":
                control("Rows above the table", "skip_rows", {count: str(count) for count in range(51)})
                control("Header", "header", {True: "first row", False: "none"})
            control("Decimal mark", "decimal", {".": "point", ",": "comma"})
            control("The date 01/02 means", "dayfirst", {True: "1 February", False: "January 2"})


def _columns(session: Session, data: Dataset | None) -> None:
    names = list(session.raw.frame.columns)
    left, right = st.columns([3, 2], gap="medium")
    if data:
        with left:
            st.markdown("##### Columns", anchors=False)
            columns = {
                "role": "Role",
                "gaps": render.percent("Gaps"),
                "distribution": st.column_config.BarChartColumn("Distribution", y_min=0),
                "why": "Why",
            }
            render.table(overview(data, list(data.frame.columns[:MAX_LISTED])), "columns", columns, height=330)
        with right:
            render.chart(plot.class_balance(data), "balance")
    st.markdown("##### Look at a column, or change its role", anchors=False)
    left, right = st.columns([1, 3], gap="medium")
    with left:
        name = st.selectbox("Column", names)
        column = data.schema.column(name) if data and name in data.frame else None
        mirror(
            st.selectbox,
            "Role",
            column and column.role,
            lambda role: session.set_role(name, role),
            options=get_args(Role),
            help="A *group* stays on one side of every split. A *time* column makes splits run from past to future.",
        )
        st.caption(render.literal(column.reason if column else ""))
    if data and column:
        with right:
            render.chart(plot.column(data, name), "distribution")
