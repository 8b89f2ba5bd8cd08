"""Recognising the rows that a model was trained on, from short salted hashes of their features."""

from hashlib import blake2b
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import bdtrc

from stackviz.arrays import Bools, Floats, Ints
from stackviz.model.parts import Indexes, Part

SPARE_BITS = 20  # a new row is taken for a trained one about once in 2**20
SURPRISE = 0.001  # more matches than chance gives this rarely are not put down to chance


class SeenRows(Part):
    """The training rows' hashes.

    Args:
        hashes: Sorted, each of `n_bits`.
        total: The sum of all rows' hashes, by which the whole table is known however coarse it is.
        chance: At most, the share of new rows that equal a training row anyway, where the columns are coarse.
    """

    salt: int = Field(ge=0, lt=2**48)
    n_bits: int = Field(ge=1, le=62)
    hashes: Indexes
    total: int
    chance: float = Field(ge=0, le=1)

    @classmethod
    def of(cls, features: pd.DataFrame, units: Ints, salt: int) -> Self:
        """Hash the training rows. Equal rows in different `units` are taken to be equal by chance."""
        n_bits = len(features).bit_length() + SPARE_BITS
        by_row = row_hashes(features, salt, n_bits)
        hashes, kinds = np.unique(by_row, return_inverse=True)
        # Good and Turing: a new row has a twin about as often as a training row has one in another unit.
        n_units = pd.Series(units).groupby(kinds).nunique().to_numpy()
        share = np.mean(n_units[kinds] > 1)
        standard_error = np.sqrt(2 * share * (1 - share) / len(features))  # twins come in pairs
        chance = min(1.0, share + 3 * standard_error)
        return cls(salt=salt, n_bits=n_bits, hashes=hashes, total=int(by_row.sum()), chance=chance)

    def matches(self, features: pd.DataFrame) -> tuple[Bools, bool]:
        """Which rows equal a training row in every feature, and whether new rows could well match so often."""
        by_row = row_hashes(features, self.salt, self.n_bits)
        matches = np.isin(by_row, self.hashes)
        is_whole_table = by_row.sum() == self.total
        return matches, bool(not is_whole_table and bdtrc(matches.sum() - 1, len(matches), self.chance) >= SURPRISE)


def row_hashes(features: pd.DataFrame, salt: int, n_bits: int) -> Ints:
    """A hash for each row. It belongs to the model format, so it rests on no library's choice of hash."""
    hashes = np.full(len(features), salt, dtype=np.uint64)
    for _, values in features.items():
        hashes = _mixed(hashes ^ _as_words(values))
    return (hashes >> np.uint64(64 - n_bits)).astype(np.int64)


def _as_words(values: pd.Series) -> Any:
    """Each cell as 64 bits, whatever the column's storage."""
    if values.dtype.kind == "M":
        seconds = (values - pd.Timestamp(0, tz=values.dt.tz).as_unit("us")) / np.timedelta64(1, "s")
        return _bits(seconds.round().to_numpy(dtype=float, na_value=np.nan))
    if values.dtype.kind in "fiub":
        # Only the digits of a float32 count, since they survive every file format and a cast to save memory.
        return _bits(values.to_numpy(dtype=np.float32, na_value=np.nan).astype(float))
    codes, texts = pd.factorize(values)
    words = [int.from_bytes(blake2b(str(text).encode(errors="replace"), digest_size=8).digest()) for text in texts]
    return np.array([*words, 0], dtype=np.uint64)[codes]


def _bits(numbers: Floats) -> Any:
    """One pattern for each number: -0 becomes 0, and every NaN infinity."""
    return np.where(np.isnan(numbers), np.inf, numbers + 0.0).view(np.uint64)


def _mixed(words: Any) -> Any:
    """One round of SplitMix64 (Steele, Lea and Flood 2014)."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
