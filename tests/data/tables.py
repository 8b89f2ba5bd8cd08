"""Small tables for the reader's tests, and ways to load them from memory."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from stackviz.data import Dataset, Upload, load

SIZES = [5.5, 1.25, 7.0, 3.5, 9.75, 2.0, 8.5, 4.25, 6.0, 0.5, 11.5, 10.0]
COLOURS = ["red", "blue", "red", "green"] * 3
KINDS = ["cat", "dog", "dog"] * 4
HEADER = "size,colour,kind"
LINES = [f"{size},{colour},{kind}" for size, colour, kind in zip(SIZES, COLOURS, KINDS, strict=True)]


def text(*lines: str) -> str:
    return "\n".join(lines) + "\n"


CLEAN = text(HEADER, *LINES)


def clean_frame() -> pd.DataFrame:
    return pd.DataFrame({"size": SIZES, "colour": COLOURS, "kind": KINDS})


def upload(content: str | bytes) -> Upload:
    return Upload("table.csv", content.encode() if isinstance(content, str) else content)


def load_text(content: str | bytes, **options: Any) -> Dataset:
    return load(upload(content), **options)


def with_column(cells: Sequence[str], name: str = "value", **options: Any) -> Dataset:
    """A file of 24 rows with these cells, repeated, beside a number and a target."""
    rows = [f'{at * 7 % 24}.5,"{cells[at % len(cells)]}",{KINDS[at % 12]}' for at in range(24)]
    return load_text(text(f"size,{name},kind", *rows), **{"target": "kind", **options})


def with_labels(labels: Sequence[str], **options: Any) -> Dataset:
    return with_column(labels, "label", target="label", **options)


def is_the_clean_table(data: Dataset) -> bool:
    return data.frame.to_numpy().T.tolist() == [SIZES, COLOURS, KINDS]


def roles(data: Dataset) -> dict[str, str]:
    return {column.name: column.role for column in data.schema.columns}


def noted(notes: Sequence[str], *parts: str) -> bool:
    return any(all(part in note for part in parts) for note in notes)
