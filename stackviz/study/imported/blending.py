"""The blend of imported models' test predictions, as a table to hand in."""

from dataclasses import replace
from typing import Any

from stackviz.analysis.result import Result
from stackviz.data import RawTable, read
from stackviz.data.meaning.columns import CHOSEN
from stackviz.study.imported.names import names_a_row
from stackviz.study.model import StackModel
from stackviz.study.scored import Scored

ROW = "row"


def blend_of(model: StackModel, result: Result, rows: Any, probability: bool) -> Scored:
    """A submission for rows that hold the models' predictions. Rows without an identifier are numbered from 0."""
    raw = rows if isinstance(rows, RawTable) else read(rows, expected=model.schema_.expected)
    given = [
        column.name for column in result.data.schema.columns if (column.role, column.reason) == ("ignored", CHOSEN)
    ]
    identifier = next((name for name in given if name in raw.frame), None)
    if identifier is None and not any(map(names_a_row, raw.frame)):
        identifier = ROW
        raw = replace(raw, frame=raw.frame.assign(**{ROW: range(len(raw.frame))}))
    return model.submission(raw, identifier, probability and not result.is_regression)
