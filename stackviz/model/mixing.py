"""Mixed rows: some columns from the row that is explained, and the others from a background row."""

from typing import Any

import numpy as np
import pandas as pd

from stackviz.arrays import Bools, Ints
from stackviz.model.background import Background
from stackviz.model.check_rows import Cell


class Mixer:
    """Makes mixed rows in the types of `row`, a table of one typed row."""

    def __init__(self, row: pd.DataFrame, background: Background) -> None:
        self._columns = row.columns
        self._is_number = np.array([dtype.kind == "f" for dtype in row.dtypes])
        numbers = row.columns[self._is_number]
        self._own_numbers = row[numbers].to_numpy(dtype=float)
        cells = [background.cells[name] for name in numbers]
        self._background_numbers = np.array(cells, dtype=float).reshape(len(numbers), background.n_rows).T
        others = row.columns[~self._is_number]
        self._others = {name: _followed_by(row[name].array, background.cells[name]) for name in others}

    def mixed(self, taken: Bools, against: Ints) -> pd.DataFrame:
        """A row for each of the (n_mixed, n_columns) flags, which are set where `row` gives the value.

        Args:
            against: For each, the background row that gives the other values.
        """
        numbers = np.where(taken[:, self._is_number], self._own_numbers, self._background_numbers[against])
        frame = pd.DataFrame(numbers, columns=self._columns[self._is_number], copy=False)
        if not self._others:
            return frame
        places = np.where(taken[:, ~self._is_number].T, 0, against + 1)
        others = {name: cells.take(own) for (name, cells), own in zip(self._others.items(), places, strict=True)}
        return pd.concat([frame, pd.DataFrame(others, copy=False)], axis=1)[self._columns]


def _followed_by(own: Any, cells: list[Cell]) -> Any:
    """An array of one value, and then the cells in its type."""
    if isinstance(own, pd.Categorical):
        codes = {level: code for code, level in enumerate(own.categories.tolist())}
        return pd.Categorical.from_codes([own.codes[0], *(codes.get(cell, -1) for cell in cells)], dtype=own.dtype)
    return pd.array([own[0], *cells], dtype=own.dtype)
