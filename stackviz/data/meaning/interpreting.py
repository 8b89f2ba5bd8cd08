"""The second step of loading: a `RawTable` to a `Dataset`."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from stackviz.data.dataset import Dataset
from stackviz.data.meaning.choices import chosen_roles, holder
from stackviz.data.meaning.dependence import with_guessed_splits
from stackviz.data.meaning.diagnostics import give_aways
from stackviz.data.meaning.labels import check_classes, choose_positive, read_labels
from stackviz.data.meaning.roles import REASONS, Context, guess, read_as, read_measure, says_nothing
from stackviz.data.meaning.rows import distinct_rows, stray_rows
from stackviz.data.meaning.targets import guess_target
from stackviz.data.names import is_placeholder
from stackviz.data.notes import Findings, count, listed, quoted
from stackviz.data.options import FEATURE_ROLES, Options, Role
from stackviz.data.parsing.cells import Floats, is_numeric, to_cells, to_numpy
from stackviz.data.parsing.values import Style, Typed, as_categories, as_dates, as_text
from stackviz.data.reading.raw import RawTable
from stackviz.data.schema import Column, Schema
from stackviz.errors import DataError

_CHOSEN = "chosen"
_ROWS_FOR_THREADS = 50_000


class _Rows:
    """The rows still in use, and the notes so far."""

    def __init__(self, raw: RawTable) -> None:
        self.columns: dict[str, pa.Array] = {name: to_cells(column) for name, column in raw.frame.items()}
        self.index: pd.Index = raw.frame.index
        self.notes = list(raw.notes)

    def leave_out(self, unwanted: Any, notes: list[str]) -> None:
        self.notes += notes
        if unwanted.any():
            wanted = pa.array(~unwanted)
            self.columns = {name: cells.filter(wanted) for name, cells in self.columns.items()}
            self.index = self.index[~unwanted]
        if not len(self.index):
            raise DataError(" ".join(["No rows of data are left.", *notes]))


def interpret(raw: RawTable, options: Options | None = None) -> Dataset:
    """Choose the target, leave out the rows that cannot be used, and give each column a role."""
    options = options or Options()
    _check_shape(raw)
    chosen = chosen_roles(list(raw.frame.columns), options)
    style = raw.reading.style(options)
    rows = _Rows(raw)
    if not raw.reading.typed:
        rows.leave_out(*stray_rows(rows.columns))
    if time := holder(chosen, "time"):
        timeless = pd.isna(_read_time(time, rows.columns[time], style).values)
        note = f"Left out {count(int(timeless.sum()), 'row')} with no time in {quoted(time)}."
        rows.leave_out(timeless, [note] if timeless.any() else [])

    target, why = _find_target(raw, rows, chosen)
    if options.task == "regression":
        amounts = read_as("number", rows.columns[target], style).values
        gaps = np.isnan(amounts)
        note = f"Left out {count(int(gaps.sum()), 'row')} with no number in {quoted(target)}."
        rows.leave_out(gaps, [note] if gaps.any() else [])
        y, classes = amounts[~gaps], ()
    else:
        labels = read_labels(target, rows.columns, raw.reading.typed, options, style)
        y, classes = labels.codes[labels.codes >= 0], labels.classes
        rows.notes += check_classes(target, classes, len(y))
        rows.leave_out(labels.codes < 0, labels.notes)

    distinct = distinct_rows(list(rows.columns.values()))
    from_file, headed = not raw.reading.typed, not is_placeholder(raw.frame.columns[1])
    context = Context(style, distinct, len(raw.frame) - len(y), from_file, headed=from_file and headed)
    described = Column(name=target, role="target", reason=why, kind="category" if classes else "number")
    read = {target: (described, pd.Index(classes).take(y) if classes else y)}
    findings = Findings()
    for column, typed in _read_columns(raw, rows, chosen | {target: "target"}, context):
        read[column.name] = column, typed.values
        findings.add(column.name, _remarks(column, typed))

    schema = Schema(
        columns=tuple(read[name][0] for name in rows.columns),
        target=target,
        task_name="classification" if classes else "regression",
        classes=classes,
        positive=choose_positive(classes, y, options.positive) if classes else 0,
        group=holder(chosen, "group"),
        time=time,
        header=raw.reading.header,
    )
    _check_features(schema)
    frame = pd.DataFrame({name: read[name][1] for name in rows.columns}).set_axis(_storable(rows.index))
    hints = give_aways(frame, schema, schema.task.strata(y), distinct)
    return with_guessed_splits(Dataset(raw.name, frame, schema, (*rows.notes, *findings.sentences(), *hints), options))


def _check_shape(raw: RawTable) -> None:
    if raw.frame.empty:
        raise DataError("The table has no rows of data.")
    if raw.frame.shape[1] < 2:
        advice = " If it has more, choose its separator." if raw.reading.format == "text" else ""
        only = quoted(raw.frame.columns[0])
        raise DataError(f"The table has only one column, {only}; it needs a target and a feature.{advice}")


def _find_target(raw: RawTable, rows: _Rows, chosen: dict[str, Role]) -> tuple[str, str]:
    if target := holder(chosen, "target"):
        return target, _CHOSEN
    if raw.target and raw.target not in chosen:
        return raw.target, "the dataset's own target"
    free = {name: cells for name, cells in rows.columns.items() if name not in chosen}
    if not free:
        raise DataError("Every column has another role, so none is left to be the target.")
    target, why, note = guess_target(free)
    rows.notes.append(note)
    return target, why


def _read_columns(raw: RawTable, rows: _Rows, chosen: dict[str, Role], context: Context) -> list[tuple[Column, Typed]]:
    """Every column but the target."""
    names, dtypes = list(rows.columns), raw.frame.dtypes.tolist()

    def read(position: int) -> tuple[Column, Typed]:
        name, declared = names[position], isinstance(dtypes[position], pd.CategoricalDtype)
        typed, role, reason = _read_column(name, position, rows.columns[name], chosen.get(name), declared, context)
        return _describe(name, role, reason, typed), typed

    positions = [position for position, name in enumerate(names) if chosen.get(name) != "target"]
    if len(rows.index) < _ROWS_FOR_THREADS:
        return list(map(read, positions))
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:  # Arrow releases the GIL
        return list(pool.map(read, positions))


def _read_column(
    name: str, position: int, cells: pa.Array, role: Role | None, declared: bool, context: Context
) -> tuple[Typed, Role, str]:
    """A column's values, role and reason. `declared` marks a pandas Categorical."""
    if role == "time":
        return _read_time(name, cells, context.style), role, _CHOSEN
    if role == "group":
        return as_categories(cells), role, _CHOSEN
    for kind in FEATURE_ROLES:
        if role == kind:
            typed = read_as(kind, cells, context.style)
            if says_nothing(typed) == "empty":
                raise DataError(f"No cell of {quoted(name)} can be read as a {kind}. Give it another role.")
            return typed, role, _CHOSEN
    if declared:
        typed = as_categories(cells)
        useless = says_nothing(typed)
    else:
        typed, useless = guess(name, position, cells, context)
    if role is None and useless is None:
        return typed, typed.kind, REASONS[typed.kind]
    if typed.kind == "number" and (np.abs(typed.values) > 2**53).any():
        typed = as_text(cells)  # a float would change the last digits of a long identifier
    return typed, "ignored", _CHOSEN if role else str(useless)


