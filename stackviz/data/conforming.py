"""New rows, read exactly as the training rows were. Only the container, such as the separator, may differ."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from stackviz.arrays import Bools, Floats, Ints
from stackviz.data.matching import find_columns
from stackviz.data.meaning.labels import match_labels
from stackviz.data.meaning.rows import stray_new_rows
from stackviz.data.meaning.targets import range_codes, without_marks
from stackviz.data.notes import Findings, count, listed
from stackviz.data.options import READ_FIELDS, Options
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing.notation import Style
from stackviz.data.parsing.numbers import LARGEST
from stackviz.data.parsing.values import Typed, as_categories, as_kind, as_numbers
from stackviz.data.reading.raw import RawTable
from stackviz.data.reading.sources import Source, read
from stackviz.data.schema import Column, Schema
from stackviz.errors import DataError, SettingError

_ENOUGH_TO_COMPARE = 10
_NO_MISFITS = pd.DataFrame(columns=["row", "column", "cell"])
_GAPS = "Values are missing in {}; those rows are still predicted."


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows that are ready to predict.

    Attributes:
        frame: The input as given, without a file's blank rows, repeated headers and totals.
        features: The columns that learners see, on the same index.
        y: Class codes, -1 for a blank or unknown label; or a regression's numbers, NaN for none. None with no target.
        notes: What was left out, and which cells did not fit.
        misfits: Every cell of a feature that did not fit: its `row`, from 1, its `column`, and the `cell` as text.
    """

    frame: pd.DataFrame
    features: pd.DataFrame
    y: NDArray[Any] | None
    notes: tuple[str, ...]
    misfits: pd.DataFrame

    def __len__(self) -> int:
        return len(self.frame)


def conform(schema: Schema, source: Source | RawTable, **reading: Any) -> NewRows:
    """Read rows to predict. What a row's features are depends on that row and the schema alone.

    Args:
        schema: Of the training table.
        source: Anything that `load` takes, or what `read` found.
        **reading: Corrections for this file: those in `READ_FIELDS`, and `dayfirst`.

    >>> from stackviz.data import load
    >>> schema = load("moons").schema
    >>> conform(schema, pd.DataFrame({"X2": ["1,5"], "x1": [2]})).features.to_numpy().tolist()
    [[2.0, 1.5]]
    """
    options = Options.given(reading)
    if fixed := sorted(options.model_fields_set - {*READ_FIELDS, "dayfirst"}):
        raise SettingError(f"New rows take their roles from the training table, so {listed(fixed)} cannot be set.")
    table = NewTable(schema, source, options)
    features, y = table.features(), table.y()
    frame = source if isinstance(source, pd.DataFrame) else table.frame
    return NewRows(frame, features.set_axis(frame.index), y, table.notes(), table.misfits())


