"""Names for the arrays that pass between layers, and the few things that every layer does with them."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def one_hot(codes: Ints, width: int) -> Floats:
    """(rows,) class codes as (rows, width) zeros and ones."""
    return np.asarray(np.equal.outer(codes, np.arange(width)), dtype=float)


def normalised(scores: Floats) -> Floats:
    """(rows, classes) non-negative scores as probabilities. A row of zeros becomes uniform."""
    totals = scores @ np.ones(scores.shape[1])  # far quicker than a sum along a short axis
    shares = np.full(scores.shape, 1 / scores.shape[1])
    np.divide(scores, totals[:, None], out=shares, where=totals[:, None] > 0)
    return shares


def thinned(rows: Ints, most: int) -> Ints:
    """At most `most` of the rows, in order, and the same ones every time."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def digest(*parts: object) -> str:
    """A name for some content: bytes, or values that are told apart by their `repr`."""
    found = hashlib.sha256()
    for part in parts:
        content = part if isinstance(part, bytes) else repr(part).encode()
        found.update(len(content).to_bytes(8) + content)
    return found.hexdigest()[:32]
