"""Names for the arrays that pass between layers, and the few things that every layer does with them."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def one_hot(codes: Ints, width: int) -> Floats:
    """(n_rows,) codes as (n_rows, width) zeros and ones. A code outside that range gives a row of zeros.

    >>> one_hot(np.array([1, -1]), width=2).tolist()
    [[0.0, 1.0], [0.0, 0.0]]
    """
    return np.asarray(np.equal.outer(codes, np.arange(width)), dtype=float)


def normalised(scores: Floats) -> Floats:
    """(n_rows, n_classes) non-negative scores as probabilities. A row of zeros becomes uniform.

    >>> normalised(np.array([[1.0, 3.0], [0.0, 0.0]])).tolist()
    [[0.25, 0.75], [0.5, 0.5]]
    """
    totals = scores @ np.ones(scores.shape[1])  # far quicker than a sum along a short axis
    shares = np.full(scores.shape, 1 / scores.shape[1])
    np.divide(scores, totals[:, None], out=shares, where=totals[:, None] > 0)
    return shares


def thinned(rows: Ints, max_rows: int) -> Ints:
    """A random sample of at most `max_rows` of the rows, in their order, and the same one every time."""
    if len(rows) <= max_rows:
        return rows
    kept = np.random.default_rng(0).choice(len(rows), max_rows, replace=False)
    return rows[np.sort(kept)]


def digest(*parts: object) -> str:
    """A hash of 32 hexadecimal digits, of bytes or of values that are told apart by their `repr`.

    >>> digest(b"ab", b"c") == digest(b"a", b"bc")
    False
    """
    hasher = hashlib.sha256()
    for part in parts:
        content = part if isinstance(part, bytes) else repr(part).encode()
        hasher.update(len(content).to_bytes(8) + content)
    return hasher.hexdigest()[:32]
