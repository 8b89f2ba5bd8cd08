"""Choosing the probability from which a row is flagged. The choice travels with the model."""

from typing import Any

import streamlit as st

from stackviz import plot
from stackviz.analysis.metrics import METRICS
from stackviz.analysis.result import Result
from stackviz.analysis.threshold import COUNT_METRICS, Decision, Threshold, threshold_value
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.screens.experiment.choices import ROW_TITLES, choose_positive

RULES = {
    "cost": "The costs of the two mistakes",
    "recall": "A wanted recall",
    "top": "The top share of rows",
    "metric": "The best value of a metric",
    "fixed": "A number of my own",
}
RULE_TITLES = {"usual": "The usual 0.5", "chosen": "Yours"}


def show(session: Session, result: Result) -> None:
    """The Threshold tab. Its controls edit a draft, which only its button puts in use."""
    if not session.is_current:
        st.info("Run the stack that the controls describe, then choose its threshold.")
        return
    rule = session.rule
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose_positive(session, result)
        _draft(session, rule.draft)
    decision = result.threshold(rule.draft)
    left, right = st.columns(2, gap="medium")
    with left:
        render.chart(plot.threshold(decision), "threshold chart")
    with right:
        _outcome(result, decision)
        if rule.used != rule.draft:
            st.button("Use this threshold", type="primary", on_click=guarded(session.use_threshold))
        if rule.used:
            which = "this" if rule.used == rule.draft else "your earlier"
            value = threshold_value(result, rule.used)
            used = f"The Predict page, the code and the report use {which} threshold, {value:.3f}."
            st.success(used, icon=":material/check:")
            st.button("Go back to 0.5", type="tertiary", on_click=guarded(session.drop_threshold))
    with st.expander("All counts, on the folds and the test rows"):
        table = decision.table.rename(index=RULE_TITLES, columns=lambda key: key.replace("_", " ").capitalize())
        render.table(table.rename(index=ROW_TITLES).rename_axis(["Rows", "Rule"]), "threshold")


def _draft(session: Session, rule: Threshold) -> None:
    def control(widget: Any, label: str, name: str, width: int = 170, **options: Any) -> None:
        value = getattr(rule, name)
        mirror(widget, label, value, lambda new: session.edit_threshold(**{name: new}), width=width, **options)

    share = {"min_value": 0.01, "max_value": 1.0, "step": 0.01, "format": "percent"}
    control(st.selectbox, "Choose by", "rule", 250, options=list(RULES), format_func=RULES.get)
    match rule.rule:
        case "cost":
            control(st.number_input, "Cost of a miss", "miss", min_value=0.0, step=1.0, format="%g")
            control(st.number_input, "Cost of a false alarm", "false_alarm", min_value=0.0, step=1.0, format="%g")
        case "recall":
            control(st.slider, "Share of the class to find", "share", 300, **share)
        case "top":
            control(st.slider, "Share of rows to flag", "share", 300, **share)
        case "metric":
            control(
                st.selectbox, "Best by", "metric", 220, options=COUNT_METRICS, format_func=lambda k: METRICS[k].title
            )
        case "fixed":
            control(st.slider, "Probability", "value", 300, min_value=0.0, max_value=1.0, step=0.01)


def _outcome(result: Result, decision: Decision) -> None:
    usual = decision.table.loc["cv", "usual"]
    chosen = decision.table.loc["cv", "chosen"]
    st.markdown(f"##### On the {len(result.scorer().y):,} {result.rows_title('cv')} rows", anchors=False)
    counts = {"hits": "Found", "misses": "Missed", "false_alarms": "False alarms"}
    if decision.rule.rule == "cost":
        counts["cost"] = "Cost"
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        for name, label in counts.items():
            change = chosen[name] - usual[name]
            delta = f"{change / usual[name]:+.0%}" if name == "cost" and usual[name] else f"{change:+,.0f}"
            colour: Any = "normal" if name == "hits" else "inverse"
            st.metric(label, f"{chosen[name]:,.10g}", delta if change else None, colour, width="content")
    share = METRICS["accuracy"].show
    st.caption(
        f"Recall {share(chosen.recall)}, precision {share(chosen.precision)}. Changes are against the usual 0.5. "
        "Each fold's threshold was chosen without its rows, so expect similar results on new rows."
    )
