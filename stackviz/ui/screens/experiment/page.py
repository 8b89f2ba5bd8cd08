"""The Experiment page: the advice, the diagram and the core views first, and the deeper ones in tabs."""

from collections.abc import Callable

import streamlit as st

from stackviz.analysis.metrics import metrics_for
from stackviz.analysis.result import Result
from stackviz.data.notes import count
from stackviz.session import Session, Shown
from stackviz.session.presets import OPENING
from stackviz.ui import address, render
from stackviz.ui.controls import mirror
from stackviz.ui.screens.experiment import (
    alerts,
    contribution,
    curves,
    diversity,
    export,
    mistakes,
    overview,
    segments,
    status,
    threshold,
    verdict,
)

View = Callable[[Session, Result], None]

WHAT_STACKING_IS = "Stacking trains several learners, then a meta learner that learns how far to trust each of them."
OPENING_TASK = "Here they read handwritten digits."
MAX_NAMED = 2  # ignored columns; more are counted


def show(session: Session) -> None:
    """Draw the result on screen, under whatever stands between it and the controls."""
    with st.container():
        status.show(session)
        is_current = session.is_current
        if not is_current:  # a guess is best corrected before a long run
            alerts.of_table(session)
    address.update(session)
    shown = status.result_to_draw(session)
    if shown is None:
        return
    result = shown.result
    with st.container(gap="xsmall"):
        _heading(session, shown, is_current)
        with st.container(key="alerts", gap="xxsmall"):
            if is_current:
                alerts.of_table(session)
            alerts.of_run(shown)
        views = _views(result)
        for tab, view in zip(st.tabs(list(views), key="view", on_change="rerun"), views.values(), strict=True):
            if tab.open:
                with tab:
                    if view is not overview.show:
                        verdict.show_line(result)
                    view(session, result)


def _views(result: Result) -> dict[str, View]:
    views: dict[str, View] = {
        "Overview": overview.show,
        "Diversity": diversity.show,
        "Contribution": contribution.show,
        "Errors": mistakes.show,
    }
    if result.data.frame.shape[1] > 1:
        views["Segments"] = segments.show
    if result.is_regression:
        views["Intervals"] = curves.show_intervals
    else:
        views["Curves"] = curves.show
    if result.data.task.is_binary:
        views["Threshold"] = threshold.show
    return views


def _heading(session: Session, shown: Shown, is_current: bool) -> None:
    result = shown.result
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"### {render.literal(shown.title)}", anchors=False)
            st.caption(render.literal(" · ".join(_facts(result))))
        if result.notes:
            with st.popover(count(len(result.notes), "note"), type="tertiary"):
                render.notes(result.notes)
        metrics = metrics_for(result.data.task, result.data.y) | {result.metric.key: result.metric}
        mirror(
            st.selectbox,
            "Metric",
            result.metric.key,
            session.choose_metric,
            options=list(metrics),
            format_func=lambda key: metrics[key].title,
            label_visibility="collapsed",
            width=190,
            disabled=not is_current,
        )
        export.show(shown, has_code=not session.is_stored_only)
    if shown.source == OPENING.data:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(f"{WHAT_STACKING_IS} {OPENING_TASK}", width="content")
            st.page_link(st.session_state.pages["how_it_works"], label="How it works")


def _facts(result: Result) -> list[str]:
    data = result.data
    schema = data.schema
    facts = [count(len(data), "row")]
    if result.is_imported:
        facts.append(f"predictions of {count(len(result.learners), 'model')}")
    else:
        facts.append(count(len(schema.features), "column"))
    if result.is_regression:
        facts.append(f"regression on “{data.target}”")
    else:
        facts.append(f"{len(data.classes)} classes in “{data.target}”")
    ignored = [column.name for column in schema.columns if column.role == "ignored"]
    if ignored:
        facts.append(f"ignoring {', '.join(ignored) if len(ignored) <= MAX_NAMED else count(len(ignored), 'column')}")
    if schema.group:
        facts.append(f"split by {schema.group}")
    if schema.time:
        facts.append(f"in order of {schema.time}")
    if schema.weight:
        facts.append(f"weighted by {schema.weight}")
    if data.n_test_rows:
        facts.append(f"{count(data.n_test_rows, 'row')} from the test file")
    return facts
