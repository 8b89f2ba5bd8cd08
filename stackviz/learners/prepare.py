"""Learning how typed columns become the matrix that a learner takes. All of it comes from training rows only."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.extmath import randomized_svd

from stackviz.arrays import Floats, Ints, thinned
from stackviz.model import FrozenPreparer, Levels, Topics
from stackviz.model.preparation import DATE_PARTS, N_HASHES, NgramCounter, ngram_counts, numeric_values, tf_idf

# "named" is "plain" in a DataFrame, for users' estimators. "none" hands the input over untouched.
Preparation = Literal["scaled", "plain", "named", "none"]

MAX_LEVELS = 32  # one-hot columns for one category column
MAX_RATES = 8  # classes whose rate describes the levels beyond those
N_TOPICS = 24  # columns for one text column
MAX_TOPIC_TEXTS = 3000  # that the topics are learned from


def learn_preparation(frame: pd.DataFrame, y: Any, count: NgramCounter = ngram_counts) -> tuple[FrozenPreparer, Floats]:
    """Learn to impute, encode and standardise these rows.

    Args:
        frame: The training rows' typed columns.
        y: Their class codes, or their numbers as floats. Only categories of many levels use it.
        count: What counts the n-grams of texts.

    Returns:
        The preparer in its "plain" style, and the matrix of these rows. There the rates of levels are cross-fitted,
        so that a row's own target never shows in them.

    >>> frame = pd.DataFrame({"age": [20, None, 40], "town": pd.Categorical(["Ayr", "Ayr", "Ely"])})
    >>> learn_preparation(frame, np.array([0, 1, 0]))[1].tolist()
    [[20.0, 0.0, 1.0, 0.0], [30.0, 1.0, 1.0, 0.0], [40.0, 0.0, 0.0, 1.0]]
    """
    kinds = _kinds(frame)
    values = numeric_values(frame, kinds["number"], kinds["date"])
    gaps = np.isnan(values)
    medians = _medians(values, gaps.sum(axis=0))
    categories = [_learn_levels(frame[name], y) for name in kinds["category"]]
    texts = [_learn_topics(frame[name], count) for name in kinds["text"]]
    rates = [own_rates for _, _, own_rates in categories]
    topics = [text.transform(frame[text.column], count) for text in texts]
    amounts = np.hstack([np.where(gaps, medians, values), *rates, *topics])
    centre = amounts.mean(axis=0)
    scale = amounts.std(axis=0)
    scale[scale <= 1e-12 * np.abs(centre)] = 1  # constant, but for rounding
    preparer = FrozenPreparer(
        style="plain",
        numbers=tuple(kinds["number"]),
        dates=tuple(kinds["date"]),
        levels=tuple(levels for levels, _, _ in categories),
        texts=tuple(texts),
        medians=medians,
        gappy=np.flatnonzero(gaps.any(axis=0)),
        centre=centre,
        scale=scale,
    )
    return preparer, preparer.plain_matrix(amounts, gaps, [codes for _, codes, _ in categories])


def prepared_width(frame: pd.DataFrame) -> int:
    """About how many columns preparation makes of these."""
    kinds = _kinds(frame)
    levels = sum(min(frame[name].nunique(), MAX_LEVELS) for name in kinds["category"])
    dates = len(kinds["date"]) * (len(DATE_PARTS) + 1)
    return int(len(kinds["number"]) + levels + dates + len(kinds["text"]) * N_TOPICS)


def text_columns(frame: pd.DataFrame) -> list[Hashable]:
    """The names of the columns that are prepared as free text."""
    return _kinds(frame)["text"]


class CountedTexts:
    """The n-grams of all of a table's texts, counted once. Counting learns nothing, so any rows may share it."""

    def __init__(self, frame: pd.DataFrame) -> None:
        columns = [frame[name].dropna().to_numpy(dtype=object) for name in text_columns(frame)]
        self._texts = pd.Index(np.concatenate([[""], *columns], dtype=object), dtype=object).unique()
        self._counts = ngram_counts(self._texts.tolist()).astype(np.float32)

    @property
    def nbytes(self) -> int:
        """Its size, roughly."""
        return int(8 * self._counts.nnz)

    def __call__(self, texts: Sequence[str]) -> Any:
        """`ngram_counts` for some of the table's texts."""
        return self._counts[self._texts.get_indexer(pd.Index(texts, dtype=object))]


def _kinds(frame: pd.DataFrame) -> dict[str, list[Hashable]]:
    kinds: dict[str, list[Hashable]] = {"number": [], "date": [], "category": [], "text": []}
    for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True):
        if isinstance(dtype, pd.CategoricalDtype):
            kinds["category"].append(name)
        elif dtype.kind in "fiub":
            kinds["number"].append(name)
        else:
            kinds["date" if dtype.kind == "M" else "text"].append(name)
    return kinds


def _medians(values: Floats, n_gaps: Ints) -> Floats:
    """Each column's median, 0 for an empty one. Gaps sort last, so one sort beats `nanmedian`'s loop."""
    ordered = np.sort(values, axis=0)
    n_present = len(values) - n_gaps
    columns = np.arange(values.shape[1])
    middles: Floats = (ordered[(n_present - 1) // 2, columns] + ordered[n_present // 2, columns]) / 2
    return np.nan_to_num(middles)


def _learn_levels(column: pd.Series, y: Any) -> tuple[Levels, Ints, Floats]:
    """A category column's levels, with each row's place among them and its cross-fitted rates."""
    values: Any = column.array
    counts = np.bincount(values.codes.astype(int) + 1, minlength=len(values.categories) + 1)[1:]
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    places = np.full(len(counts) + 1, -1)
    places[commonest] = np.arange(len(commonest))
    codes = places[values.codes]
    rates = np.empty((len(commonest) + 1, 0))
    row_rates = np.empty((len(codes), 0))
    if len(commonest) > MAX_LEVELS:
        target_type = "continuous" if y.dtype.kind == "f" else "auto"
        encoder = TargetEncoder(target_type=target_type, cv=KFold(5, shuffle=True, random_state=0))
        row_rates = encoder.fit_transform(codes[:, None], y if target_type == "continuous" else _by_size(y))
        rates = encoder.transform(np.append(np.arange(len(commonest)), -1)[:, None])
    names = values.categories.tolist()
    known = tuple(names[place] for place in commonest)
    return Levels(column=column.name, known=known, n_flags=min(len(known), MAX_LEVELS), rates=rates), codes, row_rates


def _by_size(y: Ints) -> Ints:
    """Classes numbered from the largest, with the smallest sharing one number."""
    ranks = np.argsort(np.argsort(-np.bincount(y), kind="stable"))
    return np.asarray(np.minimum(ranks[y], MAX_RATES))


def _learn_topics(column: pd.Series, count: NgramCounter) -> Topics:
    """The main directions of a text column's character n-grams."""
    texts = np.append(column.dropna().unique().astype(object), "")
    counts = sparse.csr_array(count(texts[thinned(np.arange(len(texts)), MAX_TOPIC_TEXTS)].tolist()))
    n_texts_with = np.bincount(counts.indices, minlength=N_HASHES)
    idf = np.log((1 + counts.shape[0]) / (1 + n_texts_with)) + 1
    weighted = tf_idf(counts, idf).astype(np.float32)
    directions = randomized_svd(weighted, min(N_TOPICS, len(texts)), n_iter=2, random_state=0)[2]
    return Topics(column=column.name, idf=idf, directions=np.ascontiguousarray(directions.T))
