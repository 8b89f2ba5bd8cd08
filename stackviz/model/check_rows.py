"""Rows that a saved model is checked on. They are made up from the schema, so they are nobody's data."""

from typing import Any

import numpy as np
import pandas as pd

from stackviz.data import Column, Schema

ROWS = 24
GAP_SHARE = 0.1
WORDS = ("the", "service", "was", "not", "good", "late", "price", "again", "new", "2")

Cell = float | str | None


def made_up_rows(schema: Schema) -> dict[str, list[Cell]]:
    """Cells like those of the training table. A user's own pipeline may refuse a new category or a new gap."""
    random = np.random.default_rng(0)
    return {
        column.name: [
            None if column.missing and random.random() < GAP_SHARE else cell for cell in _cells(column, random)
        ]
        for column in schema.features
    }


def _cells(column: Column, random: np.random.Generator) -> list[Cell]:
    match column.role:
        case "number":
            low, high = column.usual or (0, 1)
            return list(random.uniform(low, high, ROWS).tolist())
        case "category":
            levels = column.categories or (None,)
            return [levels[at] for at in random.integers(len(levels), size=ROWS)]
        case "date":
            return [
                str(np.datetime64("2005-01-01") + np.timedelta64(days, "D"))
                for days in random.integers(9000, size=ROWS)
            ]
    return [" ".join(random.choice(WORDS, 5)) for _ in range(ROWS)]


def typed_rows(schema: Schema, cells: dict[str, list[Cell]]) -> pd.DataFrame:
    """Check rows as learners take them. They skip the reading of new rows, so that it is free to change."""
    columns: dict[str, Any] = {}
    for column in schema.features:
        own = cells[column.name]
        match column.role:
            case "number":
                columns[column.name] = np.array(own, dtype=float)
            case "category":
                levels = pd.Index(column.categories, dtype="str")
                columns[column.name] = pd.Categorical.from_codes(levels.get_indexer(pd.Index(own, dtype="str")), levels)
            case "date":
                columns[column.name] = np.array(own, dtype="datetime64[us]")
            case _:
                columns[column.name] = pd.array(own, dtype="str")
    return pd.DataFrame(columns)
