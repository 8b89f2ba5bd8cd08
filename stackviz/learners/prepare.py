"""Turn typed columns into the matrix that a learner takes. All of it is learned from training rows only."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from stackviz.arrays import Floats, Ints, one_hot, thinned

# "named" is "plain" in a DataFrame, for users' estimators. "none" hands the input over untouched.
Preparation = Literal["scaled", "plain", "named", "none"]

MAX_LEVELS = 32  # one-hot columns for one category column
MAX_RATES = 8  # classes whose rate describes the levels beyond those
TEXT_WIDTH = 24
FURTHEST = 8.0  # in standard deviations: one wild value must not decide every distance
DATE_PARTS = ("month", "day", "day_of_week", "hour")


class Preparer:
    """Imputes, encodes and, if asked, standardises. Numbers come first, in table order."""

    def __init__(self, preparation: Preparation) -> None:
        self.preparation = preparation

    def fit_transform(self, frame: pd.DataFrame, y: Ints) -> Any:
        kinds = _kinds(frame)
        self.numbers, self.dates = kinds["number"], kinds["date"]
        self.levels = {name: _Levels() for name in kinds["category"]}
        self.texts = {name: _Text(frame[name]) for name in kinds["text"]}
        values = self._values(frame)
        gaps = np.isnan(values)
        self.gappy = np.flatnonzero(gaps.any(axis=0))
        self.medians = _medians(values, gaps.sum(axis=0))
        encoded = [levels.fit_transform(frame[name], y) for name, levels in self.levels.items()]
        amounts = self._amounts(frame, values, encoded)
        self.centre, self.scale = amounts.mean(axis=0), amounts.std(axis=0)
        self.scale[self.scale <= 1e-12 * np.abs(self.centre)] = 1  # constant, but for rounding
        return self._matrix(amounts, gaps, encoded)

    def transform(self, frame: pd.DataFrame) -> Any:
        values = self._values(frame)
        encoded = [levels.transform(frame[name]) for name, levels in self.levels.items()]
        return self._matrix(self._amounts(frame, values, encoded), np.isnan(values), encoded)

    def _values(self, frame: pd.DataFrame) -> Floats:
        numbers = frame if len(self.numbers) == frame.shape[1] else frame[self.numbers]
        parts = [numbers.to_numpy(dtype=float, na_value=np.nan)]
        for name in self.dates:
            dates = frame[name]
            days = (dates - pd.Timestamp(0, tz=dates.dt.tz)) / pd.Timedelta(days=1)
            parts.append(np.column_stack([days, *(getattr(dates.dt, part) for part in DATE_PARTS)]))
        return np.hstack(parts)

    def _amounts(self, frame: pd.DataFrame, values: Floats, encoded: list[tuple[Floats, Floats]]) -> Floats:
        """Every column that has a scale, as opposed to the zero-or-one flags."""
        filled = np.where(np.isnan(values), self.medians, values)
        topics = [text.transform(frame[name]) for name, text in self.texts.items()]
        return np.hstack([filled, *(rates for _, rates in encoded), *topics])

    def _matrix(self, amounts: Floats, gaps: Any, encoded: list[tuple[Floats, Floats]]) -> Any:
        if self.preparation == "scaled":
            amounts -= self.centre
            amounts /= self.scale
            amounts.clip(-FURTHEST, FURTHEST, out=amounts)
        matrix = np.ascontiguousarray(np.hstack([amounts, gaps[:, self.gappy], *(hot for hot, _ in encoded)]))
        if self.preparation != "named":
            return matrix
        derived = [f"derived__{i}" for i in range(len(self.numbers), matrix.shape[1])]
        return pd.DataFrame(matrix, columns=[*map(str, self.numbers), *derived], copy=False)


def prepared_width(frame: pd.DataFrame) -> int:
    """About how many columns a `Preparer` makes of these."""
    kinds = _kinds(frame)
    levels = sum(min(frame[name].nunique(), MAX_LEVELS) for name in kinds["category"])
    dates = len(kinds["date"]) * (len(DATE_PARTS) + 1)
    return int(len(kinds["number"]) + levels + dates + len(kinds["text"]) * TEXT_WIDTH)


def _kinds(frame: pd.DataFrame) -> dict[str, list[Any]]:
    kinds: dict[str, list[Any]] = {"number": [], "date": [], "category": [], "text": []}
    for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True):
        if isinstance(dtype, pd.CategoricalDtype):
            kinds["category"].append(name)
        else:
            kinds["number" if dtype.kind in "fiub" else "date" if dtype.kind == "M" else "text"].append(name)
    return kinds


def _medians(values: Floats, gaps: Ints) -> Floats:
    """Each column's median, 0 for an empty one. Gaps sort last, so one sort beats `nanmedian`'s loop."""
    ordered, present = np.sort(values, axis=0), len(values) - gaps
    columns = np.arange(values.shape[1])
    middles: Floats = (ordered[(present - 1) // 2, columns] + ordered[present // 2, columns]) / 2
    return np.nan_to_num(middles)


class _Levels:
    """One category column: flags for its commonest levels and, if it has more, each level's class rates."""

    def fit_transform(self, column: pd.Series, y: Ints) -> tuple[Floats, Floats]:
        counts = np.bincount(column.cat.codes.to_numpy() + 1)[1:]
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        self.known = column.cat.categories[order].tolist()
        self.rates = None
        if len(self.known) <= MAX_LEVELS:
            return self.transform(column)
        codes = self._codes(column)
        by_size = np.argsort(np.argsort(-np.bincount(y), kind="stable"))
        # Cross-fitted, so that a row's own label never shows in its rates.
        self.rates = TargetEncoder(cv=KFold(5, shuffle=True, random_state=0))
        return self._flags(codes), self.rates.fit_transform(codes[:, None], np.minimum(by_size[y], MAX_RATES))

    def transform(self, column: pd.Series) -> tuple[Floats, Floats]:
        codes = self._codes(column)
        rates = np.empty((len(codes), 0)) if self.rates is None else self.rates.transform(codes[:, None])
        return self._flags(codes), rates

    def _codes(self, column: pd.Series) -> Ints:
        """Each row's level by rank of frequency; -1 for a gap or an unseen level, which raises no flag."""
        places = pd.Index(self.known, dtype=object).get_indexer(column.cat.categories)
        return np.asarray(np.append(places, -1)[column.cat.codes.to_numpy()])

    def _flags(self, codes: Ints) -> Floats:
        return one_hot(codes, min(len(self.known), MAX_LEVELS))


class _Text:
    """One free-text column as the main directions of its character n-grams."""

    def __init__(self, column: pd.Series) -> None:
        texts = np.append(column.dropna().unique().astype(object), ["", " a"])  # the SVD needs two rows
        self.encoder = make_pipeline(
            HashingVectorizer(
                analyzer="char_wb", ngram_range=(3, 4), n_features=2**13, alternate_sign=False, norm=None
            ),
            TfidfTransformer(sublinear_tf=True),
            TruncatedSVD(min(TEXT_WIDTH, len(texts)), n_iter=2, random_state=0),
        ).fit(texts[thinned(np.arange(len(texts)), 3000)])

    def transform(self, column: pd.Series) -> Floats:
        codes, texts = pd.factorize(column.fillna(""))
        return np.asarray(self.encoder.transform(texts.tolist())[codes])
