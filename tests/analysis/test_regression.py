"""A regression result's tables, each worked out again from its public predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import stackviz as sv
from stackviz.analysis.profile import distribution, target_counts
from tests.engine.tables import QUICK, blobs, numbers, study_of

STACK = sv.Stack(["linear", "knn", "tree"])


def prices(rows=400):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    y = 1e4 * (20 + 2 * X[:, 0] + X[:, 1] ** 2 + rng.normal(size=rows))
    return numbers(X, y).set_axis([f"row {number}" for number in range(rows)])


@pytest.fixture(scope="module")
def study():
    return study_of(prices())


@pytest.fixture(scope="module")
def result(study):
    return study.run(STACK)


@pytest.fixture(scope="module")
def held_out(result):
    return result.out_of_fold().query("fold >= 0")


def test_scores_and_baseline(result, held_out):
    peers = {"rmse": sk.root_mean_squared_error, "mae": sk.mean_absolute_error, "r2": sk.r2_score}
    test = result.out_of_fold().query("fold == -1")
    assert list(held_out) == [*result.names, "fold", "y"]
    for key, peer in peers.items():
        for name in result.names:
            assert result.scores.loc[name, f"cv_{key}"] == pytest.approx(peer(held_out.y, held_out[name]))
            assert result.scores.loc[name, f"test_{key}"] == pytest.approx(peer(test.y, test[name]))
    assert result.baseline() == pytest.approx(held_out.y.std(ddof=0))
    assert result.baseline("r2") == pytest.approx(0)


def test_residuals_their_bands_and_their_correlation(result, held_out):
    residuals = held_out[result.names].rsub(held_out.y, axis=0)
    pd.testing.assert_series_equal(result.residuals("knn").residual, residuals.knn, check_names=False)
    pd.testing.assert_frame_equal(result.error_correlation(), residuals[result.learners].corr())
    bands = result.residual_bands()
    lowest = held_out["stack"].nsmallest(20).index
    assert bands.rows.tolist() == [20] * 15
    assert bands.actual[0] == pytest.approx(held_out.y[lowest].mean())
    assert bands.p95[0] == pytest.approx(residuals["stack"][lowest].quantile(0.95))


def test_the_ambiguity_decomposition_adds_up(result, held_out):
    learners = held_out[result.learners]
    found = result.ambiguity()
    assert found.ambiguity == pytest.approx(learners.var(axis=1, ddof=0).mean())
    assert found.average_error == pytest.approx(sk.mean_squared_error(held_out.y, learners.mean(axis=1)))
    assert found.learners_error - found.ambiguity == pytest.approx(found.average_error)
    assert f"cancels {1 - found.average_error / found.learners_error:.0%} of" in str(found)


def test_the_rows_most_helped_and_hurt(result, held_out):
    rival = pd.Series([row[result.verdict.picks[int(row.fold)]] for _, row in held_out.iterrows()], held_out.index)
    gain = (held_out.y - rival).abs() - (held_out.y - held_out["stack"]).abs()
    changed = result.changed_rows()
    np.testing.assert_allclose(changed.gain, gain.sort_values(key=abs, ascending=False))
    assert changed.change[[gain.idxmax(), gain.idxmin()]].tolist() == ["helped", "hurt"]


def test_large_errors_count_as_mistakes(result, held_out):
    sizes = held_out[result.names].sub(held_out.y, axis=0).abs()
    far = sizes > np.quantile(sizes[result.learners], 0.9)
    pd.testing.assert_frame_equal(result.mistake_map().sort_index(), far[far.any(axis=1)].sort_index())
    assert result.agreement("knn", "tree").loc["far", "close"] == (far.knn & ~far.tree).sum()
    assert result.diversity("double_fault").loc["knn", "tree"] == pytest.approx((far.knn & far.tree).mean())


def test_planted_wrong_targets_are_the_suspects():
    frame = prices().query("abs(x1) < 2.5")  # beyond that, the square makes outliers of its own
    frame.loc[["row 3", "row 77"], "y"] += [3e5, -1.5e5]
    assert study_of(frame, test_size=0).run(STACK).suspect_rows().index.tolist() == ["row 3", "row 77"]


@pytest.mark.parametrize("final", ["refit", "average"])
@pytest.mark.parametrize("meta", ["pool", "mlr", "greedy", "mean"])
def test_a_rows_arithmetic_adds_up_with_the_bias_of_its_fold(study, meta, final):
    result = study.run(STACK.but(meta=meta, final=final))
    first, second = (result.trace(row) for row in study.fold_ids.index[study.fold_ids == 2][:2])
    assert second.terms.y.sum() + first.bias.y == pytest.approx(second.decision)
    assert (first.bias.y != 0) == (meta == "pool")
    if final == "refit":
        np.testing.assert_allclose(first.terms.y, first.weights * first.predictions.y[result.learners])


def test_comparing(study, result, held_out):
    other = study.run(STACK.but(meta=sv.Stack(["linear", "tree"])))
    found = sv.compare({"pool": result, "layers": other}, metric="mae")
    theirs = other.predictions()[held_out.index]
    expected = (held_out.y - held_out["stack"]).abs().mean() - (held_out.y - theirs).abs().mean()
    assert found.table.gain["layers"] == pytest.approx(expected)
    assert found.disagreements("layers").index[0] == (theirs - held_out["stack"]).abs().idxmax()
    assert list(found.settings().index) == ["meta learner"]


def test_the_profile_counts_by_ranges_of_the_target(study):
    assert target_counts(study.data).tolist() == np.histogram(study.data.y, 30)[0].tolist()
    table = distribution(study.data, "x0")
    assert table.sum().tolist() == [100] * 4
    assert (table.iloc[0].argmax(), table.iloc[-1].argmax()) == (0, 3)


def test_a_table_of_the_other_task_is_refused(result):
    classes = study_of(blobs()).run(QUICK)
    for call in (result.confusion, result.class_report, result.probabilities, result.curve):
        with pytest.raises(sv.SettingError, match="for classification only, and 'y' holds numbers"):
            call()
    with pytest.raises(sv.SettingError, match="for classification only"):
        result.threshold(sv.Threshold())
    with pytest.raises(sv.SettingError, match="for regression only"):
        classes.residuals()
    with pytest.raises(sv.SettingError, match="no metric compares"):
        sv.compare({"a": result, "b": classes})
