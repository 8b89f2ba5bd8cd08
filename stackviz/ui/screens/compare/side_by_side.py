"""Any number of saved experiments against one reference."""

from collections.abc import Sequence

import streamlit as st

import stackviz as sv
from stackviz import plot
from stackviz.analysis.compare import Comparison, compare, settings_of
from stackviz.analysis.metrics import METRICS, metrics_for
from stackviz.analysis.result import Result
from stackviz.ui import render
from stackviz.ui.controls import mirror
from stackviz.ui.screens.compare.library import listed
from stackviz.ui.session import Session
from stackviz.workspace import Experiment

AT_FIRST = 5


def show(session: Session) -> None:
    experiments = session.visitor.workspace.experiments()
    names = listed(experiments)
    latest = [one.id for one in experiments if one.fingerprint == experiments[0].fingerprint][:AT_FIRST][::-1]
    picked = [one for one in st.session_state.get("picked", latest) if one in names]
    mirror(
        st.multiselect,
        "Experiments",
        picked,
        lambda chosen: st.session_state.update(picked=chosen),
        options=list(names),
        format_func=names.get,
    )
    if len(picked) < 2:
        st.info("Choose two or more. Every run on the Experiment page is saved: change a control there to get another.")
        return
    by_id = {one.id: one for one in experiments}
    results = _labelled([by_id[one] for one in picked], [session.cache.result(one) for one in picked], list(names))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reference = st.selectbox("Reference", list(results), width=380)
        metric = st.selectbox(
            "Metric",
            list(metrics_for(results[reference].data.task)),
            list(metrics_for(results[reference].data.task)).index(results[reference].metric.key),
            format_func=lambda key: METRICS[key].title,
            width=190,
        )
        comparison = compare(results, reference, metric)
        st.download_button(
            "Download the report",
            lambda: sv.report(comparison),
            "stackviz-comparison.html",
            icon=":material/description:",
            on_click="ignore",
        )
    _all(comparison)
    _two(comparison)


def _labelled(
    experiments: Sequence[Experiment], results: Sequence[Result], newest_first: list[str]
) -> dict[str, Result]:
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
        labelled[f"{len(newest_first) - newest_first.index(experiment.id)}: {name}"] = result
    return labelled


def _all(comparison: Comparison) -> None:
    figures = {
        "compared scores": plot.compared_scores(comparison),
        "compared gains": plot.compared_gains(comparison),
        "training cost": plot.compared_costs(comparison, "fit"),
        "prediction cost": plot.compared_costs(comparison, "predict"),
    }
    for column, key in zip([*st.columns(2, gap="medium"), *st.columns(2, gap="medium")], figures, strict=True):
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
