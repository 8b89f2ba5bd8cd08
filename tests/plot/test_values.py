"""What is drawn equals what is worked out independently from the held-out predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import stackviz as sv
from stackviz.analysis.curves import CURVES, Curve
from stackviz.analysis.search import search
from stackviz.plot import axes, regression, style


def houses(n_rows=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=["noise", "hum", "size", "age"])
    frame["town"] = rng.choice(["north", "south"], n_rows)
    return frame.assign(price=1e5 + 2e4 * frame["size"] + 1e4 * frame.age**2 + 3e3 * rng.normal(size=n_rows))


@pytest.fixture(scope="module")
def study():
    return sv.Study(sv.load(houses(), "price"), folds=3, test_size=0, n_jobs=1)


@pytest.fixture(scope="module")
def prices(study):
    return study.run(sv.Stack(["linear", "knn"]))


@pytest.fixture(scope="module")
def classes():
    frame = houses().assign(price=lambda table: np.where(table.price > 1.2e5, "dear", "cheap"))
    return sv.Study(sv.load(frame, "price"), folds=3, test_size=0, n_jobs=1).run(sv.Stack(["lda", "knn"]))


def rmse(errors):
    return float(np.sqrt(np.mean(errors**2)))


def test_the_fold_chart_gives_the_rival_a_row_and_draws_intervals(prices):
    held_out = prices.out_of_fold()
    picked = np.array(prices.verdict.picks)[held_out.fold]
    held_out["rival"] = np.where(picked == "linear", held_out.linear, held_out.knn)
    figure = sv.plot.fold_scores(prices)
    assert figure.layout.yaxis.ticktext[2:] == ("Best learner of each fold", "<b>Stack</b>")
    expected = [rmse(held_out.price - held_out[name]) for name in ("linear", "knn", "rival", "stack")]
    assert figure.data[-2].x == pytest.approx(expected)
    assert figure.data[-3].x[:2] == pytest.approx(prices.interval()[1:])
    assert f"guessing the mean scores {held_out.price.std(ddof=0):,.0f}" in figure.reading


def test_the_fold_chart_explains_a_learner_that_tops_the_stack():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(90, 8))).add_prefix("x").assign(y=np.arange(90) % 2)
    views = [sv.Learner("knn", f"view {number}", [f"x{number}"]) for number in range(8)]
    figure = sv.plot.fold_scores(sv.Study(sv.load(noise, "y"), folds=3, n_jobs=1).run(sv.Stack(views)))
    assert figure.table.score.iloc[:8].max() > figure.table.score.iloc[8:].max()
    assert "is hindsight" in figure.reading


def test_actual_is_up_and_a_residual_is_actual_minus_predicted(prices):
    held_out = prices.out_of_fold()
    dots = sv.plot.predicted_actual(prices, "knn").data[0]
    np.testing.assert_allclose([dots.x, dots.y], [held_out.knn, held_out.price])
    np.testing.assert_allclose(sv.plot.residuals(prices).data[0].y, held_out.price - held_out["stack"])


def test_many_rows_are_all_counted_in_their_own_cells(prices, monkeypatch):
    monkeypatch.setattr(regression, "MAX_DOTS", 100)
    figure = sv.plot.predicted_actual(prices)
    heat = figure.data[0]
    assert heat.customdata.sum() == 400
    assert heat.customdata.sum(axis=1).tolist() == np.histogram(prices.data.y, heat.y)[0].tolist()
    assert "dot is a row" not in figure.reading


@pytest.mark.parametrize("counted", [False, True])
def test_a_skewed_target_gets_log_axes(counted):
    frame = houses().assign(price=lambda table: np.exp(2 * table["size"]))
    result = sv.Study(sv.load(frame, "price"), folds=2, n_jobs=1).run(sv.Stack(["tree"], "mean"))
    figure = sv.plot.predicted_actual(result, counted=counted)
    assert figure.layout.xaxis.type == figure.layout.yaxis.type == "log"
    assert not counted or figure.data[0].customdata.sum() == 300


def test_the_ambiguity_is_the_gap_between_the_learners_and_their_average(prices):
    held_out = prices.out_of_fold()
    own = np.mean([rmse(held_out.price - held_out[name]) ** 2 for name in prices.learners])
    average = rmse(held_out.price - held_out[prices.learners].mean(axis=1)) ** 2
    figure = sv.plot.ambiguity(prices)
    assert figure.data[0].x[:3] == pytest.approx([own, own - average, average])
    assert f"cancels {1 - average / own:.0%}" in figure.reading


def test_the_pair_that_gains_most_is_named(study):
    views = [sv.Learner("knn", name, [name]) for name in ("size", "noise")]
    result = study.run(sv.Stack([*views, sv.Learner("tree", "twin", ["size"])]))
    held_out = result.out_of_fold()
    alone = min(rmse(held_out.price - held_out[name]) for name in ("size", "twin"))
    figure = sv.plot.pair_gains(result)
    assert max(figure.data[0].y) == pytest.approx(alone - rmse(held_out.price - (held_out["size"] + held_out.twin) / 2))
    assert "gains most is size and twin." in figure.reading
    assert [trace.name for trace in figure.data[2:]] == ["size", "noise", "twin"]


def test_a_row_s_way_through_a_regression_is_drawn_beside_its_actual_value(prices):
    figure = sv.plot.trace(prices, 5)
    assert figure.data[0].x == pytest.approx([prices.predictions(name)[5] for name in prices.names])
    assert figure.layout.shapes[0].x0 == pytest.approx(houses().price[5])


def test_segments_show_each_level_s_score_and_finds(prices, classes):
    frame = houses()
    by_town = (frame.price - prices.predictions()).groupby(frame.town).apply(rmse)
    figure = sv.plot.segments(prices, "town")
    assert figure.data[1].x == pytest.approx(by_town[figure.table.index].tolist())

    positive = classes.classes[classes.positive]
    is_flagged = (classes.probabilities()[positive] >= 0.3)[classes.data.frame.price == positive]
    figure = sv.plot.segment_finds(classes, "town", 0.3)
    counts = pd.crosstab(frame.town, is_flagged).loc[figure.table.index]
    assert [list(bar.x) for bar in figure.data[:2]] == [counts[True].tolist(), counts[False].tolist()]


def test_a_column_of_words_shows_the_target_s_means(study):
    figure = sv.plot.column(study.data, "town")
    assert figure.data[1].x == pytest.approx(houses().groupby("town").price.mean()[figure.table.index].tolist())


def test_whole_numbers_get_a_bar_each():
    data = sv.load(houses(300).assign(price=np.arange(300) % 25), "price", task="regression")
    bars = sv.plot.target(data).data[0]
    assert (list(bars.x), set(bars.y)) == (list(range(25)), {12})


def test_the_useful_columns_are_those_that_make_the_target(study):
    assert study.useful_columns()[:2] == ["size", "age"]
    assert sorted(study.useful_columns()[2:]) == ["hum", "noise"]


def test_a_fitted_line_and_plane_are_those_of_least_squares(study):
    frame = houses()
    stack = sv.Stack(["linear", "tree"])
    line = study.fitted_curves("size", stack).curves.linear
    expected = LinearRegression().fit(frame[["size"]], frame.price).predict(line.index.to_frame())
    np.testing.assert_allclose(line, expected, atol=0.02 * frame.price.std() * 3)

    found = study.regions("size", "noise", stack)
    assert np.ptp(found.decided["linear"][0]) > 10 * np.ptp(found.decided["linear"][:, 0])  # it rises across, not up
    with pytest.raises(sv.SettingError, match="number column"):
        study.fitted_curves("town", stack)


def test_importance_of_a_regression_has_intervals_that_tell_signal_from_noise(study):
    table = study.importance(sv.Stack(["linear", "tree"]))
    assert list(table.index[:2]) == ["size", "age"]
    assert (table.low.iloc[:2] > 0).all()
    assert table.low["noise"] < 0 < table.high["noise"]


def test_the_front_of_imported_predictions_holds_the_best_subset_of_each_size():
    rng = np.random.default_rng(0)
    y = rng.normal(size=200)
    result = sv.from_predictions({name: y + rng.normal(size=200) for name in "abc"}, y)
    figure = sv.plot.search(search(result, sv.Progress()))
    assert figure.data[1].x == (1, 2, 3)
    assert figure.data[1].y == pytest.approx(figure.table.groupby("size").score.min().tolist())


def test_a_new_kind_of_curve_is_drawn_whole(classes, monkeypatch):
    lift = Curve("Lift", "Share", "Lift", "Higher is better.", lambda rows: (np.array([0.1, 1]), np.array([3.0, 1])))
    monkeypatch.setitem(CURVES, "lift", lift)
    figure = sv.plot.curve(classes, "lift")
    assert list(figure.data[-1].y) == [3, 1]
    assert (figure.layout.yaxis.range, figure.layout.shapes) == (None, ())


def test_long_titles_are_broken_into_lines_and_not_cut():
    titles = ["Support vector machine (linear)", "Linear discriminant", "averyveryverylongnamewithnospaces"]
    shown = style.all_wrapped(titles, axes.ROW_LABEL)
    assert shown[:2] == ["Support vector machine<br>(linear)", "Linear discriminant"]
    assert shown[2].replace("<br>", "") == titles[2]
