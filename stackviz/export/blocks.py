"""The parts that a report is made of. All their text is plain: the template escapes it."""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import unescape
from typing import Any, ClassVar

import pandas as pd

from stackviz.export.tables import table_file
from stackviz.plot.style import Figure

Format = Callable[[Any], str]

MAX_CHART_CELLS = 20_000  # of the table behind a chart; a larger one is not put in the file


@dataclass(frozen=True)
class Chart:
    """A figure over its reading. A `wide` block has a line to itself.

    A report holds no rows of the data, so a chart whose table `lists_rows` has no download.
    """

    kind: ClassVar[str] = "chart"
    figure: Figure
    wide: bool = False
    lists_rows: bool = False

    @property
    def title(self) -> str:
        """The figure's."""
        return unescape(str(self.figure.layout.title.text))

    @property
    def drawing(self) -> Any:
        """What plotly.js draws."""
        return json.loads(self.figure.to_json())

    @property
    def download(self) -> str:
        """The table behind it as a link's address, or nothing if that stays out of the file."""
        table = self.figure.table
        return "" if self.lists_rows or table.size > MAX_CHART_CELLS else _as_address(table)


@dataclass(frozen=True)
class Grid:
    """A table.

    Attributes:
        title: Its heading, and the name of its download.
        frame: The whole table, which the download has unrounded.
        columns: The heading and format of each column that is shown; by default all, as text.
        reading: A line on how to read it.
        wide: Whether it has a line to itself.
        marked: The label of the row that stands out.
    """

    kind: ClassVar[str] = "table"
    title: str
    frame: pd.DataFrame
    columns: Mapping[str, tuple[str, Format]] = field(default_factory=dict)
    reading: str = ""
    wide: bool = False
    marked: str | None = None

    @property
    def headings(self) -> list[str]:
        """Of the columns that are shown."""
        return [heading for heading, _ in self._shown.values()]

    @property
    def rows(self) -> list[tuple[str, list[str]]]:
        """Each row's label and written cells."""
        cells = self.frame[list(self._shown)].astype(object)
        formats = [show for _, show in self._shown.values()]
        return [
            (str(label), ["–" if pd.isna(cell) else show(cell) for show, cell in zip(formats, row, strict=True)])
            for label, *row in cells.itertuples()
        ]

    @property
    def download(self) -> str:
        """The table as a link's address."""
        return _as_address(self.frame)

    @property
    def _shown(self) -> Mapping[str, tuple[str, Format]]:
        return self.columns or {name: (str(name), str) for name in self.frame}


@dataclass(frozen=True)
class Points:
    """Some sentences under a heading."""

    kind: ClassVar[str] = "points"
    title: str
    points: Sequence[str]
    wide: bool = False


Block = Chart | Grid | Points


@dataclass(frozen=True)
class Contents:
    """A whole report, from the top.

    Attributes:
        about: The data, in one line.
        headline: The answer in a few words.
        answer: Its paragraphs.
        cautions: What a reader must know before trusting it.
        key_figures: Written scores, by their labels.
        sections: The blocks under each heading. The first heading may be empty.
        versions: Of the libraries that made the numbers.
    """

    about: str
    headline: str
    answer: Sequence[str]
    cautions: Sequence[str]
    key_figures: Mapping[str, str]
    sections: Mapping[str, Sequence[Block]]
    versions: Mapping[str, str]


def _as_address(table: pd.DataFrame) -> str:
    return "data:text/csv;base64," + b64encode(table_file(table, index=True).content).decode()
