"""The Predict page: the sidebar's stack trained on all rows, to score a file with or to take away."""

from functools import partial
from typing import Any

import streamlit as st
from cachetools import LRUCache

from stackviz.analysis.metrics import METRICS
from stackviz.export.model_file import model_bytes
from stackviz.session import Session
from stackviz.study.model import StackModel
from stackviz.study.scored import Scored
from stackviz.ui import render
from stackviz.ui.controls import guarded, uploader
from stackviz.ui.progress import on_request
from stackviz.workspace import Attachment


def show(session: Session) -> None:
    """The model's download, and the predictions for the file that is kept with this dataset."""
    study = session.study
    stack = session.working_stack
    rule = session.spec.threshold
    file = session.setup.new_rows
    st.subheader("Predict", anchor=False)
    st.caption(
        render.literal(f"The model is {stack}, trained on all {len(study.data):,} rows of {session.setup.name}.")
    )
    uploader("New rows, with the same columns in any order", partial(session.attach, "new_rows"))
    if file:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(render.literal(f"The new rows are from {file.name}"), width="content")
            st.button("Remove the file", type="tertiary", on_click=guarded(session.attach, "new_rows", None))
    key = ("model", session.key, session.spec.but(stack=stack).to_json())
    model = on_request(
        session, key, "Train the model", lambda job: study.fit(stack, rule, job.progress), unasked=file is not None
    )
    if model is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download the model",
            lambda: model_bytes(model),
            "model.stackviz",
            icon=":material/download:",
            help="Use it with `stackviz predict model.stackviz new.csv`, or `stackviz.load_model`.",
            on_click="ignore",
        )
        if model.threshold is not None:
            positive = study.data.classes[study.data.positive]
            st.caption(render.literal(f"It says {positive} from a probability of {model.threshold:.3f} up."))
    if file:
        _predictions(session, model, file)


def _predictions(session: Session, model: StackModel, file: Attachment) -> None:
    with st.container(horizontal=True):
        ranked = st.toggle("Rank by probability")
        learners = st.toggle("Add each learner's answers")
    latest: LRUCache[Any, Scored] = st.session_state.setdefault("scored", LRUCache(1))
    if (key := (model, file.model_dump_json(), ranked, learners)) not in latest:
        reading = file.options.model_dump(exclude_defaults=True)
        with st.spinner("Predicting"):
            latest[key] = model.score_rows(session.new_rows, learners, ranked, **reading)
    table, notes, scores = latest[key]
    if notes:
        with st.container(border=True):
            render.notes(notes)
    if scores is not None:
        st.markdown("##### This file has the target, so here are the scores", anchors=False)
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            for name, value in scores.items():
                st.metric(METRICS[name].title, METRICS[name].show(value), width="content")
    st.markdown(f"##### {len(table):,} predictions", anchors=False)
    added = table.columns[table.columns.get_loc("prediction") :]
    columns = {name: render.number(name) for name in added if "probability_" in name}
    render.table(table, "predictions", columns, index=False, first=list(added), download="Download the predictions")
