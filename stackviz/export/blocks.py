"""The parts that a report is made of. All their text is plain: the template escapes it."""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd

from stackviz.export.tables import table_file

Format = Callable[[Any], str]


@dataclass(frozen=True)
class Chart:
    kind: ClassVar[str] = "chart"
    figure: Any
    wide: bool = False

    @property
    def drawing(self) -> Any:
        return json.loads(self.figure.to_json())


@dataclass(frozen=True)
class Grid:
    """A table. `columns` gives the heading and format of each one shown; the download has them all, unrounded."""

    kind: ClassVar[str] = "table"
    title: str
    frame: pd.DataFrame
    columns: Mapping[str, tuple[str, Format]] = field(default_factory=dict)
    reading: str = ""
    wide: bool = False
    marked: str | None = None  # the row that stands out

    @property
    def headings(self) -> list[str]:
        return [heading for heading, _ in self._shown.values()]

    @property
    def rows(self) -> list[tuple[str, list[str]]]:
        cells = self.frame[list(self._shown)].astype(object)
        formats = [show for _, show in self._shown.values()]
        return [
            (str(label), ["–" if pd.isna(cell) else show(cell) for show, cell in zip(formats, row, strict=True)])
            for label, *row in cells.itertuples()
        ]

    @property
    def download(self) -> str:
        return "data:text/csv;base64," + b64encode(table_file(self.frame, index=True).content).decode()

    @property
    def _shown(self) -> Mapping[str, tuple[str, Format]]:
        return self.columns or {name: (str(name), str) for name in self.frame}


@dataclass(frozen=True)
class Points:
    kind: ClassVar[str] = "points"
    title: str
    points: Sequence[str]
    wide: bool = False


Block = Chart | Grid | Points


@dataclass(frozen=True)
class Contents:
    about: str
    headline: str
    answer: Sequence[str]
    key_figures: Mapping[str, str]
    sections: Mapping[str, Sequence[Block]]
    versions: Mapping[str, str]
