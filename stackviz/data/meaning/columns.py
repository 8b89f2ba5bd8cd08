"""Reading a training column in its role, chosen or guessed, and describing it for the schema."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from stackviz.arrays import Floats
from stackviz.data.meaning.roles import Context, guess, guess_words, read_measure, says_nothing
from stackviz.data.notes import count, listed, quoted
from stackviz.data.options import FEATURE_ROLES, Kind, Role
from stackviz.data.parsing.cells import is_numeric, to_numpy
from stackviz.data.parsing.notation import Style
from stackviz.data.parsing.values import Typed, as_categories, as_dates, as_kind, as_numbers, as_text
from stackviz.data.schema import Column
from stackviz.errors import DataError

CHOSEN = "chosen"
_REASONS: dict[Kind, str] = {
    "number": "holds numbers",
    "category": "holds repeated values",
    "date": "holds dates",
    "text": "holds free text",
}


def read_column(
    name: str, position: int, cells: pa.Array, role: Role | None, declared: Kind | None, context: Context
) -> tuple[Column, Typed]:
    """A column's description and values. `role` is the user's choice, and `declared` what the source says it holds."""
    if role not in (None, "ignored"):
        typed = _read_in_role(name, cells, role, context.style)
        return describe(name, role, CHOSEN, typed), typed

    if declared == "category":
        typed = as_categories(cells)
        useless = says_nothing(typed)
    elif declared == "text":
        typed, useless = guess_words(name, cells, context)
    else:
        typed, useless = guess(name, position, cells, context)
        if declared and not useless and typed.kind != declared:
            typed = as_kind(declared, cells, context.style)
            useless = says_nothing(typed)
    if role is None and useless is None:
        return describe(name, typed.kind, _REASONS[typed.kind], typed), typed
    if typed.kind == "number" and (np.abs(typed.values) > 2**53).any():
        typed = as_text(cells)  # a float would change the last digits of a long identifier
    return describe(name, "ignored", CHOSEN if role else str(useless), typed), typed


def describe(name: str, role: Role, reason: str, typed: Typed) -> Column:
    """All that the schema keeps of a column."""
    return Column(
        name=name,
        role=role,
        reason=reason,
        missing=int(np.count_nonzero(pd.isna(typed.values))),
        kind=typed.kind,
        categories=tuple(typed.values.categories.tolist()) if role == "category" else (),
        usual=_usual_range(typed.values) if role == "number" else None,
        **vars(typed.notation),
    )


def read_time(name: str, cells: pa.Array, style: Style) -> Typed:
    """The dates or numbers that put the rows in order."""
    if is_numeric(cells) and pa.types.is_integer(cells.type) and not cells.null_count:
        return Typed("number", to_numpy(cells))  # nanoseconds do not fit a float
    typed = read_measure(name, cells, style) or as_dates(cells, style)
    if pd.isna(typed.values).all() or (typed.unread is not None and typed.unread.mean() > 0.2):
        examples = listed(cells.drop_null().unique()[:3].to_pylist()) or "nothing"
        raise DataError(f"The time column {quoted(name)} must hold dates or numbers, but it holds {examples}.")
    if typed.notation.ambiguous:
        raise DataError(
            f"Is the day or the month first in the time column {quoted(name)}, as in {quoted(cells[0].as_py())}? "
            "The order of the rows depends on it: choose the date order."
        )
    return typed


def checked_weights(name: str, weights: Floats) -> Floats:
    """The weights, if none is negative and some are positive."""
    if (negative := weights[weights < 0]).size:
        raise DataError(f"A weight cannot be negative, but {quoted(name)} holds {negative[0]:g}.")
    if not (weights > 0).any():
        raise DataError(f"The weight column {quoted(name)} holds no number above 0.")
    return weights


def _read_in_role(name: str, cells: pa.Array, role: Role, style: Style) -> Typed:
    if role == "time":
        return read_time(name, cells, style)
    if role == "weight":
        return as_numbers(cells, style)
    for kind in FEATURE_ROLES:
        if role == kind:
            typed = as_kind(kind, cells, style)
            if says_nothing(typed) == "empty":
                raise DataError(f"No cell of {quoted(name)} can be read as a {kind}. Give it another role.")
            return typed
    groups = as_categories(cells)
    if n_missing := int(pd.isna(groups.values).sum()):
        remark = {"A row with no value in {} is a group of its own.": count(n_missing, "row")}
        return replace(groups, remarks=groups.remarks | remark)
    return groups


def _usual_range(values: Floats) -> tuple[float, float] | None:
    sample = np.sort(values[:: 1 + len(values) // 5000])
    n_known = len(sample) - np.count_nonzero(np.isnan(sample))  # NaN sorts last
    return (sample[n_known // 100], sample[n_known - 1 - n_known // 100]) if n_known else None
