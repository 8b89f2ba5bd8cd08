"""The page's first lines: each guess or doubt that could change the answer, beside the click that settles it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import streamlit as st

from stackviz.data import Dataset
from stackviz.data.notes import quoted
from stackviz.errors import StackvizError
from stackviz.session import Session, Shown
from stackviz.session.imports import Imports
from stackviz.study.imported.names import names_a_fold, names_a_prediction
from stackviz.ui import render
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.reading import ENCODINGS

WARNING = ":orange[:material/warning:]"
GUESS = ":blue[:material/info:]"
MAX_BUTTONS = 3  # for columns to exclude; more share one

SPLIT_WORDS = {"group": "by group", "time": "in time order"}
GUESSED_SPLITS = {
    "group": "Split by {}: rows that share it are alike, so shuffling them would inflate the scores.",
    "time": "Split in order of {}: rows close in time are alike, so shuffling them would inflate the scores.",
}


def of_table(session: Session) -> None:
    """The lines about the table that the controls describe, if it can be used."""
    if session.missing or session.is_stored_only:
        return
    with suppress(StackvizError):
        _predictions(session)
        data = session.data
        _leaks(session, data)
        _splits(session, data)
        _target(session, data)
        _encoding(session)
        for note in data.notes_of("drift"):
            with _line(WARNING, note):
                st.button("Remove the test file", size="small", on_click=guarded(session.attach, "test", None))


def of_run(shown: Shown) -> None:
    """The lines about what went wrong in a run."""
    titles = shown.spec.stack.titles if shown.spec.stack else {}
    failures = shown.result.failures.items()
    warnings = [f"{titles.get(name, name)} failed, so this stack is without it: {cause}" for name, cause in failures]
    for warning in filter(None, [*warnings, shown.warning]):
        st.warning(render.literal(warning), icon=":material/warning:")


@contextmanager
def _line(icon: str, sentence: str) -> Iterator[None]:
    """One sentence, with the controls that are drawn inside beside it."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f"{icon} {render.literal(sentence)}", width="content")
        yield


def _predictions(session: Session) -> None:
    """A table of other models' predictions belongs on the Import page."""
    columns = session.raw.frame.columns
    if any(map(names_a_fold, columns)) or sum(map(names_a_prediction, columns)) > 1:
        with _line(GUESS, "Does this table hold predictions of your own models? To compare and blend those:"):
            st.button("Import them", size="small", on_click=guarded(Imports(session).take_dataset, then="import"))


def _leaks(session: Session, data: Dataset) -> None:
    def exclude(names: Sequence[str]) -> None:
        for name in names:
            session.set_role(name, "ignored")

    for note in data.alarms:
        with _line(WARNING, note):
            if not 1 < len(note.columns) <= MAX_BUTTONS:
                label = "Exclude" if len(note.columns) == 1 else f"Exclude all {len(note.columns)}"
                st.button(label, type="primary", size="small", on_click=guarded(exclude, note.columns))
                continue
            for name in note.columns:
                label = render.literal(f"Exclude {name}")
                st.button(label, key=f"exclude {name}", size="small", on_click=guarded(exclude, [name]))


def _splits(session: Session, data: Dataset) -> None:
    if isinstance(session.setup.design.folds, tuple):  # given folds overrule any guess
        return
    for note in data.notes_of("group", "time"):
        with _line(GUESS, GUESSED_SPLITS[note.kind].format(quoted(note.columns[0]))):
            turn_off = guarded(session.split_by, note.kind, None)
            st.button("Turn it off", key=f"no {note.kind}", size="small", on_click=turn_off)
    for role, words in SPLIT_WORDS.items():
        if getattr(session.setup.options, role) is False:
            with _line(GUESS, f"You turned the split {words} off."):
                restore = guarded(session.guess_split, role)
                st.button("Decide from the data", key=f"guess {role}", size="small", on_click=restore)


def _target(session: Session, data: Dataset) -> None:
    for note in data.notes_of("target"):
        with _line(GUESS, f"The target {quoted(data.target)} is a guess. Keep it, or predict another column:"):
            for name in (data.target, *note.choices):
                label = render.literal(f"Keep {name}" if name == data.target else name)
                choose = guarded(session.set_role, name, "target")
                st.button(label, key=f"target {name}", size="small", on_click=choose)


def _encoding(session: Session) -> None:
    reading = session.raw.reading
    if reading.doubtful_word is None:
        return
    with _line(GUESS, f"The file's encoding is a guess. Does {quoted(reading.doubtful_word)} look right?"):
        keep = guarded(lambda: session.edit_options(encoding=reading.encoding))
        st.button("Yes", key="keep encoding", size="small", on_click=keep)
        mirror(
            st.selectbox,
            "Read the text as",
            reading.encoding,
            lambda encoding: session.edit_options(encoding=encoding),
            options=list(dict.fromkeys([reading.encoding, *ENCODINGS])),
            format_func=lambda name: ENCODINGS.get(name, name),
            label_visibility="collapsed",
            width=250,
        )
