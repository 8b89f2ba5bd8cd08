"""The Predict page: the sidebar's stack trained on all rows, to score a file with or to take away."""

from typing import Any

import streamlit as st
from cachetools import LRUCache

from stackviz.analysis.metrics import METRICS
from stackviz.data import Upload
from stackviz.export.model_file import model_bytes
from stackviz.study.model import Scored, StackModel
from stackviz.ui import render
from stackviz.ui.controls import on_request
from stackviz.ui.session import Session


def show(session: Session) -> None:
    study, stack, rule = session.study, session.stack, session.spec.threshold
    st.subheader("Predict", anchor=False)
    st.caption(render.literal(f"The model is {stack}, trained on all {len(study.data):,} rows of {session.spec.data}."))
    file = st.file_uploader("New rows, with the same columns in any order")
    key = ("model", session.source, session.settled.to_json())
    model = on_request(
        session, key, "Train the model", lambda job: study.fit(stack, rule, job.progress), unasked=file is not None
    )
    if model is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download the model",
            lambda: model_bytes(model),
            "model.skops",
            icon=":material/download:",
            help="Use it with `stackviz predict model.skops new.csv`, or `stackviz.load_model`.",
            on_click="ignore",
        )
        if model.threshold is not None:
            positive = study.data.classes[study.data.positive]
            st.caption(render.literal(f"It says {positive} from a probability of {model.threshold:.3f} up."))
    if file:
        _predictions(model, file)


def _predictions(model: StackModel, file: Any) -> None:
    with st.container(horizontal=True):
        ranked, learners = st.toggle("Rank by probability"), st.toggle("Add each learner's answers")
    latest: LRUCache[Any, Scored] = st.session_state.setdefault("scored", LRUCache(1))
    if (key := (model, file.file_id, ranked, learners)) not in latest:
        with st.spinner("Predicting"):
            latest[key] = model.score_rows(Upload(file.name, file.getvalue()), learners, ranked)
    table, notes, scores = latest[key]
    if notes:
        with st.container(border=True):
            render.notes(notes)
    if scores is not None:
        st.markdown("##### This file has the target, so here are the scores", anchors=False)
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            for name, value in scores.items():
                st.metric(METRICS[name].title, METRICS[name].show(value), width="content")
        st.caption("They flatter if the model was trained on any of these rows.")
    st.markdown(f"##### {len(table):,} predictions", anchors=False)
    added = table.columns[table.columns.get_loc("prediction") :]
    columns = {name: render.number(name) for name in added if "probability_" in name}
    render.table(table, "predictions", columns, index=False, first=list(added), download="Download the predictions")
