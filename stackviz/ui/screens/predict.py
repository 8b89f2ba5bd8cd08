"""The Predict page: the sidebar's stack trained on all rows, to predict a file with or to take away."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import pandas as pd
import streamlit as st
from cachetools import LRUCache

from stackviz.analysis.metrics import metrics_for
from stackviz.data import NewRows, RawTable, conform
from stackviz.data.notes import count, of_kind, quoted
from stackviz.errors import DataError, StackvizError
from stackviz.export.model_file import model_bytes
from stackviz.jobs import Job
from stackviz.session import Session
from stackviz.study.model import LEVEL, StackModel
from stackviz.study.scored import Scored, identifier_of
from stackviz.study.training_rows import WithoutRows, rows_warning
from stackviz.ui import reading, render
from stackviz.ui.controls import choice, guarded, mirror, uploader
from stackviz.ui.progress import AT_ONCE, on_request
from stackviz.ui.screens import predict_reasons
from stackviz.workspace import Attachment
from stackviz.workspace.records import Purpose

N_LEADING_SCORES = 4
QUICK_ROWS = 5000  # a longer table is not trained on unasked: the estimate leaves out the last fits, on all rows

Kept = TypeVar("Kept")


class File(NamedTuple):
    """A file to predict: as it is kept, as it was found, and as the model reads it."""

    attachment: Attachment
    raw: RawTable
    rows: NewRows


def show(session: Session) -> None:
    """The predictions for the file that is kept with this dataset, then the model's download."""
    data = session.data
    stack = session.working_stack
    st.subheader("Predict", anchor=False)
    trained_on = f"trained on all {count(len(data), 'row')} of {session.setup.name}"
    st.caption(render.literal(f"The model predicts {quoted(data.target)}. {stack.describe(data.task)}, {trained_on}."))
    file = _file(session)
    model = _trained(session, unasked=file is not None)
    if model is None:
        return
    if file:
        try:
            _answers(session, model, file)
        except StackvizError as error:  # the model can still be taken away
            st.error(render.literal(error), icon=":material/error:")
    with st.container(border=True):
        _take_away(session, model)


def _file(session: Session) -> File | None:
    """The upload box or the file, with its reading controls. A test file with no target stands in for an upload."""
    purpose: Purpose = "new_rows"
    if session.setup.new_rows is None and session.data.unlabelled is not None:
        purpose = "test"
    attachment = getattr(session.setup, purpose)
    upload_box = partial(uploader, "New rows, with the same columns in any order", partial(session.attach, "new_rows"))
    if attachment is None:
        upload_box()
        return None

    file = None
    try:
        file = _remembered(("file", session.data, attachment.model_dump_json()), partial(_read, session, purpose))
    except StackvizError as error:
        st.error(render.literal(error), icon=":material/error:")
    in_doubt = file is None or bool(of_kind(file.rows.notes, "encoding", "decimal", "dayfirst"))
    is_corrected = bool(_corrections(attachment))
    with st.container(horizontal=True, vertical_alignment="center"):
        origin = "the test file, " if purpose == "test" else ""
        st.markdown(render.literal(f"The new rows are from {origin}{attachment.name}"), width="content")
        with st.popover("Another file", icon=":material/upload:", type="tertiary"):
            upload_box()
        if purpose == "new_rows":
            st.button("Remove the file", type="tertiary", on_click=guarded(session.attach, "new_rows", None))
    with st.expander("How the file was read", expanded=in_doubt or is_corrected):
        reading.of_attachment(session, purpose)
    return file


def _read(session: Session, purpose: Purpose) -> File:
    attachment = getattr(session.setup, purpose)
    raw = session.attached(purpose)
    assert raw is not None
    return File(attachment, raw, conform(session.data.schema, raw, **_corrections(attachment)))


def _corrections(attachment: Attachment) -> dict[str, Any]:
    return attachment.options.model_dump(exclude_defaults=True)


def _remembered(key: Hashable, make: Callable[[], Kept]) -> Kept:
    """So that a click on the page reads and predicts nothing twice."""
    latest: LRUCache[Hashable, Kept] = st.session_state.setdefault("predicted", LRUCache(3))
    if key not in latest:
        with st.spinner("Predicting"):
            latest[key] = make()
    return latest[key]


def _trained(session: Session, unasked: bool) -> StackModel | None:
    study = session.study
    stack = session.working_stack
    rule = session.spec.threshold
    key = ("model", session.key, session.spec.but(stack=stack).to_json())
    if not unasked and session.job(key) is None:
        unasked = study.estimate(stack, measured=False) <= AT_ONCE and len(study.data) <= QUICK_ROWS

    def train(job: Job) -> StackModel:
        model = study.fit(stack, rule, job.progress)
        model.all_trained(job.progress)  # the download holds the learners of weight 0 too
        return model

    model: StackModel | None = on_request(session, key, "Train the model", train, unasked)
    return model


