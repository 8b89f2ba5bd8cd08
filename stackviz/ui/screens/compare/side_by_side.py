"""Any number of saved experiments against one reference: the conclusion, then its evidence."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

import stackviz as sv
from stackviz import plot
from stackviz.analysis.compare import Comparison, compare
from stackviz.analysis.metrics import metrics_for
from stackviz.analysis.result import Result
from stackviz.data.notes import count, joined
from stackviz.session import Session
from stackviz.session.labels import differences
from stackviz.study.rivals import rivals
from stackviz.ui import render
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.progress import is_busy
from stackviz.ui.screens.compare.library import listed
from stackviz.workspace import Experiment


def show(session: Session) -> None:
    """The Side by side tab."""
    if job := session.last_job("rival"):
        is_busy(job)
    if not session.experiments():
        st.info("Nothing is saved yet. Every run on the Experiment page will be.")
        return
    experiments, reference, metric, _ = session.side_by_side()
    first = next((one for one in experiments if one.id == reference), None)
    if first is None:
        st.info("Choose two or more in the Experiments box.")
        _chooser(session, experiments)
        return

    against = session.result_of(first)
    alike = [one for one in experiments if session.result_of(one).is_regression == against.is_regression]
    if others := [str(one.number) for one in experiments if one not in alike]:
        st.info(f"Left out {joined(others)}: no metric compares a regression with a classification.")
    results = {one.id: session.result_of(one) for one in alike}
    labels = {id: _marked(label, results[id]) for id, label in differences(alike).items()}
    if len(alike) == 1:
        _alone(session, first, labels[first.id])
        _chooser(session, experiments)
        return

    metrics = _shared_metrics(list(results.values()))
    if metric not in metrics:
        metric = against.metric.key if against.metric.key in metrics else next(iter(metrics))
    comparison = compare({labels[id]: result for id, result in results.items()}, labels[first.id], metric)
    _conclusion(comparison)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        box = partial(mirror, st.selectbox)
        box("Reference", reference, session.choose_reference, options=list(labels), format_func=labels.get, width=340)
        box(
            "Metric",
            metric,
            session.compare_by,
            "compared by",
            options=list(metrics),
            format_func=metrics.get,
            width=170,
        )
        with st.popover("Choose experiments", icon=":material/checklist:"):
            _chooser(session, experiments, hidden=True)
            _rival_buttons(session, first, experiments)
        report = partial(sv.report, comparison)
        st.download_button(
            "Report", report, "stackviz-comparison.html", "text/html", icon=":material/download:", on_click="ignore"
        )
    _all(comparison)
    _two(comparison)


def _marked(label: str, result: Result) -> str:
    if result.picked:
        return f"{label} (picked)"
    return f"{label} (imported)" if result.is_imported else label


def _shared_metrics(results: Sequence[Result]) -> Mapping[str, str]:
    """The titles of the metrics that all of them have."""
    each = [metrics_for(result.data.task, result.data.y) for result in results]
    return {key: metric.title for key, metric in each[0].items() if all(key in own for own in each)}


def _chooser(session: Session, experiments: Sequence[Experiment], hidden: bool = False) -> None:
    names = listed(session.experiments())
    ids = [one.id for one in experiments]
    mirror(
        st.multiselect,
        "Experiments",
        ids,
        session.compare,
        hidden=hidden,
        options=list(names),
        format_func=names.get,
        width=720,
    )
    if session.side_by_side().is_chosen:
        st.button("Compare the latest on this table", icon=":material/undo:", on_click=guarded(session.compare, None))


def _alone(session: Session, experiment: Experiment, label: str) -> None:
    with st.container(border=True):
        st.markdown(f"##### {render.literal(f'What should “{label}” be compared with?')}", anchors=False)
        if not _rival_buttons(session, experiment, [experiment]):
            st.markdown("Add a learner in the sidebar, and run it on the Experiment page.")
        st.caption("Every run on the Experiment page is saved too, and shows up here.")


def _rival_buttons(session: Session, reference: Experiment, compared: Sequence[Experiment]) -> bool:
    """A button for each rival that is not compared yet. Gives whether there is any."""
    known = [one.spec.stack for one in compared if one.plan_key == reference.plan_key]
    offered = {title: stack for title, stack in rivals(session.result_of(reference)).items() if stack not in known}
    with st.container(horizontal=True):
        for title, stack in offered.items():
            st.button(
                render.literal(title), icon=":material/add:", on_click=guarded(session.add_rival, reference, stack)
            )
    return bool(offered)


def _conclusion(comparison: Comparison) -> None:
    with st.container(border=True, key="conclusion", gap="xsmall"):
        st.markdown(f"##### {render.literal(comparison.conclusion())}", anchors=False)
        for name, result in comparison.results.items():
            if picked := result.picked:
                caution = f"“{name}” was picked from {picked.among} by its score, which is therefore optimistic."
                if picked.metric == comparison.metric.key:
                    caution += f" Picking like that scores {comparison.metric.show(picked.score[0])}."
                st.caption(render.literal(caution))
        if any(result.is_imported for result in comparison.results.values()):
            st.caption("Scores on imported predictions are not nested, so they can be a little optimistic.")


def _all(comparison: Comparison) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        render.chart(plot.compared_gains(comparison), "compared gains")
    with right:
        render.chart(plot.compared_scores(comparison), "compared scores")
    if comparison.table.fit_seconds.notna().all():
        costs = st.expander("What each costs", key="costs", on_change="rerun")
        if costs.open:
            left, right = costs.columns(2, gap="medium")
            with left:
                render.chart(plot.compared_costs(comparison, "fit"), "training cost")
            with right:
                render.chart(plot.compared_costs(comparison, "predict"), "prediction cost")
    with st.expander("The settings that differ"):
        render.table(comparison.settings(), "settings")


def _two(comparison: Comparison) -> None:
    st.markdown("##### One against the reference", anchors=False)
    others = [name for name in comparison.results if name != comparison.reference]
    name = others[-1]
    if len(others) > 1:
        name = st.selectbox("Experiment", others, len(others) - 1, width=380, label_visibility="collapsed")
    if len(others) > 1 or not comparison.paired(name):
        st.markdown(render.literal(comparison.sentence(name)))
    if not comparison.paired(name):
        return
    result = comparison.results[name]
    rows = comparison.disagreements(name)
    columns = {"true": "True", "predicted": "This one says", "reference_said": "The reference says"}
    left, right = st.columns(2, gap="medium")
    with left:
        render.chart(plot.compared_folds(comparison, name), "compared folds")
    if result.is_regression:
        digits = metrics_for("regression", result.data.y)["rmse"].decimals()
        numbers = {key: render.number(title, digits) for key, title in (columns | {"residual": "Residual"}).items()}
        with right:
            st.markdown("The rows on which they differ most")
            render.table(rows, "disagreements", numbers, first=list(columns), height=280)
        return
    with right:
        render.chart(plot.confusion_difference(comparison, name), "confusion difference")
    if len(rows):
        with st.expander(f"They disagree on {count(len(rows), 'cross-validated row')}"):
            confidence = {"confidence": render.number("Confidence", 2)}
            render.table(rows, "disagreements", columns | confidence, first=list(columns))
