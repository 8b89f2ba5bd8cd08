"""Datasets, plans and fits as Parquet. What is not an array goes in the file's metadata, as JSON."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from stackviz.arrays import Floats, Ints, digest
from stackviz.data import Dataset, Note, Options, Schema
from stackviz.engine.plan import OuterFold, Plan, RowSet, packed, unpacked
from stackviz.engine.train import Fit

METADATA = b"stackviz"
UNLABELLED = "__stackviz_unlabelled__"


def describe_dataset(data: Dataset) -> dict[str, Any]:
    """All of a dataset but its table."""
    return {
        "name": data.name,
        "schema": data.schema.model_dump(),
        "notes": data.notes,
        "note_details": [vars(note) if isinstance(note, Note) else {} for note in data.notes],
        "options": data.options.model_dump(),
        "n_test_rows": data.n_test_rows,
        "unlabelled": None if data.unlabelled is None else digest(_table_bytes(data.unlabelled)),
    }


def write_dataset(data: Dataset) -> bytes:
    """The typed table, with its index."""
    table = pa.Table.from_pandas(data.frame, nthreads=1)
    if data.unlabelled is not None:  # they have columns of their own, so they go whole into one cell of a last column
        cells = [_table_bytes(data.unlabelled)] + [None] * (len(table) - 1)
        table = table.append_column(UNLABELLED, pa.array(cells, pa.large_binary()))
    return _write(table, describe_dataset(data), compression="zstd")


def _table_bytes(frame: pd.DataFrame) -> bytes:
    return _write(pa.Table.from_pandas(frame, nthreads=1), {}, compression="zstd")


def read_dataset(content: bytes) -> Dataset:
    """The inverse of `write_dataset`."""
    table, about = _read(content)
    schema = Schema(**about["schema"])
    options = Options(**about["options"])
    if "note_details" not in about:  # 0.1.0 wrote it, which never guessed a split
        options = options.model_copy(update={"group": options.group or False, "time": options.time or False})
    unlabelled = None
    if about.get("unlabelled"):
        unlabelled = _read(table[UNLABELLED][0].as_py())[0].to_pandas()
        table = table.drop_columns(UNLABELLED)
    notes = _notes(about, schema)
    return Dataset(about["name"], table.to_pandas(), schema, notes, options, about.get("n_test_rows", 0), unlabelled)


def _notes(about: dict[str, Any], schema: Schema) -> tuple[Note, ...]:
    details = about.get("note_details") or [_details_from_0_1_0(text, schema) for text in about["notes"]]
    return tuple(Note(text, **detail) for text, detail in zip(about["notes"], details, strict=True))


def _details_from_0_1_0(text: str, schema: Schema) -> dict[str, Any]:
    """That release stored only the sentences. The one about a leak must still raise its alarm."""
    if not text.startswith("The target is all but given away by"):
        return {}
    return {"kind": "leak", "columns": [column.name for column in schema.features if repr(column.name) in text]}


def write_plan(plan: Plan) -> bytes:
    """One row of lists. The metadata names each set of rows by its place in `row_sets`."""
    places: dict[bytes, int] = {}

    def place(rows: bytes | Ints) -> int:
        if not isinstance(rows, bytes):
            mask = np.zeros(len(plan.fold_ids), dtype=bool)
            mask[rows] = True
            rows = packed(mask)
        return places.setdefault(rows, len(places))

    about = {
        "fits": [[place(rows.train), place(rows.predict)] for rows in plan.fits],
        "levels": [
            {"inner": [[fit, place(rows)] for fit, rows in one.inner], "whole": one.whole, "scored": place(one.scored)}
            for one in plan.all_folds
        ],
        "replayed": place(plan.replayed),
        "notes": plan.notes,
    }
    table = pa.table({"fold_ids": [plan.fold_ids], "units": [plan.units], "row_sets": [list(places)]})
    return _write(table, about, compression="zstd")


def read_plan(content: bytes) -> Plan:
    """The inverse of `write_plan`."""
    table, about = _read(content)
    row_sets = table["row_sets"][0].as_py()
    *outer, final = (
        OuterFold(
            tuple((fit, unpacked(row_sets[rows])) for fit, rows in outer_fold["inner"]),
            outer_fold["whole"],
            unpacked(row_sets[outer_fold["scored"]]),
        )
        for outer_fold in about["levels"]
    )
    return Plan(
        fits=tuple(RowSet(row_sets[train], row_sets[predict]) for train, predict in about["fits"]),
        outer=tuple(outer),
        final=final,
        replayed=unpacked(row_sets[about["replayed"]]),
        fold_ids=table["fold_ids"][0].values.to_numpy(),
        units=table["units"][0].values.to_numpy(),
        notes=tuple(about["notes"]),
    )


def write_fits(fits: Sequence[Fit], identity: str) -> bytes:
    """A column for each class, and the fits' rows one after another. `identity` names the learner."""
    columns = np.vstack([fit.predictions for fit in fits]).T
    about = [
        {
            "rows": len(fit.predictions),
            "dtype": fit.predictions.dtype.name,
            "seconds": [float(fit.train_seconds), float(fit.predict_seconds)],
            "weights": None if fit.weights is None else fit.weights.tolist(),
        }
        for fit in fits
    ]
    table = pa.table({f"class_{code}": column for code, column in enumerate(columns)})
    return _write(table, {"identity": identity, "fits": about}, compression="lz4", use_dictionary=False)


def read_fits(content: bytes) -> tuple[tuple[Fit, ...], str]:
    """The inverse of `write_fits`."""
    table, about = _read(content)
    stacked = np.column_stack([column.to_numpy() for column in table.columns])
    parts = np.split(stacked, np.cumsum([one["rows"] for one in about["fits"]])[:-1])
    return tuple(map(_fit, parts, about["fits"])), about["identity"]


def _fit(predictions: Floats, about: dict[str, Any]) -> Fit:
    train, predict = about["seconds"]
    weights = None if about["weights"] is None else np.array(about["weights"])
    return Fit(predictions.astype(about["dtype"]), train, predict, weights)


def _write(table: pa.Table, about: dict[str, Any], **options: Any) -> bytes:
    sink = pa.BufferOutputStream()
    metadata = (table.schema.metadata or {}) | {METADATA: json.dumps(about)}
    pq.write_table(table.replace_schema_metadata(metadata), sink, write_statistics=False, **options)
    return bytes(sink.getvalue())


def _read(content: bytes) -> tuple[pa.Table, dict[str, Any]]:
    table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    return table, json.loads(table.schema.metadata[METADATA])
