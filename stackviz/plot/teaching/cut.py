"""The rows, cut into folds and a test set."""

from itertools import cycle, islice
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.analysis.rounds import Block, blocks
from stackviz.arrays import Floats, Ints
from stackviz.data.notes import count
from stackviz.plot import style
from stackviz.plot.style import Figure
from stackviz.plot.teaching.board import SIZE, TINT, UNIT_PIXELS, WIDTH, Board, Span, key, middle, n_letters

MAX_SQUARES = 900
MAX_KEYS = 12
N_RANGES = 4
HEADING = 72  # pixels
SQUARES_HEIGHT = 270  # pixels
LEAST_SHARE = 0.085  # of the rows: a block gets at least this much of the width, for its heading


class _Colouring(NamedTuple):
    codes: Ints  # for each row
    colours: list[str]  # for each code
    names: list[str]  # for each code, if they earn a legend
    meaning: str


def cut(result: Result) -> Figure:
    """A square for each row, in a block for each fold and one for the test set."""
    data = result.data
    found = blocks(result)
    colouring = _colouring(result)
    rows_per_square = ceil(len(data) / MAX_SQUARES)
    shown = [_sampled(result, block.rows, colouring.codes, rows_per_square) for block in found]
    shares = np.maximum([len(block.rows) / len(data) for block in found], LEAST_SHARE)
    edges = np.append(0, WIDTH * shares.cumsum() / shares.sum())
    side = _square_side(np.diff(edges) * UNIT_PIXELS, [len(rows) for rows in shown])
    table = pd.DataFrame([_facts(result, block) for block in found], [block.title for block in found])

    board = Board()
    size = SIZE if len(found) <= 12 else 11
    for place, (block, rows) in enumerate(zip(found, shown, strict=True)):
        across = (float(edges[place]), float(edges[place + 1]))
        lines = [f"<b>{block.title}</b>", count(len(block.rows), "row")]
        if "Groups" in table:
            lines.append(count(table["Groups"].iloc[place], "group"))
        colour = TINT if block.title == "Test set" else style.FAINT
        board.box(across, (0, HEADING - 4), colour, "<br>".join(lines), size, gap=3)
        _squares(board, across, side, [colouring.colours[code] for code in colouring.codes[rows]])
        if "From" in table:
            start = style.wrapped(table["From"].iloc[place], max(10, n_letters(across, 13)))
            board.write(middle(across), HEADING + SQUARES_HEIGHT + 24, f"from<br>{start}", min(size, 13))

    one_square = "one row" if rows_per_square == 1 else f"about {rows_per_square:,} rows"
    order = f"Time ({data.schema.time}) runs from left to right." if data.schema.time else ""
    legend = [key(*entry) for entry in zip(style.shortened(colouring.names, 30), colouring.colours, strict=False)]
    return board.figure(
        "The rows, cut into folds",
        f"All {len(data):,} rows",
        style.sentences(f"Each square is {one_square}.", colouring.meaning, order),
        table,
        legend,
    )


def _colouring(result: Result) -> _Colouring:
    data = result.data
    if data.groups is not None:
        return _by_group(result, data.groups)
    if not result.is_regression:
        names = [str(label) for label in data.classes] if len(data.classes) <= MAX_KEYS else []
        return _Colouring(data.y, style.class_colours(len(data.classes)), names, f"Its colour is its {data.target}.")
    edges = np.unique(np.quantile(data.y, np.linspace(0, 1, N_RANGES + 1)[:-1], method="lower"))
    number = result.metric_named("rmse").number
    colours = [style.faded(style.ACCENT, opacity) for opacity in np.linspace(0.25, 1, len(edges)).round(2)]
    codes = np.searchsorted(edges, data.y, side="right") - 1
    return _Colouring(codes, colours, [f"from {number(edge)}" for edge in edges], f"Its colour is its {data.target}.")


def _by_group(result: Result, groups: Ints) -> _Colouring:
    """A hue for each block, and its groups dark and light in turn. Colours of their own would soon repeat."""
    found = blocks(result)
    codes = np.zeros(len(groups), dtype=int)
    colours: list[str] = []
    for block, hue in zip(found, style.class_colours(len(found)), strict=True):
        own, numbers = np.unique(groups[block.rows], return_inverse=True)
        codes[block.rows] = len(colours) + numbers
        colours += islice(cycle([hue, style.faded(hue, 0.4)]), len(own))
    return _Colouring(
        codes, colours, [], f"A change between dark and light starts the next {result.data.schema.group}."
    )


def _sampled(result: Result, rows: Ints, codes: Ints, step: int) -> Ints:
    """Every so many of a block's rows, with like colours together unless time orders them."""
    data = result.data
    order = codes if data.times is None or data.groups is not None else data.times
    return rows[np.argsort(order[rows], kind="stable")][::step]


def _square_side(widths: Floats, n_squares: list[int]) -> float:
    """The largest side, in pixels, at which every block holds its squares."""
    side = min(34.0, sqrt(WIDTH * UNIT_PIXELS * SQUARES_HEIGHT / sum(n_squares)))
    while (((widths - 8) // side) * (SQUARES_HEIGHT // side) < n_squares).any():
        side *= 0.97
    return side


def _squares(board: Board, across: Span, side: float, colours: list[str]) -> None:
    """Squares in columns, from the top left."""
    step = side / UNIT_PIXELS
    n_across = min(int((across[1] - across[0] - 0.8) / step), len(colours))
    n_down = ceil(len(colours) / n_across)
    left = middle(across) - step * ceil(len(colours) / n_down) / 2
    for place, colour in enumerate(colours):
        column, row = divmod(place, n_down)
        down = (HEADING + row * side, HEADING + (row + 1) * side)
        board.box((left + column * step, left + (column + 1) * step), down, colour, gap=side / 14)


def _facts(result: Result, block: Block) -> dict[str, object]:
    data = result.data
    facts: dict[str, object] = {"Rows": len(block.rows)}
    if data.groups is not None:
        facts["Groups"] = len(np.unique(data.groups[block.rows]))
    if data.times is not None:
        first = data.frame[data.schema.time].iloc[block.rows[data.times[block.rows].argmin()]]
        if isinstance(first, pd.Timestamp):
            first = f"{first:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
        facts["From"] = str(first)
    return facts
