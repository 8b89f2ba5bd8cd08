"""The controls that correct how a file is read: the same for the table, its test file and the rows to predict."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from stackviz.data import SEPARATORS, Options, RawTable, Reading
from stackviz.errors import StackvizError
from stackviz.session import Session
from stackviz.ui.controls import mirror
from stackviz.workspace.records import Purpose

_SCRIPTS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1257": "Baltic",
    "mac_roman": "Macintosh",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese",
    "big5": "Traditional Chinese",
}
ENCODINGS = {name: f"{script} ({name})" for name, script in _SCRIPTS.items()}
MAX_SKIPPED_ROWS = 50


def of_table(session: Session) -> None:
    """The controls for the dataset's own file."""
    found = _last_reading(session.source, lambda: session.raw)
    _controls("table", found, session.setup.options, session.edit_options, unset="Each column's own")


def of_attachment(session: Session, purpose: Purpose) -> None:
    """The controls for the dataset's "test" file, or for its "new_rows"."""
    attachment = getattr(session.setup, purpose)
    found = _last_reading(attachment.file, lambda: session.attached(purpose))
    _controls(purpose, found, attachment.options, partial(session.edit_attachment, purpose), unset="As in training")


def _last_reading(file: str, read: Callable[[], RawTable | None]) -> Reading | None:
    """After a wrong choice the controls stay as they were, to offer a way back."""
    key = f"reading of {file}"
    with suppress(StackvizError):
        if raw := read():
            st.session_state[key] = raw.reading
    found: Reading | None = st.session_state.get(key)
    return found


def _controls(key: str, found: Reading | None, options: Options, edit: Callable[..., None], unset: str) -> None:
    """`found` is None for a file that was never read. `unset` says how cells are read unless the user chooses."""

    def control(label: str, name: str, titles: dict[Any, str], takes_any: bool = False) -> None:
        chosen = getattr(options, name)
        if chosen is not None and chosen not in titles:
            titles = {chosen: str(chosen)} | titles
        hint = "Guess" if name in Reading.model_fields else unset
        if chosen is None and (guess := getattr(found, name, None)) is not None:
            hint = f"Guess: {guess if name == 'encoding' else titles.get(guess, guess)}"
        mirror(
            st.selectbox,
            label,
            chosen,
            lambda new: edit(**{name: new}),
            f"{key} {name}",
            options=list(titles),
            format_func=lambda one: titles.get(one, one),
            placeholder=hint,
            accept_new_options=takes_any,
            index=None,
            width=165,
        )

    with st.container(horizontal=True):
        if found is None or found.format == "text":
            control("Encoding", "encoding", ENCODINGS, takes_any=True)
            control("Separator", "separator", {mark: name for name, mark in SEPARATORS.items()}, takes_any=True)
            control("Quote character", "quote", {'"': "double", "'": "single", "": "none"})
        if found and found.sheets:
            control("Sheet", "sheet", {name: name for name in found.sheets})
        elif options.sheet is not None:
            control("Sheet", "sheet", {})
        if found is None or not found.typed:
            control("Rows above the table", "skip_rows", {n: str(n) for n in range(MAX_SKIPPED_ROWS + 1)})
            control("Header", "header", {True: "first row", False: "none"})
        control("Decimal mark", "decimal", {".": "point", ",": "comma"})
        control("Date order", "dayfirst", {True: "day first", False: "month first"})
