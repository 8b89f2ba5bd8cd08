"""Prediction intervals, against rows that no model has seen."""

import numpy as np
import pandas as pd
import pytest

import stackviz as sv

STACK = sv.Stack(["linear", sv.Learner("tree", max_depth=3)])


def houses(n_rows, seed):
    """Skewed prices, whose noise grows with the size and, apart from that, with the age."""
    rng = np.random.default_rng(seed)
    size, age = rng.uniform(30, 200, n_rows), rng.uniform(0, 100, n_rows)
    return pd.DataFrame({"size": size, "age": age, "price": 2000 * size * rng.lognormal(0, 0.05 + age / 250)})


def study_of(rows, folds=3):
    return sv.Study(sv.load(rows, "price"), folds, n_jobs=1)


@pytest.fixture(scope="module")
def models():
    return [study_of(houses(400, seed)).fit(STACK) for seed in range(6)]


@pytest.fixture(scope="module")
def new():
    return houses(4000, 99)


def inside(model, rows, level):
    low, high = model.predict_interval(rows, level).T
    return ((low <= rows.price) & (rows.price <= high)).to_numpy()


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_they_cover_as_promised(level, models, new):
    assert np.mean([inside(model, new, level) for model in models]) == pytest.approx(level, abs=0.03)


@pytest.mark.parametrize("column", ["size", "age"])
def test_they_are_wider_where_errors_are_larger(column, models, new):
    high = (new[column] > new[column].median()).to_numpy()
    widths = np.mean([np.diff(model.predict_interval(new))[:, 0] for model in models], axis=0)
    assert widths[high].mean() > 1.3 * widths[~high].mean()
    assert np.mean([inside(model, new, 0.9)[high] for model in models]) > 0.85


def test_score_rows_adds_them_and_a_file_keeps_them(models, new, tmp_path):
    sv.save_model(models[0], tmp_path / "model")
    table, _, scores = sv.load_model(tmp_path / "model").score_rows(new, ranked=True)
    assert list(table)[3:] == ["prediction", "prediction_low", "prediction_high"]
    assert table.prediction.is_monotonic_decreasing
    assert table.prediction.between(table.prediction_low, table.prediction_high).all()
    np.testing.assert_allclose(table.sort_index().iloc[:, -2:], models[0].predict_interval(new))
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean((table.price - table.prediction) ** 2)))


def test_they_follow_the_targets_unit(models, new):
    in_millions = study_of(houses(400, 0).assign(price=lambda rows: rows.price / 1e6)).fit(STACK)
    np.testing.assert_allclose(in_millions.predict_interval(new) * 1e6, models[0].predict_interval(new), rtol=1e-4)


@pytest.mark.parametrize("level", [0, 1, 90, "0.9", 0.999])
def test_a_level_that_cannot_be_kept_is_refused(level, models, new):
    with pytest.raises(sv.SettingError, match="level"):
        models[0].predict_interval(new, level)


def test_the_coverage_table_shows_a_test_set_that_differs():
    rows = houses(900, 0)
    folds = np.arange(900) % 4 - 1
    table = study_of(rows, folds).run(STACK).coverage()
    np.testing.assert_allclose(table.cv_coverage, table.index, atol=0.03)
    np.testing.assert_allclose(table.test_coverage, table.index, atol=0.08)
    assert table.cv_width.is_monotonic_increasing

    # Were the test rows' residuals used to choose their own intervals, these would widen to hold them.
    shifted = rows.assign(price=rows.price * np.where(folds < 0, 10, 1))
    moved = study_of(shifted, folds).run(STACK).coverage()
    np.testing.assert_allclose(moved[["cv_coverage", "test_width"]], table[["cv_coverage", "test_width"]])
    assert (moved.test_coverage < 0.05).all()
