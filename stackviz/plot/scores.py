"""How well each learner and the stack do."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from stackviz.analysis.metrics import METRICS, Metric
from stackviz.analysis.result import Result
from stackviz.plot import marks, style


def fold_scores(result: Result, metric: str | None = None) -> go.Figure:
    result = result.judged_by(metric)
    table, shown = result.fold_scores(), result.metric
    means = result.score_table([shown.key])[f"cv_{shown.key}"]  # over all rows, as everywhere else
    notes = [
        f"{shown.show(mean)} (sd {shown.number(spread)})" if np.isfinite(spread) else shown.show(mean)
        for mean, spread in zip(means, table.std(), strict=True)
    ]
    missing = int(table.isna().all(axis=1).sum())
    undefined = f" {shown.title} is undefined in {missing} of the folds." * bool(missing)
    layout = _with_baseline(table, result.baseline(), shown)
    stack_row = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": len(notes) - 1.5, "y1": len(notes) - 0.5}
    layout["shapes"].append(stack_row | {"fillcolor": style.faded(style.ACCENT, 0.1), "line": {"width": 0}})
    return style.figure(
        [*marks.strips(table, style.colours(result.names), shown.show, means), marks.ANCHOR_FOR_NOTES, _ON_BROKEN_AXIS],
        f"{shown.title} by fold",
        f"{style.which_rows(result)} in {len(table)} folds",
        f"Small dots are folds. The large dot is the mean over all rows, the bar the folds' spread (sd).{undefined}",
        style.rows_height(len(notes) + 2),
        yaxis=style.top_down(result.names) | {"anchor": "free", "position": 0},
        **marks.margin_notes(notes),
        **layout,
    )


_ON_BROKEN_AXIS = {"x": [None], "y": [None], "xaxis": "x2", "hoverinfo": "skip"}


def _with_baseline(table: pd.DataFrame, baseline: float, metric: Metric) -> dict[str, Any]:
    """The majority-class line. One that lies far off gets its own scrap of axis, lest it squeeze the scores."""
    main, low, high = style.score_axis(metric), table.min().min(), table.max().max()
    if np.isnan(baseline):
        return {"xaxis": main, "xaxis2": {"visible": False, "overlaying": "x"}, "shapes": []}
    below, far = baseline < (low + high) / 2, max(low - baseline, baseline - high) > (high - low) / 2
    scrap: dict[str, Any] = {"visible": False, "overlaying": "x"}
    if far:
        main["domain"] = [0.17, 1] if below else [0, 0.83]
        scrap = {"domain": [0, 0.1] if below else [0.9, 1], "range": [baseline - 1, baseline + 1], "anchor": "y"}
        scrap |= {
            "tickvals": [baseline],
            "ticktext": [f"{metric.show(baseline)}"],
            "showgrid": False,
            "zeroline": False,
        }
    else:
        room = (high - low) / 12 or 0.01
        main["autorangeoptions"] = {"include": [baseline - room, baseline + room]}
    axis = "x2" if far else "x"
    label = {"text": "majority class", "xref": axis, "x": baseline, "yref": "paper", "y": 0.5, "textangle": -90}
    label |= {"xanchor": "left" if below else "right", "showarrow": False, "font": {"size": 11, "color": style.MUTED}}
    gap = {"text": "//", "xref": "paper", "x": 0.135 if below else 0.865, "yref": "paper", "y": 0, "showarrow": False}
    gap |= {"xanchor": "center", "yanchor": "middle", "font": {"color": style.MUTED}}
    return {
        "xaxis": main,
        "xaxis2": scrap,
        "shapes": [style.upright(baseline, axis)],
        "annotations": [label, *[gap] * bool(far)],
    }


def folds_so_far(scores: Mapping[tuple[str, int], float], learners: list[str]) -> go.Figure:
    """The learners' fold accuracies while a run is still going."""
    table, accuracy = pd.Series(scores).unstack(0).reindex(columns=learners), METRICS["accuracy"]
    return style.figure(
        marks.strips(table, style.colours(learners), accuracy.show),
        "Accuracy by fold, so far",
        "Cross-validated rows",
        "The stack follows once its nested fits are done.",
        style.rows_height(len(learners)),
        xaxis=style.score_axis(accuracy),
        yaxis=style.top_down(learners),
    )


def differences(result: Result) -> go.Figure:
    metric, verdict, scale = result.metric, result.verdict, style.gain_scale(result.metric)
    table = result.differences(rival=True) * scale
    band = {"type": "rect", "x0": -verdict.margin * scale, "x1": verdict.margin * scale, "yref": "paper"}
    band |= {"y0": 0, "y1": 1, "fillcolor": style.FAINT, "line": {"width": 0}, "layer": "below"}
    picks = pd.Series(verdict.picks).value_counts()
    rival = ", ".join(f"{name} in {count}" for name, count in picks.items()) if len(picks) > 1 else picks.index[0]
    return style.figure(
        marks.intervals(
            list(table.index),
            table.to_numpy(),
            list(style.colours(table.index).values()),
            lambda gain: metric.number(gain / scale, signed=True),
        ),
        "Against the best single learner",
        f"{style.which_rows(result)}, paired",
        f"A bar wholly right of zero beats the best learner, which each fold picks for itself ({rival})"
        f"{' and recalibrates' * metric.rewards_calibration}. Differences within the shading are too small to matter."
        f" {verdict.hindsight}".rstrip(),
        style.rows_height(len(table)),
        xaxis=style.gain_axis(metric, "Gain"),
        yaxis=style.top_down(list(table.index)),
        shapes=[band, style.upright(0, dash="solid")],
    )