class NewTable:
    """A second table, lined up with the training table's schema.

    Attributes:
        raw: What was read.
        places: The position in it of each training column that it has.
        rows: The positions of its rows of data.
        frame: Those rows.
    """

    def __init__(self, schema: Schema, source: Source | RawTable, options: Options) -> None:
        self.schema = schema
        self.raw = source if isinstance(source, RawTable) else read(source, options, expected=schema.expected)
        self.places = find_columns(schema, self.raw)
        self.frame = self.raw.frame
        self.rows: Ints = np.arange(len(self.frame))
        self._converted: dict[int, pa.Array] = {}
        self._style = Style(options.decimal, options.dayfirst)
        self._findings = Findings()
        self._notes = list(self.raw.notes)
        self._misfits: list[pd.DataFrame] = []
        if len(self.frame) and not self.raw.reading.typed:
            self._leave_out_strays()
        if not len(self.frame):
            raise DataError(" ".join(["There are no rows to predict.", *self._notes]))

    def notes(self) -> tuple[str, ...]:
        """All that was found so far."""
        return (*self._notes, *self._findings.notes())

    def misfits(self) -> pd.DataFrame:
        """As `NewRows.misfits`, for the columns that were read so far."""
        if not self._misfits:
            return _NO_MISFITS
        return pd.concat(self._misfits).sort_values("row", kind="stable", ignore_index=True)

    def features(self) -> pd.DataFrame:
        """The columns that learners see, on an index from 0."""
        numbers = [column for column in self.schema.features if column.role == "number"]
        block = self._numbers(numbers)
        self._find_gaps_and_shifts(block, numbers)
        features = pd.DataFrame(block, columns=[column.name for column in numbers], copy=False)
        others = {column.name: self.values(column) for column in self.schema.features if column.role != "number"}
        if not others:
            return features
        for name, values in others.items():
            if n_gaps := int(pd.isna(values).sum()):
                self._findings.add(name, {_GAPS: count(n_gaps, "row")})
        features = pd.concat([features, pd.DataFrame(others)], axis="columns")
        return features[[column.name for column in self.schema.features]]

    def values(self, column: Column) -> Any:
        """A column's values, read by its stored notation. Cells that do not fit are noted."""
        cells = self._cells(column.name)
        if column.role == "category":
            typed = as_categories(cells, column.categories)
        elif column.kind == "number":
            typed = self._amounts(column)
        else:
            typed = as_kind(column.kind, cells, column.corrected(self._style))
        if column.role != "ignored":
            self._findings.add(column.name, typed.remarks_on(cells, self.rows))
        if typed.unread is not None and typed.unread.any():
            written = cell.tidy(cells.filter(typed.unread)).to_pylist()
            where = {"row": self.rows[typed.unread] + 1, "column": self.given(column.name).name}
            self._misfits.append(pd.DataFrame(where | {"cell": written}))
        return typed.values

    def y(self) -> NDArray[Any] | None:
        """As `NewRows.y`."""
        schema = self.schema
        if schema.target not in self.places:
            return None
        column = schema.column(schema.target)
        cells = without_marks(self._cells(column.name), schema.no_label)
        numbers = np.full(len(cells), np.nan)
        if schema.edges or not schema.classes:
            amounts = self._amounts(column)
            numbers = np.where(cell.is_blank(cells), np.nan, amounts.values)
            if not schema.classes:
                self._findings.add(column.name, amounts.remarks_on(self._cells(column.name), self.rows))
                return numbers

        distinct, codes = cell.encode(cells)
        spellings = cell.tidy(distinct)
        y = np.array(match_labels(spellings.to_pylist(), schema.classes), dtype=np.int64)[codes]
        y = np.where(y < 0, range_codes(numbers, schema.edges), y)
        if unknown := cell.words(spellings.take(pd.unique(codes[y < 0]))).drop_null().to_pylist():
            sentence = "Rows with a label that was not in the training table are not scored: {}."
            self._findings.add(schema.target, {sentence: listed(unknown)})
        return y

    def given(self, name: str) -> pd.Series:
        """The cells of the column that stands for this training column."""
        return self.frame.iloc[:, self.places[name]]

    def _cells(self, name: str) -> pa.Array:
        if (place := self.places[name]) not in self._converted:
            self._converted[place] = cell.to_cells(self.given(name))
        return cell.with_gaps(self._converted[place], self.schema.column(name).gaps)

    def _leave_out_strays(self) -> None:
        columns = {name: cell.to_cells(given) for name, given in self.frame.items()}
        names = list(columns)
        stray, notes = stray_new_rows(
            columns, {names[at]: self.schema.column(name) for name, at in self.places.items()}
        )
        self._notes += notes
        if stray.any():
            self.frame = self.frame[~stray]
            self.rows = self.rows[~stray]
        else:
            self._converted = dict(enumerate(columns.values()))

    def _numbers(self, columns: list[Column]) -> Floats:
        """Shape (n_rows, n_columns). Those that are clean numbers already are copied in one go."""
        positions = np.array([self.places[column.name] for column in columns], dtype=np.int64)
        is_clean = np.array([dtype.kind in "fiub" for dtype in self.frame.dtypes], dtype=bool)[positions]
        is_clean &= np.array([column.max_fraction is None and not column.gaps for column in columns], dtype=bool)
        block = np.zeros((len(self.frame), len(columns)), order="F")
        block.T[is_clean] = self.frame.iloc[:, positions[is_clean]].to_numpy(dtype=np.float64, na_value=np.nan).T
        for at in np.flatnonzero(~is_clean | (np.abs(block) > LARGEST).any(axis=0)):
            block[:, at] = self.values(columns[at])
        return block

    def _amounts(self, column: Column) -> Typed:
        """A cell that the source holds as a number is that number, however the training file wrote its own."""
        cells = self._cells(column.name)
        notation = column.corrected(self._style)
        typed = as_numbers(cells, notation)
        if not cell.is_text(cells) or (is_number := self._held_as_numbers(column.name)) is None:
            return typed
        held = as_numbers(cell.to_cells(self.given(column.name).where(is_number).astype(float)), notation)
        values = np.where(is_number & cell.to_numpy(cells.is_valid()), held.values, typed.values)
        return replace(typed, values=values, unread=np.isnan(values) & cell.to_numpy(cell.measures(cells).is_valid()))

    def _held_as_numbers(self, name: str) -> Bools | None:
        """Among text, the cells that a sheet or a column of mixed objects holds as numbers."""
        trained_on = self.schema.reading
        if self.raw.reading.format == "excel" and trained_on is not None and trained_on.format != "excel":
            return cell.matches(self._cells(name), r"^-?[0-9]+(?:\.[0-9]+)?$")
        if self.raw.reading.typed and pd.api.types.is_object_dtype(given := self.given(name)):
            return np.array([isinstance(value, Real) for value in given], dtype=bool)
        return None

    def _find_gaps_and_shifts(self, block: Floats, columns: list[Column]) -> None:
        """A column has shifted if most values are outside its usual range; with few rows, far outside."""
        n_gaps = np.isnan(block).sum(axis=0)
        for at in np.flatnonzero(n_gaps):
            self._findings.add(columns[at].name, {_GAPS: count(int(n_gaps[at]), "row")})
        low, high = np.array([column.usual or (-LARGEST, LARGEST) for column in columns]).reshape(-1, 2).T
        n_known = len(block) - n_gaps
        margin = np.where(n_known < _ENOUGH_TO_COMPARE, 3 * (high - low), 0)
        n_outside = ((block < low - margin) | (block > high + margin)).sum(axis=0)
        for at in np.flatnonzero((n_outside > n_known / 2) & (low < high)):
            detail = f"around {np.nanmedian(block[:, at]):.4g}, against {low[at]:.4g} to {high[at]:.4g} in training"
            self._findings.add(columns[at].name, {"The values have shifted in {}. Check the units.": detail})