def _read_time(name: str, cells: pa.Array, style: Style) -> Typed:
    if is_numeric(cells) and pa.types.is_integer(cells.type) and not cells.null_count:
        return Typed("number", to_numpy(cells))  # nanoseconds do not fit a float
    typed = read_measure(name, cells, style) or as_dates(cells, style)
    if pd.isna(typed.values).all() or (typed.unread is not None and typed.unread.mean() > 0.2):
        examples = listed(cells.drop_null().unique()[:3].to_pylist()) or "nothing"
        raise DataError(f"The time column {quoted(name)} must hold dates or numbers, but it holds {examples}.")
    if typed.doubt:
        raise DataError(
            f"Is the day or the month first in {quoted(typed.doubt)}, in the time column {quoted(name)}? "
            "The order of the rows depends on it: set dayfirst to true or false."
        )
    return typed


def _describe(name: str, role: Role, reason: str, typed: Typed) -> Column:
    return Column(
        name=name,
        role=role,
        reason=reason,
        missing=int(np.count_nonzero(pd.isna(typed.values))),
        kind=typed.kind,
        decimal=typed.decimal,
        dayfirst=typed.dayfirst,
        ambiguous=typed.doubt is not None,
        categories=tuple(typed.values.categories.tolist()) if role == "category" else (),
        usual=_usual_range(typed.values) if role == "number" else None,
    )


def _usual_range(values: Floats) -> tuple[float, float] | None:
    sample = np.sort(values[:: 1 + len(values) // 5000])
    known = len(sample) - np.count_nonzero(np.isnan(sample))  # NaN sorts last
    return (sample[known // 100], sample[known - 1 - known // 100]) if known else None


def _remarks(column: Column, typed: Typed) -> dict[str, str]:
    if column.role == "ignored":
        return {} if column.reason == _CHOSEN else {"Ignored {}.": column.reason}
    if column.role == "group" and column.missing:
        return typed.remarks | {"A row with no value in {} is a group of its own.": count(column.missing, "row")}
    return typed.remarks


def _check_features(schema: Schema) -> None:
    if not schema.features:
        reasons = Findings()
        for column in schema.columns:
            if column.role == "ignored":
                reasons.add(column.name, {"Ignored {}. Give one of them a role to use it.": column.reason})
        raise DataError(" ".join(["No column is left to predict from.", *reasons.sentences()]))


def _storable(index: pd.Index) -> pd.Index:
    """The user's index, as text if it mixes types that no Parquet column can hold."""
    mixed = not isinstance(index, pd.MultiIndex) and index.inferred_type in ("mixed", "mixed-integer")
    return index.map(str) if mixed else index
