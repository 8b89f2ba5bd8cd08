"""The data itself."""

from itertools import cycle

import plotly.graph_objects as go

from stackviz.analysis.profile import class_counts, distribution
from stackviz.data import Dataset
from stackviz.plot import style

MAX_COLOURED = len(style.CLASS_PALETTE)


def class_balance(data: Dataset) -> go.Figure:
    counts = class_counts(data)
    bars = {
        "type": "bar",
        "x": list(range(len(counts))),
        "y": counts.tolist(),
        "marker": {"color": style.CLASS_PALETTE[: len(counts)] if len(counts) <= MAX_COLOURED else style.ACCENT},
        "text": [f"{share:.0%}" if len(counts) <= MAX_COLOURED else "" for share in counts / len(data)],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [f"{style.text(label)}: {count:,} rows" for label, count in counts.items()],
        "hoverinfo": "text",
    }
    return style.figure(
        [bars],
        "Class balance",
        f"All {len(data):,} rows",
        f"Always guessing the commonest class would be right {counts.max() / len(data):.1%} of the time.",
        xaxis=style.label_axis(counts.index, data.target, 16),
        yaxis={"title": {"text": "Rows"}},
    )


def column(data: Dataset, name: str) -> go.Figure:
    """One column's distribution, by class."""
    table = distribution(data, name)
    if table.shape[1] > MAX_COLOURED:
        table = table.sum(axis=1).to_frame("all classes")
    bars = [
        {"type": "bar", "y": counts.tolist(), "name": label, "marker": {"color": colour}}
        for label, counts, colour in zip(style.shortened(table, 16), table.to_numpy().T, cycle(style.CLASS_PALETTE))
    ]
    return style.figure(
        bars,
        "Distribution by class",
        f"The {table.to_numpy().sum():,} rows that have a value",
        "A column is useful where the mix of colours changes from bar to bar.",
        xaxis=style.label_axis(table.index, name, 16),
        yaxis={"title": {"text": "Rows"}},
        barmode="stack",
        bargap=0.08,
        showlegend=True,
    )
