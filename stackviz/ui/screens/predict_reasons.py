"""Reasons on the Predict page: the largest for every row, as columns, and all of them for one row."""

from contextlib import suppress

import numpy as np
import pandas as pd
import streamlit as st

from stackviz.data import NewRows
from stackviz.data.notes import count
from stackviz.errors import DataError, SettingError
from stackviz.jobs import Job
from stackviz.session import Session
from stackviz.study.model import StackModel
from stackviz.study.scored import identifier_of, with_outputs
from stackviz.ui import reasons, render
from stackviz.ui.controls import mirror
from stackviz.ui.progress import on_request

MAX_REASONS = 5
MAX_ROWS = 10_000  # that get columns of reasons here: a few minutes of work


def choose_count() -> int:
    """The control for how many reasons each row of the table gets."""
    n_reasons: int = st.selectbox(
        "Reasons for each row",
        range(MAX_REASONS + 1),
        format_func=lambda n: count(n, "reason") if n else "No reasons",
        key="reasons for each row",
        label_visibility="collapsed",
        persist_state="session",
        width=150,
    )
    return n_reasons


def with_reasons(
    session: Session, model: StackModel, rows: NewRows, table: pd.DataFrame, n_reasons: int
) -> pd.DataFrame:
    """The predictions with columns for their largest reasons. Until those are ready, it is shown without them."""
    if not n_reasons:
        return table
    if len(rows) > MAX_ROWS:
        st.info(f"Here, up to {MAX_ROWS:,} rows get reasons. For more, download the model and use `--reasons`.")
        return table

    def find(job: Job) -> pd.DataFrame:
        columns = model.explainer().top_reasons(rows.features, MAX_REASONS, job.progress)
        return pd.DataFrame(columns, rows.features.index)

    found = on_request(session, ("top reasons", model, rows), "Find the reasons", find, unasked=True)
    if found is None:
        return table
    return with_outputs(table, dict(found.loc[table.index].iloc[:, : 2 * n_reasons].items()))


def one_row(model: StackModel, rows: NewRows, table: pd.DataFrame) -> None:
    """A box of the table's first rows, in which any other can be typed, and the reasons for the one that is chosen."""
    names = _row_names(model, rows)
    listed = names.loc[table.index[: render.MAX_ROWS]].tolist()

    def choose(name: str) -> None:
        if name.strip() not in names.to_numpy():
            raise SettingError(f"The new rows have no {names.name} {name}.")
        st.session_state.explained_row = name.strip()

    chosen = st.session_state.get("explained_row")
    if chosen not in names.to_numpy():
        chosen = listed[0]
    st.markdown("##### Why one row got its prediction", anchors=False)
    mirror(
        st.selectbox,
        "Row to explain",
        chosen,
        choose,
        options=list(dict.fromkeys([*listed, chosen])),
        accept_new_options=True,
        help=render.literal(f"Choose or type its {names.name}."),
        width=200,
    )
    row = rows.features.take(np.flatnonzero(names == chosen)[:1])
    origin = "The model was not trained on this row."
    if model.seen_rows_ and model.seen_rows_.matches(row)[0].any():
        origin = "The model was trained on a row with these very values, so it may be surer than on a new one."
    reasons.show(model.explainer(), row, origin, "new row")


def _row_names(model: StackModel, rows: NewRows) -> pd.Series:
    """Each row's identifier or, with none that is distinct and no feature, its number from 1."""
    with suppress(DataError):
        identifier = identifier_of(model.schema_, rows.frame, None)
        names = rows.frame[identifier].astype(str).str.strip()
        if identifier not in rows.features and names.is_unique and names.notna().all():
            return names
    return pd.Series(np.arange(1, len(rows) + 1), rows.frame.index, name="row number").astype(str)
