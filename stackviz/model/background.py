"""The made-up rows that a row's reasons are measured against. They resemble the training rows, and are none of them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from stackviz.arrays import Floats, Ints, thinned
from stackviz.data import Column, Schema
from stackviz.model.check_rows import Cell, typed_rows
from stackviz.model.parts import Part, require
from stackviz.model.preparation import DATE_PARTS
from stackviz.model.shapley import background_size
from stackviz.model.stack import Layer

MIN_ROWS = 5  # behind any number, date, phrase or word that is kept
MIN_TEXT_SHARE = 0.01  # of the rows, behind a phrase or a word
MAX_WORDS = 60  # in a made-up text
MAX_READ = 5000  # training rows
SEED = 1982  # not 0, or the draws would repeat those that made up many a table
SECONDS_A_DAY = 86_400


class Background(Part):
    """Made-up rows, as a list of cells for each feature."""

    cells: dict[str, list[Cell]]

    @classmethod
    def of(cls, schema: Schema, features: pd.DataFrame, units: Ints) -> Self:
        """Summarise each column as a few cells, and deal those into rows that keep the columns' correlations.

        Args:
            features: The training rows.
            units: Each row's group or set of copies. Phrases and words are counted once in each.
        """
        read = thinned(np.arange(len(features)), MAX_READ)
        features = features[[column.name for column in schema.features]].take(read)
        size = background_size(len(schema.features))
        random = np.random.default_rng(SEED)
        # Iman and Conover (1982): deal by the ranks of normal draws that are correlated as the columns' ranks are.
        mixing = random.standard_normal((size, len(read)))
        normal_scores = ndtri((np.arange(len(read)) + 0.5) / len(read))
        cells = {}
        for column, (_, values) in zip(schema.features, features.items(), strict=True):
            if column.role == "text":
                cells[column.name] = _made_up_texts(values, units[read], size, random)
                continue
            numbers = _as_numbers(values)
            order = np.lexsort((random.random(len(read)), numbers))
            summary = _summary(numbers[order], size, column.role)
            ranks = (mixing[:, order] @ normal_scores).argsort().argsort()
            cells[column.name] = _as_cells(summary[ranks], values)
        return cls(cells=cells)

    @classmethod
    def typical_row(cls, schema: Schema, trained: Layer) -> Self:
        """For a model that was saved with none: one row, of the medians and commonest levels that its learners hold."""
        known: dict[Any, Cell] = {}
        for preparer in (model.preparer for model in trained.models() if model.preparer):
            known.update(zip(preparer.numbers, preparer.medians.tolist(), strict=False))
            days = preparer.medians[len(preparer.numbers) :: 1 + len(DATE_PARTS)]
            known.update(zip(preparer.dates, _as_dates(days * SECONDS_A_DAY), strict=True))
            known.update({levels.column: str(levels.known[0]) for levels in preparer.levels if levels.known})
        return cls(cells={one.name: [known.get(one.name, _plain_cell(one, schema))] for one in schema.features})

    @property
    def n_rows(self) -> int:
        """How many rows there are."""
        return len(next(iter(self.cells.values())))

    def rows(self, schema: Schema) -> pd.DataFrame:
        """The rows as learners take them."""
        return typed_rows(schema, self.cells)

    def check(self, schema: Schema) -> None:
        """Raise a `ValueError` unless these are a few rows of the schema's features."""
        require(self.cells.keys() == {one.name for one in schema.features}, "the background has other columns")
        require(0 < len(self.rows(schema)) <= background_size(len(self.cells)), "the background has the wrong size")


def _as_numbers(values: pd.Series) -> Floats:
    """Numbers, seconds since 1970 or the codes of levels. A gap is NaN."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.cat.codes.to_numpy()
        return np.where(codes < 0, np.nan, codes)
    if values.dtype.kind == "M":
        return np.asarray((values.to_numpy() - np.datetime64(0, "us")) / np.timedelta64(1, "s"))
    return np.asarray(values.to_numpy(dtype=float, na_value=np.nan))


def _as_cells(numbers: Floats, like: pd.Series) -> list[Cell]:
    """The reverse of `_as_numbers`."""
    if isinstance(like.dtype, pd.CategoricalDtype):
        levels = like.cat.categories
        return [None if np.isnan(code) else str(levels[int(code)]) for code in numbers]
    if like.dtype.kind == "M":
        return _as_dates(numbers)
    return [None if np.isnan(number) else number for number in numbers.tolist()]


def _as_dates(seconds: Floats) -> list[Cell]:
    return [None if np.isnan(one) else str(np.datetime64(round(one), "s")) for one in seconds]


def _summary(ordered: Floats, size: int, role: str) -> Floats:
    """`size` values that stand for equal slices of a sorted column, gaps last.

    A slice gives its middle value if that is a level, or if `MIN_ROWS` rows share it. Otherwise it gives its mean.
    """
    known = ordered[~np.isnan(ordered)]
    n_known = round(size * len(known) / len(ordered))
    summary = np.full(size, np.nan)
    if not n_known:
        return summary
    places = (np.arange(n_known) + 0.5) / n_known
    if role == "category":
        summary[:n_known] = known[(places * len(known)).astype(int)]
        return summary
    n_slices = int(np.clip(len(known) // MIN_ROWS, 1, n_known))
    edges = np.arange(n_slices + 1) * len(known) // n_slices
    means = np.add.reduceat(known, edges[:-1]) / np.diff(edges)
    if role == "date" and not (known % SECONDS_A_DAY).any():
        means = (means / SECONDS_A_DAY).round() * SECONDS_A_DAY
    middles = known[(edges[:-1] + edges[1:]) // 2]
    n_sharing = np.searchsorted(known, middles, "right") - np.searchsorted(known, middles, "left")
    summary[:n_known] = np.where(n_sharing >= MIN_ROWS, middles, means)[(places * n_slices).astype(int)]
    return summary


def _made_up_texts(texts: pd.Series, units: Ints, size: int, random: np.random.Generator) -> list[Cell]:
    """Stock phrases in their own shares. Any other text gives way to as many common words, drawn from all texts."""
    least = max(MIN_ROWS, MIN_TEXT_SHARE * len(np.unique(units)))

    def common(pieces: Iterable[Iterable[str]]) -> set[str]:
        uses = {(unit, piece) for unit, own in zip(units.tolist(), pieces, strict=True) for piece in own}
        return {piece for piece, n_units in Counter(piece for _, piece in uses).items() if n_units >= least}

    whole = texts.fillna("").tolist()
    words = [text.lower().split()[:MAX_WORDS] for text in whole]
    stock_phrases = common([text] for text in whole)
    common_words = common(words)
    pool = [word for own in words for word in own if word in common_words]
    in_order = sorted(range(len(whole)), key=whole.__getitem__)
    cells: list[Cell] = []
    for place in random.permutation(size):
        row = in_order[int((place + 0.5) / size * len(whole))]
        if whole[row] in stock_phrases:
            cells.append(whole[row] or None)
        else:
            n_words = sum(word in common_words for word in words[row])
            cells.append(" ".join(pool[random.integers(len(pool))] for _ in range(n_words)))
    return cells


def _plain_cell(column: Column, schema: Schema) -> Cell:
    """What the schema alone suggests. A number of which nothing is known is a prediction from elsewhere."""
    match column.role:
        case "number" if column.usual:
            return sum(column.usual) / 2
        case "number":
            return 1 / len(schema.classes) if schema.classes else 0.0
        case "category":
            return next(iter(column.categories), None)
        case "date":
            return None
    return ""
