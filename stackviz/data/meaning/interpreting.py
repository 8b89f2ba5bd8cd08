"""The second step of loading: a `RawTable` to a `Dataset`."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from stackviz.arrays import Bools
from stackviz.data.dataset import Dataset
from stackviz.data.holdout import with_test_table
from stackviz.data.meaning.choices import applicable, chosen_gaps, chosen_roles, holder
from stackviz.data.meaning.columns import CHOSEN, checked_weights, describe, read_column, read_time
from stackviz.data.meaning.dependence import with_guessed_splits
from stackviz.data.meaning.diagnostics import leak_notes
from stackviz.data.meaning.labels import choose_positive, match_labels
from stackviz.data.meaning.roles import Context
from stackviz.data.meaning.rows import distinct_rows, stray_rows
from stackviz.data.meaning.target_guess import guess_target
from stackviz.data.meaning.targets import Target, read_target
from stackviz.data.names import is_placeholder
from stackviz.data.notes import Findings, count, quoted
from stackviz.data.options import Kind, Options, Role
from stackviz.data.parsing.cells import to_cells, with_gaps
from stackviz.data.parsing.notation import Style
from stackviz.data.parsing.values import Typed, as_numbers
from stackviz.data.reading.raw import RawTable
from stackviz.data.reading.sources import Source
from stackviz.data.schema import Column, Schema
from stackviz.errors import DataError

_ROWS_FOR_THREADS = 50_000


class _Rows:
    """The rows still in use: their cells and their `places` in the table. Also the notes so far."""

    def __init__(self, raw: RawTable) -> None:
        self.columns: dict[str, pa.Array] = {name: to_cells(column) for name, column in raw.frame.items()}
        self.places = np.arange(len(raw.frame))
        self.notes = list(raw.notes)

    def leave_out(self, unwanted: Bools, notes: list[str]) -> None:
        self.notes += notes
        if unwanted.any():
            wanted = pa.array(~unwanted)
            self.columns = {name: cells.filter(wanted) for name, cells in self.columns.items()}
            self.places = self.places[~unwanted]
        if not len(self.places):
            raise DataError(" ".join(["No rows of data are left.", *notes]))

    def leave_out_lacking(self, lacking: Bools, what: str, name: str) -> None:
        if lacking.any():
            self.leave_out(lacking, [f"Left out {count(int(lacking.sum()), 'row')} with no {what} in {quoted(name)}."])


def interpret(
    raw: RawTable, options: Options | None = None, *, test: Source | RawTable | None = None, strict: bool = True
) -> Dataset:
    """Choose the target, leave out the rows that cannot be used, and give each column a role.

    Args:
        raw: What `read` found.
        options: The user's corrections.
        test: A second table, whose rows become the test rows.
        strict: Whether a choice about a column or class that the table lacks is an error. If not, it is dropped.

    >>> from stackviz.data import read
    >>> interpret(read("iris"), Options(ignore="gone"), strict=False).options.ignore
    ()
    """
    options = options or Options()
    _check_shape(raw)
    rows = _Rows(raw)
    if not strict:
        options, dropped = applicable(options, list(rows.columns))
        rows.notes += dropped
    chosen = chosen_roles(list(rows.columns), options)
    gaps = chosen_gaps(list(rows.columns), options)
    rows.columns |= {one: with_gaps(rows.columns[one], marks) for one, marks in gaps.items()}
    style = Style(options.decimal, options.dayfirst, raw.reading.separator)
    _leave_out_unusable(raw, rows, chosen, style)

    name, reason = _find_target(raw, rows, chosen, options)
    target = read_target(name, rows.columns, raw.reading.typed, _declared(raw).get(name), options, style)
    rows.leave_out(~target.is_known, target.notes)
    if not strict and target.classes and match_labels([str(options.positive)], target.classes) == [-1]:
        options = options.model_copy(update={"positive": None})

    from_file = not raw.reading.typed
    context = Context(
        style=style,
        distinct=distinct_rows(list(rows.columns.values())),
        n_left_out=len(raw.frame) - len(rows.places),
        from_file=from_file,
        headed=from_file and not is_placeholder(raw.frame.columns[1]),
    )
    read = _read_columns(raw, rows, chosen, name, context)
    read[name] = describe(name, "target", reason, target.typed), target.typed
    columns = {one: read[one][0] for one in rows.columns}
    columns |= {one: columns[one].model_copy(update={"gaps": marks}) for one, marks in gaps.items()}
    schema = _schema(raw, tuple(columns.values()), target, chosen, options)
    frame = pd.DataFrame({one: read[one][1].values for one in rows.columns})
    index = raw.frame.index[rows.places] if context.n_left_out else raw.frame.index

    data = Dataset(raw.name, frame.set_axis(_storable(index)), schema, options=options)
    data = with_guessed_splits(replace(data, notes=(*rows.notes, *_remarks(read, rows))))
    data = replace(data, notes=(*data.notes, *leak_notes(data, context.distinct)))  # a guessed group is no feature
    return data if test is None else with_test_table(data, test)


def _check_shape(raw: RawTable) -> None:
    if raw.frame.empty:
        raise DataError("The table has no rows of data.")
    if raw.frame.shape[1] < 2:
        advice = " If it has more, choose its separator." if raw.reading.format == "text" else ""
        only = quoted(raw.frame.columns[0])
        raise DataError(f"The table has only one column, {only}; it needs a target and a feature.{advice}")


def _leave_out_unusable(raw: RawTable, rows: _Rows, chosen: dict[str, Role], style: Style) -> None:
    if not raw.reading.typed:
        rows.leave_out(*stray_rows(rows.columns))
    if time := holder(chosen, "time"):
        rows.leave_out_lacking(pd.isna(read_time(time, rows.columns[time], style).values), "time", time)
    if weight := holder(chosen, "weight"):
        weights = checked_weights(weight, as_numbers(rows.columns[weight], style).values)
        rows.leave_out_lacking(~(weights > 0), "weight above 0", weight)


def _declared(raw: RawTable) -> dict[str, Kind]:
    categorical = [name for name, dtype in raw.frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    return {**dict.fromkeys(categorical, "category"), **raw.kinds}


def _find_target(raw: RawTable, rows: _Rows, chosen: dict[str, Role], options: Options) -> tuple[str, str]:
    if target := holder(chosen, "target"):
        return target, CHOSEN
    if raw.target and raw.target not in chosen:
        return raw.target, "the dataset's own target"
    free = {name: cells for name, cells in rows.columns.items() if name not in chosen and name not in raw.roles}
    if not free:
        raise DataError("Every column has another role, so none is left to be the target.")
    target, reason, note = guess_target(free, "regression" if options.ranges else options.task)
    rows.notes.append(note)
    return target, reason


def _read_columns(
    raw: RawTable, rows: _Rows, chosen: dict[str, Role], target: str, context: Context
) -> dict[str, tuple[Column, Typed]]:
    """Every column but the target."""
    declared = _declared(raw)
    durations = {name for name, dtype in raw.frame.dtypes.items() if dtype.kind == "m"}
    positions = {name: position for position, name in enumerate(rows.columns) if name != target}

    def read(name: str) -> tuple[Column, Typed]:
        role = chosen.get(name, raw.roles.get(name))
        column, typed = read_column(name, positions[name], rows.columns[name], role, declared.get(name), context)
        if name in raw.roles and name not in chosen:
            column = column.model_copy(update={"reason": "set aside by the file"})
        elif name in durations:
            column = column.model_copy(update={"duration": "m:ss"})
        return column, typed

    if len(rows.places) < _ROWS_FOR_THREADS:
        return {name: read(name) for name in positions}
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:  # Arrow releases the GIL
        return dict(zip(positions, pool.map(read, positions), strict=True))


def _schema(
    raw: RawTable, columns: tuple[Column, ...], target: Target, chosen: dict[str, Role], options: Options
) -> Schema:
    schema = Schema(
        columns=columns,
        target=target.name,
        task_name="classification" if target.classes else "regression",
        classes=target.classes,
        positive=choose_positive(target.classes, target.y, options.positive) if target.classes else 0,
        edges=target.edges,
        no_label=options.no_label or (),
        group=holder(chosen, "group"),
        time=holder(chosen, "time"),
        weight=holder(chosen, "weight"),
        header=raw.reading.header,
        reading=raw.reading.choices(),
    )
    if not schema.features:
        reasons = Findings()
        for column in columns:
            if column.role == "ignored":
                reasons.add(column.name, {"Ignored {}. Give one of them a role to use it.": column.reason})
        raise DataError(" ".join(["No column is left to predict from.", *reasons.notes()]))
    return schema


def _remarks(read: dict[str, tuple[Column, Typed]], rows: _Rows) -> list[str]:
    findings = Findings()
    for name, (column, typed) in read.items():
        if column.role != "ignored":
            findings.add(name, typed.remarks_on(rows.columns[name], rows.places))
        elif column.reason != CHOSEN:
            findings.add(name, {"Ignored {}.": column.reason})
    return list(findings.notes())


def _storable(index: pd.Index) -> pd.Index:
    """The user's index, as text if it mixes types that no Parquet column can hold."""
    mixed = not isinstance(index, pd.MultiIndex) and index.inferred_type in ("mixed", "mixed-integer")
    return index.map(str) if mixed else index
