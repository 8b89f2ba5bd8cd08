"""In place of the Predict page: the blend of imported models' test predictions, and the combiner to take away."""

from functools import partial

import streamlit as st

from stackviz.data.notes import count, listed
from stackviz.export.model_file import model_bytes
from stackviz.export.tables import table_file
from stackviz.session import Session
from stackviz.study.imported.blending import blend_of
from stackviz.study.model import StackModel
from stackviz.study.scored import Scored
from stackviz.ui import render
from stackviz.ui.controls import choice, guarded, uploader
from stackviz.ui.progress import on_request


def show(session: Session) -> None:
    """Blend the test rows that came with the import, or a further file of the models' predictions."""
    study = session.stored_study
    if not study.result.is_imported:
        st.subheader("Predict", anchor=False)
        st.info(
            "Only the predictions of these learners are here, so they cannot predict new rows. "
            "Train the model in the script or notebook that made this result.",
            icon=":material/info:",
        )
        return
    stack = session.stack
    rule = session.spec.threshold
    st.subheader("Blend the test predictions", anchor=False)
    st.caption(render.literal(f"{stack.describe(study.data.task)}, with weights from the rows that have a truth."))
    key = ("blend", session.key, session.spec.to_json())
    model = on_request(session, key, "Find the weights", lambda job: study.fit(stack, rule, job.progress), unasked=True)
    if model is None:
        return
    if (file := session.setup.new_rows) is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(render.literal(f"The rows are from {file.name}"), width="content")
            st.button("Remove the file", type="tertiary", on_click=guarded(session.attach, "new_rows", None))
    rows = session.new_rows if file else study.data.unlabelled
    if rows is None:
        st.info("No test predictions came with the import. Upload them here.", icon=":material/info:")
    else:
        is_probability = not study.result.is_regression and choice("Hand in", {1: "Probabilities", 0: "Classes"})
        _blend(blend_of(model, study.result, rows, bool(is_probability)), model)
    columns = listed([column.name for column in model.schema_.features], 6)
    uploader(
        render.literal(f"Other rows to blend: one table with the columns {columns}"),
        partial(session.attach, "new_rows"),
    )


def _blend(blend: Scored, model: StackModel) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            f"Download the blend of {count(len(blend.table), 'row')}",
            lambda: table_file(blend.table, exact=True).content,
            "submission.csv",
            "text/csv",
            type="primary",
            icon=":material/download:",
            on_click="ignore",
        )
        st.download_button(
            "Download the combiner",
            lambda: model_bytes(model),
            "blend.stackviz",
            help="Use it with `stackviz predict blend.stackviz new.csv`, or `stackviz.load_model`.",
            on_click="ignore",
        )
    if blend.notes:
        render.notes(blend.notes)
    render.table(blend.table, "blend", index=False, height=220)