def _answers(session: Session, model: StackModel, file: File) -> None:
    heading = f"##### {count(len(file.rows), 'prediction')}"
    if n_left_out := len(file.raw.frame) - len(file.rows):
        heading += f", and {count(n_left_out, 'row')} without one"
    st.markdown(heading, anchors=False)
    above = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        is_submission = choice("Table", {False: "Every column", True: "Submission file"}, "predictions")
        scored = _submission(model, file) if is_submission else _predictions(model, file)
        n_reasons = 0 if is_submission else predict_reasons.choose_count()
    with above:
        if scored.scores is not None:
            _scores(session, scored.scores)
        if scored.notes:
            render.notes(scored.notes)
    if is_submission:
        render.table(scored.table, "submission", index=False, download="Download the submission", exact=True)
    else:
        table = predict_reasons.with_reasons(session, model, file.rows, scored.table, n_reasons)
        _predictions_table(session, model, table)
    if n_misfits := len(file.rows.misfits):
        with st.expander(f"{count(n_misfits, 'cell')} did not fit the training table"):
            titles = {"row": "Row", "column": "Column", "cell": "Cell"}
            render.table(file.rows.misfits, "cells_that_did_not_fit", titles, index=False)
    if not is_submission:
        predict_reasons.one_row(model, file.rows, scored.table)


def _predictions(model: StackModel, file: File) -> Scored:
    order = "Highest first" if model.schema_.task == "regression" else "Rank by probability"
    ranked = st.toggle(order, key="ranked", persist_state="session")
    learners = st.toggle("Add each learner's answers", key="each learner", persist_state="session")
    predict = partial(model.score_rows, file.raw, learners, ranked, **_corrections(file.attachment))
    return _remembered((model, file.raw, file.rows, ranked, learners), predict)


def _submission(model: StackModel, file: File) -> Scored:
    names = list(file.rows.frame.columns)
    key = f"identifier in {file.attachment.file}"
    identifier = st.session_state.get(key)
    if identifier not in names:
        identifier = None
        with suppress(DataError):
            identifier = identifier_of(model.schema_, file.rows.frame, None)
    remember = partial(st.session_state.__setitem__, key)
    mirror(st.selectbox, "Identifier", identifier, remember, options=names, placeholder="Choose a column", width=220)
    probability = False
    if model.schema_.task == "classification":
        probability = st.toggle("Probabilities in place of classes", key="submit probability", persist_state="session")
    if identifier is None:
        raise DataError("No column looks like an identifier. Choose the one that names each row in the Identifier box.")
    if not file.rows.frame[identifier].is_unique:
        st.markdown(":orange[:material/warning:] Some rows share a value of this identifier.", width="content")
    predict = partial(model.submission, file.raw, identifier, probability, **_corrections(file.attachment))
    return _remembered((model, file.rows, identifier, probability), predict)


def _scores(session: Session, scores: pd.Series) -> None:
    data = session.data
    metrics = metrics_for(data.task) | metrics_for(data.task, data.y)
    keys = sorted(scores.index, key=lambda key: key != session.study.metric.key)
    st.caption(render.literal(f"Scores against {quoted(data.target)} in this file, on rows that the model never saw:"))
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        for key in keys[:N_LEADING_SCORES]:
            st.metric(metrics[key].title, metrics[key].show(scores[key]), width="content")
        if rest := keys[N_LEADING_SCORES:]:
            with st.popover("More scores", type="tertiary"):
                render.notes([f"{metrics[key].title}: {metrics[key].show(scores[key])}" for key in rest])


def _predictions_table(session: Session, model: StackModel, table: pd.DataFrame) -> None:
    data = session.data
    added = list(table.columns[table.columns.get_loc("prediction") :])
    if data.task == "regression":
        digits = metrics_for(data.task, data.y)["rmse"].decimals()
        columns = {name: render.number(name, digits) for name in added if table[name].dtype.kind == "f"}
        st.caption(f"For about {LEVEL:.0%} of rows like the training rows, the truth lies between low and high.")
    else:
        columns = {name: render.number(name) for name in added if "probability_" in name or name.endswith("_adds")}
    if model.threshold is not None:
        positive = quoted(data.classes[data.positive])
        st.caption(render.literal(f"It says {positive} from a probability of {model.threshold:.3f} up."))
    render.table(table, "predictions", columns, index=False, first=added, download="Download the predictions")


def _take_away(session: Session, model: StackModel) -> None:
    st.markdown("##### Take the model away", anchors=False)
    usage = "Use it with `stackviz predict model.stackviz new.csv`, or with `stackviz.load_model` in Python."
    if model.threshold is not None:
        usage += f" It keeps your threshold, {model.threshold:.3f}."
    st.caption(usage)
    warning = rows_warning(model)
    if warning:
        st.warning(render.literal(warning), icon=":material/visibility:")
    _download(model, "Download the model")
    if warning:
        _without_rows(session, model)


def _without_rows(session: Session, model: StackModel) -> None:
    study = session.study
    rule = session.spec.threshold
    if set(session.working_stack.names) <= set(model.learners_holding_rows()):
        st.caption("Every base learner holds rows. For a model without them, add another, such as a forest.")
        return

    def train(job: Job) -> tuple[WithoutRows, StackModel]:
        offer = study.without_rows(model, job.progress)
        return offer, study.fit(offer.stack, rule, job.progress)

    label = "Train a model without training rows"
    if answer := on_request(session, ("without rows", model), label, train, unasked=session.is_current):
        offer, smaller = answer
        with st.container(horizontal=True, vertical_alignment="center"):
            _download(smaller, "Download it without training rows")
            st.markdown(render.literal(offer.sentence))


def _download(model: StackModel, label: str) -> None:
    st.download_button(
        label, partial(model_bytes, model), "model.stackviz", icon=":material/download:", on_click="ignore"
    )
