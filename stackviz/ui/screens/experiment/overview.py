"""The first tab: the advice, the diagram and the three core views."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from stackviz import plot
from stackviz.analysis.result import Result
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import choice
from stackviz.ui.screens.experiment import diversity, mistakes, segments, verdict
from stackviz.ui.screens.experiment.choices import choose_model, choose_rows

MAX_SIDE_BY_SIDE = 12  # classes; a larger confusion matrix needs the page's whole width


def show(session: Session, result: Result) -> None:
    """The Overview tab."""
    next_step = verdict.show_card(session, result)
    left, right = st.columns([8, 7], gap="medium")
    with left:
        render.chart(render.kept(result, plot.stack), "diagram")
    with right:
        render.chart(render.kept(result, plot.fold_scores), "folds")
    weakest = st.container()

    is_wide = len(result.classes) > MAX_SIDE_BY_SIDE
    left, right = (st.container(), st.container()) if is_wide else st.columns([8, 7], gap="medium")
    below = st.container()
    with left:
        if result.is_regression:
            _predicted_actual(result)
        else:
            _confusion(session, result, below)
    with right:
        pair = diversity.heatmap(result, "correlation") if len(result.learners) > 1 else None
    if pair:
        with below:
            diversity.four_ways(result, *pair)
    details = st.expander("All scores, gains and times", key="scores open", on_change="rerun")
    if details.open:
        with details:
            _scores(result)

    # These two take the longest to work out, so the rest of the page does not wait for them.
    with next_step:
        verdict.show_next_step(session, result)
    with weakest:
        segments.show_weakest(session, result)


def _predicted_actual(result: Result) -> None:
    figure = st.container()
    with st.container(horizontal=True, gap="xsmall"):
        name = choose_model(result)
        rows = choose_rows(result)
        draw = choice("Chart", {"actual": "Actual", "residuals": "Residuals"})
    with figure:
        chart = plot.predicted_actual if draw == "actual" else plot.residuals
        render.chart(render.kept(result, chart, name, rows), "predicted")


def _confusion(session: Session, result: Result, below: DeltaGenerator) -> None:
    """The rows behind a clicked cell go in `below`."""
    figure = st.container()
    with st.container(horizontal=True, gap="xsmall"):
        name = choose_model(result)
        rows = choose_rows(result)
        shares = choice("Cells", {False: "Counts", True: "Shares"})
    with figure:
        cell = render.chart(render.kept(result, plot.confusion, name, rows, shares), "confusion", clickable=True)
        if session.shown and session.shown.spec.threshold:
            st.caption("Here each row gets its likeliest class. The Threshold tab has the counts at yours.")
    if cell:
        with below, st.container(border=True, key="cell"):
            mistakes.cell(session, result, result.classes[cell["y"]], result.classes[cell["x"]], name, rows)


def _scores(result: Result) -> None:
    metric = result.metric
    columns = {
        f"cv_{metric.key}": render.score(result.rows_title("cv").capitalize(), metric, "On held-out folds."),
        f"test_{metric.key}": render.score("Test", metric, "On rows that were set aside before anything else."),
        f"train_{metric.key}": render.score("Training", metric, "On rows that the models saw, so it is optimistic."),
        "fit_seconds": render.number("Seconds", help="To train once, on one core. The stack's includes its folds."),
    }
    table = result.score_table([metric.key], rival=result.verdict.stacked)[list(columns)]
    table = table.dropna(axis="columns", how="all").rename(index=result.titles).rename_axis("Model")
    left, right = st.columns([8, 7], gap="medium")
    with left:
        st.markdown(f"##### {render.literal(metric.title)} and time to train", anchors=False)
        render.table(table, "scores", {key: columns[key] for key in table}, height="content")
        took = f"This run took {render.duration(result.elapsed)}; fits that were already known cost no time."
        st.caption(render.literal(f"{result.verdict.picked_text} {result.verdict.hindsight} {took}"))
    with right:
        render.chart(render.kept(result, plot.differences), "differences")
