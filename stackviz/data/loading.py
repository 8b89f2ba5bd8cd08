"""Both steps of loading in one call."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from stackviz.data.dataset import Dataset
from stackviz.data.meaning.interpreting import interpret
from stackviz.data.options import Decimal, Label, Options, Role
from stackviz.data.reading.sources import Source, read
from stackviz.task import TaskName


def load(
    source: Source,
    target: str | None = None,
    *,
    task: TaskName | None = None,
    group: str | Literal[False] | None = None,
    time: str | Literal[False] | None = None,
    ignore: str | Iterable[str] | None = None,
    positive: Label | None = None,
    no_label: str | Iterable[str] | None = None,
    roles: Mapping[str, Role] | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    quote: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | None = None,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    knobs: Mapping[str, float] | None = None,
    **unknown: Any,
) -> Dataset:
    """Load a table to study. Whatever is not given is guessed, and `Dataset.notes` says what was done.

    Args:
        source: A path, a DataFrame, the name of a built-in dataset, or an `Upload`.
        target: The column to predict.
        task: "classification" or "regression".
        group: A column whose equal values must stay on one side of every split, or False for none.
        time: A column of dates or numbers that puts the rows in time order, or False for none.
        ignore: Columns that learners must not see.
        positive: The class of interest.
        no_label: The spellings in the target, besides a blank, that mean "no label".
        roles: A role for any column, such as `{"postcode": "category"}`.
        encoding: Of a text file, such as "cp1252".
        separator: One character, or "comma", "semicolon", "tab", "pipe" or "space" (runs of spaces).
        quote: The character around cells that hold the separator, or "" for none.
        header: Whether the first row names the columns.
        skip_rows: How many rows lie above the table.
        sheet: The name of a workbook's sheet.
        decimal: The decimal mark, "." or ",".
        dayfirst: Whether 01/02/2024 is the 1st of February.
        knobs: Settings of a generated dataset, such as `{"rows": 5000}`.

    Raises:
        DataError: If the table cannot be used as it is.
        SettingError: If an argument is wrong.
    """
    arguments = locals()
    options = Options.given({name: arguments[name] for name in Options.model_fields} | unknown)
    return interpret(read(source, options), options)
