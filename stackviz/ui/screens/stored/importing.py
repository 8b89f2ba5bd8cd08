"""The Import page: from other models' predictions in files to the models worth keeping, and their blend."""

from typing import Any

import streamlit as st
from cachetools import LRUCache

from stackviz.data import RawTable
from stackviz.data.notes import count
from stackviz.errors import StackvizError
from stackviz.session import Session
from stackviz.session.imports import Draft, Imports
from stackviz.study.imported import Corrections, Layout
from stackviz.study.imported.checks import doubts_of
from stackviz.study.imported.recognising import recognise
from stackviz.ui import render
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.screens.stored import blend, choice
from stackviz.ui.serving.uploads import take_upload

N_PREVIEW_ROWS = 5
NO_COLUMN = ""
ROLES = {
    "fold": "Fold column",
    "test": "Marks the test rows",
    "identifier": "Identifier",
    "group": "Group column",
    "weight": "Weight column",
}
LAYOUTS = """
| Layout | What it holds |
|---|---|
| **One table** | The truth, and a column for each model. With three classes or more, a column for each model and \
class, such as `forest:cat`. It may also have `fold` (-1 marks a test row), `id` and features. |
| **A file for each model** | An `id` and the predictions, in files such as `forest_oof.csv` and `forest_test.csv`. \
The truth is in one of them, or in a file such as `train.csv`. |

Test rows may have no truth: they are blended for you.
"""


def show(session: Session) -> None:
    """The files and their layout; once they are imported, which models to keep and their blend."""
    imports = Imports(session)
    draft = imports.draft
    st.subheader("Import predictions", anchor=False)
    st.caption("Compare and blend models from any framework, from their out-of-fold predictions.")
    is_imported = draft.source == session.source
    with st.expander(f"{count(len(draft.files), 'file')} and their layout") if is_imported else st.container():
        _files(imports, draft)
        if draft.files:
            _layout(imports, draft, is_imported)
        else:
            st.markdown(LAYOUTS)
    if is_imported:
        _answer(session)


def _files(imports: Imports, draft: Draft) -> None:
    n_taken = st.session_state.setdefault("prediction files count", 0)
    key = f"prediction files {n_taken}"

    def hand_over() -> None:
        st.session_state["prediction files count"] = n_taken + 1  # under a new key the box is empty
        for file in st.session_state[key]:
            imports.add(take_upload(file))

    st.file_uploader("Files of predictions", key=key, accept_multiple_files=True, on_change=guarded(hand_over))
    if draft.files:
        with st.container(horizontal=True, gap="xsmall"):
            for id, name in draft.files.items():
                remove = guarded(imports.remove, id)
                st.button(
                    render.literal(name), key=f"remove {id}", icon=":material/close:", help="Remove", on_click=remove
                )
            st.button("Start again", type="tertiary", on_click=guarded(imports.remove, *draft.files))


def _layout(imports: Imports, draft: Draft, is_imported: bool) -> None:
    table, layout, error = _recognised(imports, draft)
    if error:
        st.error(render.literal(error), icon=":material/error:")
    if table and layout:
        with st.container(border=True):
            render.notes([*layout.in_words(), *table.notes])
            st.dataframe(table.frame.iloc[:N_PREVIEW_ROWS, : render.MAX_COLUMNS], hide_index=True, alt="The first rows")
    is_corrected = draft.corrections != Corrections()
    if table:
        opened = st.toggle("Correct the layout", value=is_corrected or bool(error), key=f"correct {bool(error)}")
        if opened:
            _controls(imports, table, layout, draft.corrections)
    with st.container(horizontal=True):
        if draft.source and not is_imported:
            st.button("Open these predictions", type="primary", on_click=guarded(imports.open))
        elif layout and not is_imported:
            label = f"Import {count(len(layout.models), 'model')}"
            if st.button(label, type="primary", icon=":material/input:"):
                with st.spinner("Importing"):
                    imports.finish()
                st.rerun()
        if is_corrected:
            st.button("Undo my corrections", type="tertiary", on_click=guarded(imports.undo_corrections))


def _recognised(imports: Imports, draft: Draft) -> tuple[RawTable | None, Layout | None, str]:
    """As much as could be made of the files, and what stopped the rest."""
    latest: LRUCache[str, Any] = st.session_state.setdefault("recognised", LRUCache(1))
    if (key := draft.model_dump_json(exclude={"source"})) not in latest:
        table = None
        try:
            with st.spinner("Reading the files"):
                table, corrections = imports.table()
                latest[key] = table, recognise(table, corrections), ""
        except StackvizError as error:
            latest[key] = table, None, str(error)
    found: tuple[RawTable | None, Layout | None, str] = latest[key]
    return found


def _controls(imports: Imports, table: RawTable, layout: Layout | None, corrections: Corrections) -> None:
    columns = list(table.frame.columns)
    shown = layout or corrections

    def box(label: str, field: str, options: list[Any], none: Any = None) -> None:
        value = getattr(shown, field, None) or NO_COLUMN
        mirror(
            st.selectbox,
            label,
            value if value in options else None,
            lambda chosen: imports.correct(**{field: chosen or none}),
            f"import {field}",
            options=options,
            format_func=lambda option: option or "(none)",
            width=200,
        )

    with st.container(horizontal=True):
        box("Truth", "target", columns)
        box("Task", "task", ["classification", "regression"])
        for field, label in ROLES.items():
            box(label, field, [NO_COLUMN, *columns], none=None if field in ("group", "weight") else False)
    mirror(
        st.multiselect,
        "Columns of predictions",
        layout.model_columns if layout else [name for name in corrections.models or () if name in columns],
        lambda chosen: imports.correct(models=chosen or None),
        "import models",
        options=columns,
        help="The other columns are features, by which the errors can be broken down.",
    )


def _answer(session: Session) -> None:
    for note in doubts_of(session.stored):
        st.warning(render.literal(note), icon=":material/warning:")
    choice.show(session)
    st.page_link(st.session_state.pages["experiment"], label="See the scores and charts", icon=":material/science:")
    blend.show(session)
