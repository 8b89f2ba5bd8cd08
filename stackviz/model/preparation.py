"""From typed columns to the matrix that a learner takes, with everything already learned from training rows."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from stackviz.arrays import Floats, Ints, digest, one_hot
from stackviz.model.archive import Writer
from stackviz.model.parts import Indexes, Matrix, Part, Vector, require, require_indexes

# These belong to the model format: saved models were trained on them.
DATE_PARTS = ("month", "day", "day_of_week", "hour")
N_HASHES = 2**13
FURTHEST = 8.0  # in standard deviations: one wild value must not decide every distance


NgramCounter = Callable[[Sequence[str]], Any]  # `ngram_counts`, or something that has its answers at hand


class Levels(Part):
    """One category column: flags for its commonest levels, and the target's rates in each level.

    Args:
        known: The levels seen in training, commonest first.
        n_flags: How many of them get a flag.
        rates: (n_known + 1, n_rates). The last row serves gaps and new levels. There may be no columns.
    """

    column: Hashable
    known: tuple[Hashable, ...]
    n_flags: int
    rates: Matrix

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(0 <= self.n_flags <= len(self.known) == len(self.rates) - 1, "levels and their rates do not match")
        return self

    def codes(self, values: pd.Series) -> Ints:
        """Each row's place among the known levels; -1 for a gap or a new level."""
        categorical: Any = values.array
        places = [self._places.get(level, -1) for level in categorical.categories.tolist()]
        return np.asarray(np.array([*places, -1])[categorical.codes])

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {level: place for place, level in enumerate(self.known)}


def ngram_counts(texts: Sequence[str]) -> Any:
    """How often each hashed run of 3 or 4 characters occurs in each text: sparse, (n_texts, N_HASHES)."""
    hasher = HashingVectorizer(
        analyzer="char_wb", ngram_range=(3, 4), n_features=N_HASHES, alternate_sign=False, norm=None
    )
    return hasher.transform(texts)


def tf_idf(counts: Any, idf: Floats) -> Any:
    """Sparse n-gram counts, damped by the logarithm, weighted by `idf` and scaled to rows of length 1."""
    weighted = counts.astype(float)
    weighted.data = (np.log(weighted.data) + 1) * idf[weighted.indices]
    return normalize(weighted, copy=False)


class Topics(Part):
    """One text column as the main `directions`, (N_HASHES, n_topics), of its n-grams weighted by `idf`."""

    column: Hashable
    idf: Vector
    directions: Matrix

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.idf) == len(self.directions) == N_HASHES, "a text column has the wrong number of n-grams")
        return self

    def transform(self, values: pd.Series, count: NgramCounter = ngram_counts) -> Floats:
        """(n_rows, n_topics)."""
        codes, texts = pd.factorize(values.fillna(""))
        return np.asarray((tf_idf(count(texts.tolist()), self.idf) @ self.directions)[codes])


def numeric_values(frame: pd.DataFrame, numbers: Sequence[Hashable], dates: Sequence[Hashable]) -> Floats:
    """The number columns, then for each date its days since 1970 and its `DATE_PARTS`. Gaps are NaN."""
    chosen = frame if frame.columns.tolist() == list(numbers) else frame[list(numbers)]
    parts = [chosen.to_numpy(dtype=float, na_value=np.nan)]
    for name in dates:
        moments = frame[name]
        epoch = pd.Timestamp(0, tz=moments.dt.tz).as_unit("us")  # nanoseconds span only 1677 to 2262
        days = (moments - epoch) / np.timedelta64(1, "D")
        parts.append(np.column_stack([days, *(getattr(moments.dt, part) for part in DATE_PARTS)]))
    return np.hstack(parts)


class FrozenPreparer(Part):
    """Imputes, encodes and perhaps standardises.

    The matrix holds the *amounts* (numeric values, rates of levels, topics), then a flag for a gap in each
    `gappy` value, then the flags of levels.

    Args:
        style: "scaled" standardises the amounts by `centre` and `scale`. "named" is "plain" in a DataFrame.
        medians: What fills a gap in each of the `numeric_values`.
    """

    style: Literal["scaled", "plain", "named"]
    numbers: tuple[Hashable, ...]
    dates: tuple[Hashable, ...]
    levels: tuple[Levels, ...]
    texts: tuple[Topics, ...]
    medians: Vector
    gappy: Indexes
    centre: Vector
    scale: Vector

    @model_validator(mode="after")
    def _check(self) -> Self:
        n_values = len(self.numbers) + len(self.dates) * (1 + len(DATE_PARTS))
        n_rates = sum(levels.rates.shape[1] for levels in self.levels)
        n_topics = sum(text.directions.shape[1] for text in self.texts)
        require(len(self.medians) == n_values, "columns and their medians do not match")
        require(len(self.centre) == len(self.scale) == n_values + n_rates + n_topics, "the scales do not match")
        require((self.scale > 0).all(), "a scale is not positive")
        require_indexes(self.gappy, n_values)
        return self

    @property
    def width(self) -> int:
        """The columns of the matrix."""
        return len(self.centre) + len(self.gappy) + sum(levels.n_flags for levels in self.levels)

    @cached_property
    def key(self) -> str:
        """Equal for two preparers that make the same plain matrix."""
        return digest(self.model_dump(exclude={"style"}, context=Writer()))

    @property
    def roles(self) -> dict[Hashable, str]:
        """The role that each column which it reads must have."""
        return {
            **dict.fromkeys(self.numbers, "number"),
            **dict.fromkeys(self.dates, "date"),
            **{levels.column: "category" for levels in self.levels},
            **{text.column: "text" for text in self.texts},
        }

    def transform(self, frame: pd.DataFrame, count: NgramCounter = ngram_counts) -> Any:
        """The (n_rows, width) matrix for these rows."""
        values = numeric_values(frame, self.numbers, self.dates)
        gaps = np.isnan(values)
        codes = [levels.codes(frame[levels.column]) for levels in self.levels]
        rates = [levels.rates[own] for levels, own in zip(self.levels, codes, strict=True)]
        topics = [text.transform(frame[text.column], count) for text in self.texts]
        amounts = np.hstack([np.where(gaps, self.medians, values), *rates, *topics])
        return self.styled(self.plain_matrix(amounts, gaps, codes))

    def plain_matrix(self, amounts: Floats, gaps: Any, codes: Sequence[Ints]) -> Floats:
        """The amounts, with the flags of gaps and levels beside them. Training shares this stage."""
        flags = [one_hot(own, levels.n_flags) for levels, own in zip(self.levels, codes, strict=True)]
        return np.ascontiguousarray(np.hstack([amounts, gaps[:, self.gappy], *flags]))

    def styled(self, matrix: Floats) -> Any:
        """A plain matrix, which is overwritten, in this preparer's style."""
        if self.style == "scaled":
            amounts = matrix[:, : len(self.centre)]
            amounts -= self.centre
            amounts /= self.scale
            amounts.clip(-FURTHEST, FURTHEST, out=amounts)
        if self.style != "named":
            return matrix
        derived = [f"derived__{place}" for place in range(len(self.numbers), matrix.shape[1])]
        return pd.DataFrame(matrix, columns=[*map(str, self.numbers), *derived], copy=False)
