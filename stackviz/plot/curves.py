"""Ranking, calibration and the choice of a threshold."""

from typing import Any

import plotly.graph_objects as go

from stackviz.analysis.curves import CURVES
from stackviz.analysis.predictions import Rows
from stackviz.analysis.result import Result
from stackviz.analysis.threshold import Decision
from stackviz.learners.stack import STACK
from stackviz.plot import style


def _share_axis(title: str) -> dict[str, Any]:
    return {"title": {"text": title}, "range": [-0.01, 1.01], "tickformat": ".0%", "showgrid": True, "zeroline": False}


def _line(name: str, x: Any, y: Any, colour: str, width: float, **more: Any) -> style.Trace:
    line = {"color": colour, "width": width}
    return {"name": style.short(name), "x": x.to_numpy(), "y": y.to_numpy(), "mode": "lines", "line": line} | more


def curve(result: Result, kind: str = "roc", rows: Rows = "cv") -> go.Figure:
    """`kind` is "roc", "precision_recall", "gains" or "calibration"."""
    table, about, colours = result.curve(kind, rows), CURVES[kind], style.colours(result.names)
    mode = "lines+markers" if kind == "calibration" else "lines"
    lines = [
        _line(name, own.x, own.y, colours[name], 3.5 if name == STACK else 1.3, mode=mode)
        for name, own in table.groupby("learner", sort=False)
    ]
    share = (result.scorer(rows).y == result.positive).mean()
    start, end = (share, share) if kind == "precision_recall" else (0, 1)
    chance = {"type": "line", "x0": 0, "x1": 1, "y0": start, "y1": end, "layer": "below"}
    return style.figure(
        lines,
        about.title,
        f"{style.which_rows(result, rows)}; {result.classes[result.positive]} against the rest",
        about.reading,
        380,
        xaxis=_share_axis(about.x),
        yaxis=_share_axis(about.y),
        shapes=[chance | {"line": {"color": style.MUTED, "width": 1, "dash": "dot"}}],
        showlegend=True,
        legend={"font": {"size": 11}, "itemwidth": 30},
    )


def threshold(decision: Decision) -> go.Figure:
    """Draws what `Result.threshold` returns."""
    table, by_cost = decision.curve, decision.rule.rule == "cost"
    shown = (
        {"cost": style.ACCENT} if by_cost else {"recall": style.ACCENT, "precision": style.WARM, "flagged": style.COOL}
    )
    label = {
        "text": f"your threshold: {decision.value:.3f}",
        "x": decision.value,
        "yref": "paper",
        "y": 1,
        "showarrow": False,
    }
    return style.figure(
        [_line(name, table.threshold, table[name], colour, 2.5) for name, colour in shown.items()],
        "Cost by threshold" if by_cost else "The trade-off by threshold",
        "The stack, on the cross-validated rows",
        "A row is flagged when its probability reaches the threshold. The dotted line is the usual 0.5.",
        xaxis=_share_axis("Threshold") | {"tickformat": ".1f"},
        yaxis={"title": {"text": "Total cost"}, "rangemode": "tozero"} if by_cost else _share_axis("Share"),
        shapes=[style.upright(0.5), style.upright(decision.value, dash="solid", colour=style.ACCENT)],
        annotations=[label | {"xanchor": "left" if decision.value < 0.7 else "right"}],
        showlegend=not by_cost,
    )
