"""The Experiment page: the answer first, then the three core views, and the deeper ones in tabs."""

import streamlit as st

from stackviz.analysis.metrics import METRICS, metrics_for
from stackviz.data.notes import count
from stackviz.ui import render
from stackviz.ui.controls import mirror
from stackviz.ui.screens.experiment import (
    contribution,
    curves,
    diversity,
    mistakes,
    overview,
    status,
    takeaway,
    threshold,
    verdict,
)
from stackviz.ui.session import Session, Shown


def show(session: Session) -> None:
    with st.container():
        status.show(session)
    session.follow_reading()
    shown, current = session.shown, session.is_current
    _link(session, shown.experiment if shown and current else None)
    if shown is None:
        return
    result = shown.result
    _heading(session, shown)
    advice = verdict.show(session, result)
    views = {
        "Overview": overview,
        "Diversity": diversity,
        "Contribution": contribution,
        "Errors": mistakes,
        "Curves": curves,
    }
    views |= {"Threshold": threshold} if len(result.classes) == 2 else {}
    for tab, view in zip(st.tabs(list(views), key="view", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view.show(session, result)
    with advice:  # last, since it retrains the meta learner once for every learner
        verdict.advise(session, result)


def _link(session: Session, experiment: str | None) -> None:
    """Only a new experiment changes the address. Restoring one that Back has just left would trap the user."""
    if experiment != session.linked:
        session.linked = experiment
        st.query_params.from_dict({"experiment": experiment} if experiment else {})


def _heading(session: Session, shown: Shown) -> None:
    result, data, schema = shown.result, shown.result.data, shown.result.data.schema
    facts = [
        f"{len(data):,} rows",
        f"{len(schema.features):,} columns",
        f"{len(data.classes)} classes in “{data.target}”",
    ]
    if ignored := [column.name for column in schema.columns if column.role == "ignored"]:
        facts.append(f"ignoring {', '.join(ignored) if len(ignored) < 3 else f'{len(ignored)} columns'}")
    facts += [f"split by {schema.group}"] * bool(schema.group) + [f"in order of {schema.time}"] * bool(schema.time)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.subheader(render.literal(takeaway.title_of(shown)), anchor=False)
            st.caption(render.literal(" · ".join(facts)))
        if result.notes:
            with st.popover(count(len(result.notes), "note"), type="tertiary"):
                render.notes(result.notes)
        mirror(
            st.selectbox,
            "Metric",
            result.metric.key,
            lambda key: session.edit_design(metric=key),
            options=list(metrics_for(result.data.task, result.data.y)),
            format_func=lambda key: METRICS[key].title,
            label_visibility="collapsed",
            width=190,
            disabled=not session.is_current,
        )
        takeaway.show(shown)
    for note in data.alarms:
        st.warning(render.literal(note), icon=":material/warning:")
    for name, cause in result.failures.items():
        st.warning(render.literal(f"{name} failed, so this stack is without it: {cause}"), icon=":material/warning:")
    if shown.warning:
        st.warning(render.literal(shown.warning), icon=":material/warning:")
