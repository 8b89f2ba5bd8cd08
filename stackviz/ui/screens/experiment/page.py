"""The Experiment page: the answer first, then the three core views, and the deeper ones in tabs."""

import streamlit as st

from stackviz.analysis.metrics import METRICS, metrics_for
from stackviz.data.notes import count
from stackviz.session import Session, Shown
from stackviz.ui import address, render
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


def show(session: Session) -> None:
    """Draw the result on screen, under whatever stands between it and the controls."""
    with st.container():
        status.show(session)
    address.update(session)
    shown = session.shown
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
    if result.data.task.is_binary:
        views["Threshold"] = threshold
    for tab, view in zip(st.tabs(list(views), key="view", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view.show(session, result)
    with advice:  # last, since it retrains the meta learner once for every learner
        verdict.advise(session, result)


def _heading(session: Session, shown: Shown) -> None:
    result = shown.result
    data = result.data
    schema = data.schema
    facts = [
        f"{len(data):,} rows",
        f"{len(schema.features):,} columns",
        f"{len(data.classes)} classes in “{data.target}”",
    ]
    if ignored := [column.name for column in schema.columns if column.role == "ignored"]:
        facts.append(f"ignoring {', '.join(ignored) if len(ignored) < 3 else f'{len(ignored)} columns'}")
    if schema.group:
        facts.append(f"split by {schema.group}")
    if schema.time:
        facts.append(f"in order of {schema.time}")
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.subheader(render.literal(shown.title), anchor=False)
            st.caption(render.literal(" · ".join(facts)))
        if result.notes:
            with st.popover(count(len(result.notes), "note"), type="tertiary"):
                render.notes(result.notes)
        mirror(
            st.selectbox,
            "Metric",
            result.metric.key,
            session.choose_metric,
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
