"""Shapley values of plain functions, against their definition and against known answers."""

from itertools import permutations

import numpy as np
import pytest

from stackviz.model import shapley


def values_of(function, row, background):
    """The values and the base, and how many rows the function was asked about in each call."""
    asked = []

    def predict(taken, against):
        asked.append(len(taken))
        return function(np.where(taken, row, background[against]))[:, None]

    values, base = shapley.shapley_values(predict, len(row), len(background))
    return values[:, 0], base[0], asked


def by_definition(function, row, background):
    orders = list(permutations(range(len(row))))
    values = np.zeros(len(row))
    for order in orders:
        mixed = background.copy()
        for column in order:
            before = function(mixed).mean()
            mixed[:, column] = row[column]
            values[column] += function(mixed).mean() - before
    return values / len(orders)


def drawn(n_columns, seed=0):
    rows = np.random.default_rng(seed).normal(size=(shapley.background_size(n_columns) + 1, n_columns))
    return rows[0], rows[1:]


def tangled(X):
    return np.tanh(X.sum(axis=1)) + X[:, 0] * X[:, -1] * (X[:, X.shape[1] // 2] > 0)


@pytest.mark.parametrize("n_columns", [1, 2, 5])
def test_few_columns_get_their_exact_values(n_columns):
    row, background = drawn(n_columns)
    values, base, _ = values_of(tangled, row, background)
    assert values == pytest.approx(by_definition(tangled, row, background), abs=1e-12)
    assert base == pytest.approx(tangled(background).mean())


def test_sampled_values_are_near_the_exact_ones():
    row, background = drawn(7)
    exact = by_definition(tangled, row, background)
    assert values_of(tangled, row, background)[0] == pytest.approx(exact, abs=0.1 * np.abs(exact).max())


@pytest.mark.parametrize("n_columns", [12, 200, 1500])
def test_sampling_is_exact_where_columns_interact_in_pairs(n_columns):
    row, background = drawn(n_columns)
    values, _, _ = values_of(lambda X: 3 * X[:, 2] + X[:, 4] * X[:, 9], row, background)
    expected = np.zeros(n_columns)
    expected[2] = 3 * (row[2] - background[:, 2].mean())
    expected[4] = np.mean((row[4] - background[:, 4]) * (row[9] + background[:, 9]) / 2)
    expected[9] = np.mean((row[9] - background[:, 9]) * (row[4] + background[:, 4]) / 2)
    assert values == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("n_columns", [2500, 30_000])
def test_the_columns_that_count_are_found_among_thousands(n_columns):
    row, background = drawn(n_columns)
    weights = np.zeros(n_columns)
    weights[[5, 1234, n_columns - 1]] = [2, -1, 0.5]
    values, _, _ = values_of(lambda X: X @ weights, row, background)
    assert values == pytest.approx(weights * (row - background[0]), abs=1e-9)


@pytest.mark.parametrize("n_columns", [3, 6, 7, 30, 64, 500, 1000, 1731, 1732, 5000, 30_000])
def test_values_add_up_within_the_limit_of_work(n_columns):
    row, background = drawn(n_columns, seed=n_columns)
    values, base, asked = values_of(tangled, row, background)
    assert base + values.sum() == pytest.approx(tangled(row[None])[0], abs=1e-9)
    assert sum(asked) <= shapley.MAX_MIXED
    assert max(asked) * n_columns <= shapley.MAX_CELLS
