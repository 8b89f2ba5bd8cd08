"""The Experiment page: the answer first, then the three core views, and the deeper ones in tabs."""

import streamlit as st

from stackviz.analysis.metrics import METRICS
from stackviz.data.notes import count
from stackviz.ui import show as put
from stackviz.ui.controls import mirror
from stackviz.ui.desk import Desk, Shown
from stackviz.ui.views import contribution, curves, diversity, mistakes, overview, status, takeaway, threshold, verdict


def show(desk: Desk) -> None:
    with st.container():
        status.show(desk)
    desk.follow_reading()
    shown, current = desk.shown, desk.is_current
    _link(desk, shown.experiment if shown and current else None)
    if shown is None:
        return
    result = shown.result
    _heading(desk, shown)
    advice = verdict.show(desk, result)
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
                view.show(desk, result)
    with advice:  # last, since it retrains the meta learner once for every learner
        verdict.advise(desk, result)


def _link(desk: Desk, experiment: str | None) -> None:
    """Only a new experiment changes the address. Restoring one that Back has just left would trap the user."""
    if experiment != desk.linked:
        desk.linked = experiment
        st.query_params.from_dict({"experiment": experiment} if experiment else {})


def _heading(desk: Desk, shown: Shown) -> None:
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
            st.subheader(put.literal(takeaway.title_of(shown)), anchor=False)
            st.caption(put.literal(" · ".join(facts)))
        if result.notes:
            with st.popover(count(len(result.notes), "note"), type="tertiary"):
                put.notes(result.notes)
        mirror(
            st.selectbox,
            "Metric",
            result.metric.key,
            lambda key: desk.edit_design(metric=key),
            options=list(METRICS),
            format_func=lambda key: METRICS[key].title,
            label_visibility="collapsed",
            width=190,
            disabled=not desk.is_current,
        )
        takeaway.show(shown)
    for note in data.alarms:
        st.warning(put.literal(note), icon=":material/warning:")
    for name, cause in result.failures.items():
        st.warning(put.literal(f"{name} failed, so this stack is without it: {cause}"), icon=":material/warning:")
    if shown.warning:
        st.warning(put.literal(shown.warning), icon=":material/warning:")
