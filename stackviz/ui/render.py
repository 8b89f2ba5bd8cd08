"""Putting text, tables and charts on a page."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from stackviz.analysis.metrics import Metric
from stackviz.export.tables import table_file

MAX_ROWS, MAX_COLUMNS = 1000, 60  # on screen; a download holds everything

# A word that Markdown leaves alone: letters and digits, joined and framed by harmless punctuation only.
_PLAIN = re.compile(r"""[("'“]*[-+−]?[^\W_]+(?:[-_,'’.][^\W_]+)*%?[)"'”.,;:?]*|[·±]""")
_LIST_MARK = re.compile(r"\d+[.)]")
_PERCENT = "%.1f%%"
_CHART = {"displaylogo": False, "modeBarButtons": [["toImage"]], "toImageButtonOptions": {"scale": 2}}


def literal(text: object) -> str:
    """Markdown that shows as exactly this text. Backslashes would not do, so odd words go in code spans."""
    words: list[str] = []
    for word in str(text).split():
        if _PLAIN.fullmatch(word) and not ("www." in word.lower() or (not words and _LIST_MARK.fullmatch(word))):
            words.append(word)
        else:
            fence = "`" * (max(map(len, re.findall("`+", word)), default=0) + 1)
            words.append(f"{fence} {word} {fence}")
    return " ".join(words)


def duration(seconds: float) -> str:
    """A time in the unit that suits it."""
    if seconds < 90:
        return f"{seconds:.2g} s" if seconds < 9.5 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def chart(figure: Any, key: str, clickable: bool = False) -> Mapping[str, Any] | None:
    """Draw a figure over its line on how to read it. Gives the point that was clicked, if any."""
    title, clicked = figure.layout.title.text, None
    if clickable:
        event = st.plotly_chart(figure, key=key, config=_CHART, alt=title, on_select="rerun", selection_mode="points")
        clicked = next(iter(event.selection.points), None)
    else:
        st.plotly_chart(figure, key=key, config=_CHART, alt=title)
    st.caption(literal(figure.layout.meta["reading"]))
    return clicked


def table(
    frame: pd.DataFrame,
    name: str,
    columns: Mapping[str, Any] | None = None,
    index: bool = True,
    selectable: bool = False,
    height: Any = "auto",
    download: str = "",
    first: Sequence[str] = (),
    key: str = "",
    on_tick: Callable[[int], None] | None = None,
) -> int | None:
    """Show a table with its download, and give the place of the ticked row, if any.

    Args:
        frame: The table. The screen shows its first rows and columns.
        name: Of the download.
        columns: Streamlit's settings for each column.
        index: Whether to show the index.
        selectable: Whether a row can be ticked.
        height: In pixels, or as Streamlit names it.
        download: The words of a prominent download button, in place of the small one.
        first: Columns to move to the front.
        key: A tick is forgotten when this changes.
        on_tick: Is given the place of a row when that is ticked.
    """
    key = f"{name} {key}".strip()

    def ticked() -> None:
        if on_tick and (rows := st.session_state[key].selection.rows):
            on_tick(rows[0])

    order = np.argsort(~frame.columns.isin(first), kind="stable")
    seen = frame.iloc[:MAX_ROWS, order[:MAX_COLUMNS]].rename(columns=str)
    for column, config in (columns or {}).items():  # Streamlit's own percent format cuts digits instead of rounding
        if isinstance(config, dict) and (config.get("type_config") or {}).get("format") == _PERCENT:
            seen[column] *= 100
    selection: dict[str, Any] = {"on_select": ticked, "selection_mode": "single-row"} if selectable or on_tick else {}
    event = st.dataframe(
        seen,
        key=key,
        column_config=columns,
        hide_index=not index,
        height=height,
        placeholder="–",
        alt=name,
        **selection,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            download or "CSV",
            lambda: table_file(frame, index=index).content,
            f"{name}.csv",
            "text/csv",
            key=f"{name} as csv",
            icon=":material/download:",
            type="primary" if download else "tertiary",
            on_click="ignore",
        )
        if seen.shape != frame.shape:
            st.caption(f"The download has all {len(frame):,} rows and {frame.shape[1]:,} columns.")
    return next((row for row in event.selection.rows if row < len(seen)), None) if selectable else None


def number(label: str, digits: int = 3, help: str | None = None) -> Any:
    """A table's column of plain numbers."""
    return st.column_config.NumberColumn(label, format=f"%.{digits}f", help=help)


def percent(label: str, help: str | None = None) -> Any:
    """A table's column of shares."""
    return st.column_config.NumberColumn(label, format=_PERCENT, help=help)


def score(label: str, metric: Metric, help: str | None = None) -> Any:
    """A table's column of scores."""
    return percent(label, help) if metric.is_percent else number(label, help=help)


def notes(lines: Sequence[str]) -> None:
    """Sentences as a list."""
    st.markdown("\n".join(f"- {literal(line)}" for line in lines))


def grid(n_cells: int) -> list[Any]:
    """Places for charts, two to a row."""
    return [cell for _ in range(0, n_cells, 2) for cell in st.columns(2, gap="medium")][:n_cells]
