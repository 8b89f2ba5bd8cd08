"""New rows, read the way the training table was."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stackviz.data.meaning.labels import match_labels
from stackviz.data.meaning.roles import read_as
from stackviz.data.notes import Findings, count, listed
from stackviz.data.options import READ_FIELDS, Options
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing.cells import NEVER_A_VALUE, Floats, Ints
from stackviz.data.parsing.numbers import LARGEST
from stackviz.data.parsing.spellings import match
from stackviz.data.parsing.values import Style, as_categories
from stackviz.data.reading.raw import Expected, RawTable
from stackviz.data.reading.sources import Source, read
from stackviz.data.schema import Column, Schema
from stackviz.errors import DataError, SettingError

_ENOUGH_TO_COMPARE = 10


@dataclass(frozen=True, eq=False)
class NewRows:
    """`frame` is the input as given; `y` has -1 for a blank or unknown label, and is None with no target."""

    frame: pd.DataFrame
    features: pd.DataFrame
    y: Ints | None
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.frame)


def conform(schema: Schema, source: Source | RawTable, **reading: Any) -> NewRows:
    """Read rows to predict. Keywords are those in `READ_FIELDS`, and `dayfirst`. No row is left out."""
    options = Options.given(reading)
    if fixed := sorted(options.model_fields_set - {*READ_FIELDS, "dayfirst"}):
        raise SettingError(f"New rows take their roles from the training table, so {listed(fixed)} cannot be set.")
    raw = source if isinstance(source, RawTable) else _read(schema, source, options)
    if not len(raw.frame):
        raise DataError("There are no rows to predict.")
    places = _find_columns(schema, raw)
    style, findings = raw.reading.style(options), Findings()

    numbers = [column for column in schema.features if column.role == "number"]
    block = _numbers(raw.frame, numbers, places, style, findings)
    _find_gaps_and_shifts(block, numbers, findings)
    features = pd.DataFrame(block, columns=[column.name for column in numbers], copy=False)
    others = {}
    for column in schema.features:
        if column.role != "number":
            given = raw.frame.iloc[:, places[column.name]]
            others[column.name] = values = _read_like(column, given, style, findings)
            _note_gaps(column, int(pd.isna(values).sum()), findings)
    if others:
        features = pd.concat([features, pd.DataFrame(others)], axis="columns")
        features = features[[column.name for column in schema.features]]

    y = None
    if schema.target in places:
        y = _labels(schema, raw.frame.iloc[:, places[schema.target]], findings)
    frame = source if isinstance(source, pd.DataFrame) else raw.frame
    return NewRows(frame, features.set_axis(frame.index), y, (*raw.notes, *findings.sentences()))


def _read(schema: Schema, source: Source, options: Options) -> RawTable:
    names = [column.name for column in schema.columns]
    raw = read(source, options, expected=Expected(tuple(names)))
    if raw.reading.header and options.header is None and not raw.reading.typed:
        # A few rows of words cannot show that they are data, but the training table knows its own values.
        values = {*map(str, schema.classes), *(text for column in schema.features for text in column.categories)}
        if set(names).isdisjoint(raw.frame.columns) and not values.isdisjoint(raw.frame.columns):
            return read(source, options.model_copy(update={"header": False}))
    return raw


def _find_columns(schema: Schema, raw: RawTable) -> dict[str, int]:
    """The position in the new table of each feature, and of the target if it is there."""
    given = raw.frame.columns.tolist()
    names = [column.name for column in schema.columns]
    features = [column.name for column in schema.features]
    numbered = raw.reading.format == "frame" and given == [str(at) for at in range(len(given))]
    if not raw.reading.header or (numbered and not set(features) <= set(given)):
        for layout in (names, [name for name in names if name != schema.target], features):
            if len(layout) == len(given):
                return {name: at for at, name in enumerate(layout)}
        raise DataError(
            f"The new rows have {count(len(given), 'column')} and no names. Without names they need the "
            f"training table's {len(names)} columns in order, with or without the target: {listed(names, 10)}."
        )

    # A column that has one training column's exact name cannot stand in for another.
    places = {name: at for at, name in enumerate(given)}
    known = set(names)
    spare = [name for name in given if name not in known]
    absent = [name for name in (*features, schema.target) if name not in places]
    places |= {name: places[spare[at]] for name, at in zip(absent, match(absent, spare), strict=True) if at >= 0}
    if missing := [name for name in features if name not in places]:
        raise DataError(
            f"The new rows lack {count(len(missing), 'column')} that the model needs: "
            f"{listed(missing, 20)}. They have {listed(given, 10)}."
        )
    return places


def _numbers(
    frame: pd.DataFrame, columns: list[Column], places: dict[str, int], style: Style, findings: Findings
) -> Floats:
    """Shape (rows, columns). Those that are clean numbers already are copied in one go."""
    positions = np.array([places[column.name] for column in columns], dtype=np.int64)
    native = np.array([dtype.kind in "fiub" for dtype in frame.dtypes], dtype=bool)[positions]
    values = frame.iloc[:, positions[native]].to_numpy(dtype=np.float64, na_value=np.nan)
    block = np.zeros((len(frame), len(columns)), order="F")
    block.T[native] = values.T
    for at in np.flatnonzero(~native | (np.abs(block) > LARGEST).any(axis=0)):
        block[:, at] = _read_like(columns[at], frame.iloc[:, positions[at]], style, findings)
    return block


def _read_like(column: Column, given: pd.Series, style: Style, findings: Findings) -> Any:
    cells = cell.to_cells(given)
    if column.role == "category":
        typed = as_categories(cells, column.categories)
    else:
        # Where the new cells leave a spelling open, the training table's holds.
        if not style.decimal_known:
            style = replace(style, decimal=column.decimal)
        if style.dayfirst is None:
            style = replace(style, dayfirst=column.dayfirst)
        typed = read_as(column.kind, cells, style)
    findings.add(column.name, typed.remarks)
    return typed.values


def _note_gaps(column: Column, gaps: int, findings: Findings) -> None:
    if gaps:
        findings.add(column.name, {"Values are missing in {}; those rows are still predicted.": count(gaps, "row")})


def _find_gaps_and_shifts(block: Floats, columns: list[Column], findings: Findings) -> None:
    """A column has shifted if most values are outside its usual range; with few rows, far outside."""
    gaps = np.isnan(block).sum(axis=0)
    for at in np.flatnonzero(gaps):
        _note_gaps(columns[at], int(gaps[at]), findings)
    low, high = np.array([column.usual or (-LARGEST, LARGEST) for column in columns]).reshape(-1, 2).T
    known = len(block) - gaps
    margin = np.where(known < _ENOUGH_TO_COMPARE, 3 * (high - low), 0)
    outside = ((block < low - margin) | (block > high + margin)).sum(axis=0)
    for at in np.flatnonzero((outside > known / 2) & (low < high)):
        detail = f"around {np.nanmedian(block[:, at]):.4g}, against {low[at]:.4g} to {high[at]:.4g} in training"
        findings.add(columns[at].name, {"The values have shifted in {}. Check the units.": detail})


def _labels(schema: Schema, given: pd.Series, findings: Findings) -> Ints:
    if schema.task == "regression":
        return read_as("number", cell.to_cells(given), Style()).values  # type: ignore[no-any-return]
    distinct, codes = cell.encode(cell.to_cells(given))
    spellings = cell.tidy(distinct).to_pylist()
    places = match_labels(spellings, schema.classes)
    unknown = [
        text for text, place in zip(spellings, places, strict=True) if place < 0 and (text or "") not in NEVER_A_VALUE
    ]
    if unknown:
        sentence = "Rows with a label that was not in the training table are not scored: {}."
        findings.add(schema.target, {sentence: listed(unknown)})
    return np.array(places, dtype=np.int64)[codes]
