"""Putting text, tables and charts on a page."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from stackviz.analysis.metrics import Metric
from stackviz.analysis.predictions import remembered
from stackviz.analysis.result import Result
from stackviz.data.notes import count
from stackviz.export.tables import EXCEL_ROWS, MIME_TYPES, TITLES, table_file
from stackviz.plot.style import Figure

MAX_ROWS = 1000  # on screen; a download holds everything
MAX_COLUMNS = 60
MAX_NAME_PIXELS = 420

# What Streamlit has no setting for. Its margins would push the charts off a laptop's screen. Its captions, and its
# theme for charts, are too faint for a projector, so chart text in Plotly's default grey takes the page's colour.
# Its own table download lets text through that a spreadsheet would run as a formula.
STYLE = """<style>
.stMainBlockContainer {padding: 3.9rem min(2.5rem, 4vw) 3rem}
[data-testid=stCaptionContainer] {opacity: 0.85}
.stPlotlyChart :is(.cartesianlayer, .infolayer) text[style*="fill: rgb(68, 68, 68)"] {fill: currentColor !important}
[data-testid=stElementToolbarButton]:has([aria-label^="Download as CSV"]) {display: none}
.stElementContainer:has(#one-step) {display: none}
</style>"""

# A word that Markdown leaves alone: letters and digits, joined and framed by harmless punctuation only.
_PLAIN = re.compile(r"""[("'“]*[-+−]?[^\W_]+(?:[-_,'’.][^\W_]+)*%?[)"'”.,;:?]*|[·±]""")
_LIST_MARK = re.compile(r"\d+[.)]")
_PERCENT = "%.1f%%"
_PAGE_FONT = {"family": '"Source Sans", sans-serif', "size": 14}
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


def kept(result: Result, draw: Callable[..., Figure], *arguments: Hashable) -> Figure:
    """`draw(result, *arguments)`, made once and kept with the result: a figure takes longer to make than to send."""
    return remembered(draw)(result, *arguments)


def chart(figure: Figure, key: str, clickable: bool = False, download: bool = True) -> Mapping[str, Any] | None:
    """Draw a figure over its line on how to read it and its table's download. Gives the point that was clicked."""
    title = figure.layout.title.text
    figure.layout.font = _PAGE_FONT
    clicked = None
    with st.container(gap="xxsmall"):
        options: dict[str, Any] = {"key": key, "config": _CHART, "alt": title, "theme": None}
        if clickable:
            event = st.plotly_chart(figure, on_select="rerun", selection_mode="points", **options)
            clicked = next(iter(event.selection.points), None)
        else:
            st.plotly_chart(figure, **options)
        with st.container(horizontal=True, wrap=False, gap="xsmall"):
            st.caption(literal(figure.reading))
            numbers = figure.table
            if download and not numbers.empty:
                has_labels = numbers.index.name is not None or not isinstance(numbers.index, pd.RangeIndex)
                with st.container(width="content"):
                    download_table(
                        numbers, re.sub(r"\W+", "_", title.lower()).strip("_"), has_labels, key=f"chart {key}"
                    )
    return clicked


@st.fragment
def download_table(
    frame: pd.DataFrame, name: str, index: bool = False, label: str = "", key: str = "", exact: bool = False
) -> None:
    """A small button that opens to the table as CSV, Excel and Parquet. Nothing is written until it is opened.

    Args:
        frame: The table.
        name: Of the file, without a suffix.
        index: Whether the index comes first, as columns.
        label: The words of a prominent button, in place of the small one.
        key: Tells two downloads of one name apart.
        exact: Whether the CSV is for a program, so that no cell is guarded.
    """
    key = f"download {key or name}"
    look: dict[str, Any] = {"type": "primary"} if label else {"type": "tertiary", "size": "small"}
    menu = st.popover(label or "Table", icon=":material/download:", key=key, on_change="rerun", **look)
    if menu.open:
        with menu:
            format_buttons(frame, name, index, key, exact)


def format_buttons(frame: pd.DataFrame, name: str, index: bool = False, key: str = "", exact: bool = False) -> None:
    """A download button for each format, and how many cells the CSV guards. It writes the CSV at once.

    An `exact` CSV is for a program, and guards none.
    """
    csv = table_file(frame, index=index, exact=exact)
    with st.container(horizontal=True, gap="xsmall"):
        for suffix, title in TITLES.items():
            st.download_button(
                title,
                csv.content if suffix == "csv" else partial(_content, frame, suffix, index),
                f"{name}.{suffix}",
                MIME_TYPES[suffix],
                key=f"{key or name} as {suffix}",
                on_click="ignore",
                disabled=suffix == "xlsx" and len(frame) > EXCEL_ROWS,
            )
    st.caption(" ".join([f"{count(len(frame), 'row')}, {count(frame.shape[1], 'column')}.", *csv.notes]))


def _content(frame: pd.DataFrame, suffix: str, index: bool) -> bytes:
    return table_file(frame, suffix, index=index).content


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
    exact: bool = False,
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
        exact: Whether the CSV is for a program, so that no cell is guarded.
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
        column_config=_with_room_for_names(seen, columns or {}, index),
        hide_index=not index,
        height=height,
        placeholder="–",
        alt=name,
        **selection,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        download_table(frame, name, index, download, exact=exact)
        if seen.shape != frame.shape:
            st.caption(f"The download has all {len(frame):,} rows and {frame.shape[1]:,} columns.")
    return next((row for row in event.selection.rows if row < len(seen)), None) if selectable else None


def _with_room_for_names(frame: pd.DataFrame, columns: Mapping[str, Any], index: bool) -> dict[str, Any]:
    """Streamlit sizes a column by its first rows and clips an index early, so the first names get a width."""
    if frame.empty or isinstance(frame.index, pd.MultiIndex):
        return dict(columns)
    key = "_index" if index else frame.columns[0]
    names = frame.index if index else frame.iloc[:, 0]
    config = columns.get(key, {})
    if names.dtype.kind != "O" or config is None:
        return dict(columns)
    if isinstance(config, str):
        config = {"label": config}
    longest = max(len(str(name)) for name in [*names, config.get("label") or names.name])
    width = config.get("width") or min(24 + 7 * longest, MAX_NAME_PIXELS)
    return {**columns, key: {**config, "width": width}}


def number(label: str, digits: int = 3, help: str | None = None) -> Any:
    """A table's column of plain numbers."""
    return st.column_config.NumberColumn(label, format=f"%.{digits}f", help=help)


def percent(label: str, help: str | None = None) -> Any:
    """A table's column of shares."""
    return st.column_config.NumberColumn(label, format=_PERCENT, help=help)


def score(label: str, metric: Metric, help: str | None = None) -> Any:
    """A table's column of scores."""
    if metric.is_percent:
        return percent(label, help)
    return st.column_config.NumberColumn(label, format=f"%,.{metric.decimals()}f", help=help)


def notes(lines: Sequence[str]) -> None:
    """Sentences as a list."""
    st.markdown("\n".join(f"- {literal(line)}" for line in lines))


def grid(n_cells: int) -> list[Any]:
    """Places for charts, two to a row."""
    return [cell for _ in range(0, n_cells, 2) for cell in st.columns(2, gap="medium")][:n_cells]
