"""Made-up datasets. The same knobs always give the same table."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Lit segments of the digits 0 to 9: top, upper left, upper right, middle, lower left, lower right, bottom.
_SEGMENTS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"


def synthetic(rows: int, columns: int, classes: int, imbalance: float, noise: float, seed: int) -> pd.DataFrame:
    """Two Gaussian clusters a class. `imbalance` is the largest class over the smallest."""
    from sklearn.datasets import make_classification

    needed = int(np.ceil(np.log2(2 * classes)))  # each cluster takes a corner of a cube
    informative = min(columns, max(needed, min(columns // 2, 30)))
    weights = np.geomspace(imbalance, 1, classes)
    values, labels = make_classification(
        n_samples=rows,
        n_features=columns,
        n_informative=informative,
        n_redundant=min(columns // 10, columns - informative),
        n_classes=classes,
        n_clusters_per_class=2 if informative >= needed else 1,
        weights=(weights / weights.sum()).tolist(),
        flip_y=noise,
        random_state=seed,
    )
    return _table(values, labels)


def moons(rows: int, noise: float, seed: int) -> pd.DataFrame:
    """Two interleaved half circles."""
    from sklearn.datasets import make_moons

    return _table(*make_moons(rows, noise=noise, random_state=seed))


def led24(rows: int, noise: float, seed: int) -> pd.DataFrame:
    """A seven-segment display whose segments each fail with probability `noise`, and 17 random bits."""
    random = np.random.default_rng(seed)
    digits = random.integers(10, size=rows)
    lit = np.array([list(map(int, digit)) for digit in _SEGMENTS.split()])[digits]
    shown = lit ^ (random.random(lit.shape) < noise)
    return _table(np.hstack([shown, random.integers(2, size=(rows, 17))]), digits)


def waveform(rows: int, noise: float, seed: int) -> pd.DataFrame:
    """Each class is a random blend of two of three triangular waves, sampled at 21 points."""
    random = np.random.default_rng(seed)
    waves = np.maximum(6 - np.abs(np.arange(1, 22) - np.array([[11], [15], [7]])), 0)
    labels = random.integers(3, size=rows)
    first, second = np.array([[0, 1], [0, 2], [1, 2]])[labels].T
    share = random.random((rows, 1))
    blend = share * waves[first] + (1 - share) * waves[second]
    return _table(blend + random.normal(scale=noise, size=blend.shape), labels)


def friedman(rows: int, columns: int, noise: float, seed: int) -> pd.DataFrame:
    """10 sin(pi x1 x2) + 20 (x3 - 0.5)^2 + 10 x4 + 5 x5, plus Gaussian noise."""
    from sklearn.datasets import make_friedman1

    values, y = make_friedman1(rows, columns, noise=noise, random_state=seed)
    return _table(values, y, target="y")


def _table(values: NDArray[Any], labels: NDArray[Any], target: str = "class") -> pd.DataFrame:
    names = [f"x{number}" for number in range(1, values.shape[1] + 1)]
    return pd.DataFrame(values, columns=names).assign(**{target: labels})
