"""What every part of a model is: plain values and arrays, checked when it is built and never changed.

In a file, JSON holds the name of each array. The archive that has the arrays is passed as pydantic's `context`.
"""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

from stackviz.arrays import Floats, Ints

MAX_OUTPUTS = 2**16  # a count with no array behind it must not ask for all memory


class Part(BaseModel):
    """A frozen piece of a model. In a file it is known by its `kind`, never by its class."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class Step(Part):
    """A function from one matrix to another, row by row."""

    def apply(self, X: Any) -> Floats:
        """The step's (n_rows, n_outputs) answer for (n_rows, n_inputs). `X` is left as it is."""
        raise NotImplementedError

    def width(self, n_inputs: int | None) -> int | None:
        """How many columns it makes of `n_inputs`; a `ValueError` if it cannot take that many. None is unknown."""
        return n_inputs

    @property
    def keeps_rows(self) -> bool:
        """Whether rows that it was trained on can be read back from it."""
        return False


def apply(steps: Sequence[Step], X: Any) -> Floats:
    """Pass (n_rows, n_inputs) through each step in turn."""
    for step in steps:
        X = step.apply(X)
    return np.asarray(X)


def require(condition: Any, problem: str) -> None:
    """Refuse a part that is not sound."""
    if not condition:
        raise ValueError(problem)


def require_width(found: int | None, expected: int) -> None:
    """Refuse a part whose input has another number of columns than it was trained on."""
    require(found in (None, expected), f"a part takes {expected} columns and is given {found}")


def require_indexes(indexes: Ints, size: int) -> None:
    """Refuse indexes that point outside an array of this size."""
    require(((indexes >= 0) & (indexes < size)).all(), "an index is out of bounds")


def _checked_array(value: Any, info: ValidationInfo, *, kinds: str, n_dimensions: tuple[int, ...]) -> Any:
    if isinstance(value, str) and info.context is not None:
        value = info.context.array(value)
    array = np.asarray(value)
    require(array.dtype.kind in kinds, "an array holds the wrong type")
    require(array.ndim in n_dimensions, "an array has the wrong number of dimensions")
    if "f" not in kinds:
        return array.astype(np.int64, copy=False)
    require(np.isfinite(array).all(), "an array holds values that are not numbers")
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def _checked_bytes(value: Any, info: ValidationInfo) -> bytes:
    if isinstance(value, str) and info.context is not None:
        value = info.context.content(value)
    require(isinstance(value, bytes | bytearray), "bytes are missing")
    return bytes(value)


def _stored(value: Any, info: SerializationInfo) -> Any:
    return value if info.context is None else info.context.add(value)


def _array_of(kinds: str, *n_dimensions: int) -> PlainValidator:
    return PlainValidator(partial(_checked_array, kinds=kinds, n_dimensions=n_dimensions))


_STORED = PlainSerializer(_stored)

Vector = Annotated[Floats, _array_of("fiub", 1), _STORED]
Matrix = Annotated[Floats, _array_of("fiub", 2), _STORED]
VectorOrMatrix = Annotated[Floats, _array_of("fiub", 1, 2), _STORED]
Indexes = Annotated[Ints, _array_of("iu", 1), _STORED]
Content = Annotated[bytes, PlainValidator(_checked_bytes), _STORED]
