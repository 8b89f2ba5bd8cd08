"""Any number of saved experiments against one reference."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

import stackviz as sv
from stackviz import plot
from stackviz.analysis.compare import Comparison, compare, settings_of
from stackviz.analysis.metrics import metrics_for
from stackviz.analysis.result import Result
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import mirror
from stackviz.ui.screens.compare.library import listed
from stackviz.workspace import Experiment


def show(session: Session) -> None:
    """The Side by side tab."""
    names = listed(session.experiments())
    experiments, reference, metric = session.side_by_side()
    ids = [one.id for one in experiments]
    mirror(st.multiselect, "Experiments", ids, session.compare, options=list(names), format_func=names.get)
    if reference is None or len(ids) < 2:
        st.info("Choose two or more. Every run on the Experiment page is saved: change a control there to get another.")
        return
    results = _labelled(experiments, [session.result_of(one) for one in experiments])
    labels = dict(zip(ids, results, strict=True))
    against = results[labels[reference]]
    metrics = {key: one.title for key, one in metrics_for(against.data.task).items()}
    metric = metric if metric in metrics else against.metric.key
    with st.container(horizontal=True, vertical_alignment="bottom"):
        box = partial(mirror, st.selectbox)
        box("Reference", reference, session.choose_reference, options=ids, format_func=labels.get, width=380)
        box(
            "Metric",
            metric,
            session.compare_by,
            "compared by",
            options=list(metrics),
            format_func=metrics.get,
            width=190,
        )
        comparison = compare(results, labels[reference], metric)
        st.download_button(
            "Download the report",
            lambda: sv.report(comparison),
            "stackviz-comparison.html",
            icon=":material/description:",
            on_click="ignore",
        )
    _all(comparison)
    _two(comparison)


def _labelled(experiments: Sequence[Experiment], results: Sequence[Result]) -> dict[str, Result]:
    """An experiment goes by the name that it was given or, failing that, by what sets it apart from the others."""
    settings = [settings_of(result) for result in results]
    keys = dict.fromkeys(key for own in settings for key in own)
    differing = [key for key in keys if len({own.get(key) for own in settings}) > 1]
    labelled = {}
    for experiment, result, own in zip(experiments, results, settings, strict=True):
        words = {"data": experiment.data_name, "folds": f"{own['folds']} folds"}
        words |= {key: own[key] for key in ("meta learner", "features", "split", "target")}
        words["learners"] = own["learners"] if len(result.learners) < 3 else f"{len(result.learners)} learners"
        apart = ", ".join(words.get(key) or f"{key} {own[key]}" for key in differing if key in own)
        name = apart if apart and experiment.name == str(experiment.spec.stack) else experiment.name
        labelled[f"{experiment.number}: {name}"] = result
    return labelled


def _all(comparison: Comparison) -> None:
    figures = {
        "compared scores": plot.compared_scores(comparison),
        "compared gains": plot.compared_gains(comparison),
        "training cost": plot.compared_costs(comparison, "fit"),
        "prediction cost": plot.compared_costs(comparison, "predict"),
    }
    for column, key in zip(render.grid(len(figures)), figures, strict=True):
        with column:
            render.chart(figures[key], key)
    st.markdown("##### The settings that differ", anchors=False)
    render.table(comparison.settings(), "settings")
    with st.expander("The scores, as a table"):
        render.table(comparison.table, "comparison")


def _two(comparison: Comparison) -> None:
    st.markdown("##### One against the reference", anchors=False)
    others = [name for name in comparison.results if name != comparison.reference]
    name = st.selectbox("Experiment", others, len(others) - 1, width=380, label_visibility="collapsed")
    st.markdown(render.literal(comparison.sentence(name)))
    if not comparison.paired(name):
        return
    left, right = st.columns(2, gap="medium")
    with left:
        render.chart(plot.compared_folds(comparison, name), "compared folds")
    with right:
        render.chart(plot.confusion_difference(comparison, name), "confusion difference")
    rows = comparison.disagreements(name)
    st.markdown(f"They disagree on {len(rows):,} of the cross-validated rows.")
    if len(rows):
        render.table(
            rows, "disagreements", {"confidence": render.number("confidence", 2), "reference_said": "reference"}
        )
