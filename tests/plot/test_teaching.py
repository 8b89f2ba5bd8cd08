"""The numbers and sentences of each step of How it works, against scikit-learn and a pocket calculator."""

import json
import math
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import stackviz as sv
from stackviz.plot import teaching
from stackviz.ui.screens.how_it_works import words

N_ROWS = 160
LINK = '<a href="/x">b</a>'
COLUMNS = ["a", "b", "c"]
ESTIMATORS = {
    "number": {"Straight": LinearRegression(), "Near": KNeighborsRegressor(1)},
    "class": {"Bayes": GaussianNB(), "Near": KNeighborsClassifier(1)},
}


def table(n_classes=0):
    rng = np.random.default_rng(n_classes)
    frame = pd.DataFrame(rng.normal(size=(N_ROWS, 3)), columns=COLUMNS)
    signal = frame.a + frame.b**2 + rng.normal(size=N_ROWS) / 2
    if not n_classes:
        return frame.assign(y=200_000 + 50_000 * signal)
    return frame.assign(y=pd.qcut(signal, n_classes, [f"k{code}" for code in range(n_classes)]).astype(str))


def run(frame, options=None, folds=3, blend=False, **stack):
    data = sv.load(frame, "y", **{"group": False, "time": False} | (options or {}))
    learners = [sv.Learner(one, name, raw=True) for name, one in estimators(frame).items()]
    return sv.Study(data, folds=folds, blend=blend, n_jobs=1).run(sv.Stack(learners, **stack))


def estimators(frame):
    return ESTIMATORS["number" if frame.y.dtype.kind == "f" else "class"]


def predicted(frame, train, rows):
    """Each estimator's columns for some rows, side by side."""
    models = [clone(one).fit(frame.loc[train, COLUMNS], frame.y[train]) for one in estimators(frame).values()]
    X = frame.loc[rows, COLUMNS]
    return np.column_stack([getattr(model, "predict_proba", model.predict)(X) for model in models])


def written(figure):
    return [re.sub("</?b>", "", one).replace("−", "-") for one in figure.data[-1].text]


def said(slide):
    return " ".join([slide.headline, *slide.lines])


def test_the_cut_draws_each_row_in_its_fold_and_counts_its_groups():
    frame = table(3).assign(machine=[f"m{row // 8}" for row in range(N_ROWS)])
    result = run(frame, {"group": "machine"})
    figure = teaching.cut(result)
    by_fold = frame.groupby(result.plan.fold_ids).machine
    assert figure.table.Rows.tolist() == by_fold.size()[[0, 1, 2, -1]].tolist()
    assert figure.table.Groups.tolist() == by_fold.nunique()[[0, 1, 2, -1]].tolist()
    assert sum(trace.x.count(None) for trace in figure.data if trace.fill) == N_ROWS + 4  # and four headings
    assert "same machine stay together" in said(words.folds(result))


def test_groups_are_not_said_to_stay_together_under_given_folds_that_part_them():
    data = sv.load(Path(__file__).parents[2] / "sample_data/generated_machines.csv")
    assert data.schema.group == "machine"
    result = sv.Study(data, folds=KFold(3, shuffle=True, random_state=0), n_jobs=1).run(sv.Stack(["lda", "tree"]))
    assert "together" not in said(words.folds(result))


def test_in_time_order_blocks_have_their_dates_and_only_the_past_trains():
    frame = table().assign(day=pd.date_range("2020-01-01", periods=N_ROWS))
    result = run(frame, {"time": "day"})
    ids = result.plan.fold_ids
    starts = frame.day.groupby(ids).min()[[-2, 0, 1, 2, -1]]
    assert teaching.cut(result).table.From.tolist() == starts.dt.strftime("%Y-%m-%d").tolist()
    n_earlier = (frame.day < starts[1]).sum()
    assert f"trains on {n_earlier} rows (blue), then predicts {(ids == 1).sum()}" in said(words.out_of_fold(result, 3))
    assert written(teaching.filling(result, 3)).count("Fold 3<br>not used now") == 1
    assert teaching.nesting(result, 1).table.Train["Learners, on all these rows"] == n_earlier


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_table_fills_fold_by_fold_with_predictions_from_the_other_folds(n_classes):
    frame = table(n_classes)
    result = run(frame)
    ids = result.plan.fold_ids
    figure = teaching.filling(result, 2)
    shown = figure.table.iloc[:, :-1]
    for fold in (0, 1):
        rows = shown.index[ids[shown.index] == fold]
        expected = predicted(frame, (ids >= 0) & (ids != fold), rows)
        np.testing.assert_allclose(shown.loc[rows], expected, rtol=1e-4, atol=1e-5)
    assert shown[ids[shown.index] == 2].isna().all(axis=None)
    if n_classes == 2:
        wrong = " ✗" if expected[0, :2].argmax() != int(frame.y[rows[0]][1]) else ""
        assert f"{expected[0, result.positive]:.0%}{wrong}" in written(figure)
    assert f"Fold 2<br>predict {(ids == 1).sum()} rows" in written(figure)
    assert f"Fold 3<br>train on {(ids == 2).sum()} rows" in written(figure)
    assert figure.layout.title.subtitle.text.startswith(f"{np.isin(ids, [0, 1]).sum()} of its {(ids >= 0).sum()} rows")
    if n_classes:
        labels = teaching.filling(result, 2, "labels").table.loc[rows].iloc[:, :n_classes]
        np.testing.assert_array_equal(labels, np.eye(n_classes)[expected[:, :n_classes].argmax(axis=1)])


def test_the_reason_for_out_of_fold_names_the_learner_that_remembers_its_rows():
    frame = table(2)
    result = run(frame)
    ids = result.plan.fold_ids
    n_right = 0
    for fold in range(3):
        labels = np.array(["k0", "k1"])[predicted(frame, (ids >= 0) & (ids != fold), ids == fold)[:, 2:].argmax(axis=1)]
        n_right += (labels == frame.y[ids == fold]).sum()
    held_out = n_right / (ids >= 0).sum()
    assert f"of Near is 100.0% on them, but {held_out:.1%} out-of-fold" in said(words.out_of_fold(result, 1))


def test_the_weights_are_those_learned_from_the_whole_table():
    frame = table()
    result = run(frame, meta="mlr")
    ids = result.plan.fold_ids
    columns = np.vstack([predicted(frame, (ids >= 0) & (ids != fold), ids == fold) for fold in range(3)])
    weights = nnls(columns, np.concatenate([frame.y[ids == fold] for fold in range(3)]))[0]
    figure = teaching.learned(result)
    np.testing.assert_allclose(figure.table.Weight, weights, rtol=1e-4)
    assert {f"{weight:.3f}" for weight in weights} <= set(written(figure))
    assert f"the most to {['Straight', 'Near'][weights.argmax()]}." in said(words.meta_learner(result))


def number(text):
    return Fraction(text.replace(",", ""))


def is_rounding_of(text, value):
    return abs(number(text) - Fraction(value)) <= Fraction(1, 2 * 10 ** len(text.partition(".")[2]))


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize(
    "stack",
    [{}, {"meta": "mlr"}, {"meta": "greedy", "final": "average"}, {"meta": "mean"}, {"features": "labels"}],
    ids=str,
)
def test_what_is_written_adds_up_by_hand_to_the_stack_s_prediction(n_classes, stack):
    result = run(table(n_classes), **stack)
    for row in range(0, N_ROWS, 20):
        texts = written(teaching.arithmetic(result, row))
        starts = [place for place, text in enumerate(texts) if text.startswith(("weight ×", "Class "))]
        assert len(starts) == max(n_classes, 1)
        parts = []
        for code, (start, end) in enumerate(zip(starts, [*starts[1:], len(texts)], strict=True)):
            lines = list(zip(texts[start + 1 : end : 2], texts[start + 2 : end : 2], strict=True))
            for calculation, term in lines[:2]:
                weight, log, value = re.fullmatch(r"(\S+) × (ln\()?([^ )]+)\)? =", calculation).groups()
                assert is_rounding_of(term, number(weight) * (math.log(number(value)) if log else number(value)))
            total = lines[3][1]
            assert sum(number(outcome) for _, outcome in lines[:3]) == number(total)
            if not n_classes:
                assert float(number(total)) == pytest.approx(result.predictions()[row], abs=result.data.y.std() / 1000)
                continue
            if log:
                assert lines[4][0] == f"exp({total}) ="
                assert is_rounding_of(lines[4][1], math.exp(number(total)))
            scaling, percent = lines[-1]
            share = number(lines[-2][1])
            if scaling:
                part, whole = map(number, scaling.removesuffix(" =").split(" ÷ "))
                assert part == share
                parts.append(part)
                share = part / whole
            assert is_rounding_of(percent[:-1], 100 * share)
            assert abs(int(percent[:-1]) - 100 * result.probabilities().iloc[row, code]) <= 0.5 + 1e-4
        assert not parts or sum(parts) == whole


def test_of_many_classes_the_true_and_the_predicted_are_written_and_the_rest_make_up_the_total():
    frame = table(8)
    result = run(frame)
    for row in range(0, N_ROWS, 40):
        texts = written(teaching.arithmetic(result, row))
        assert {f"Class {frame.y[row]}", f"Class {result.predictions()[row]}", "5 more"} <= set(texts)
        scalings = [text.removesuffix(" =").split(" ÷ ") for text in texts if "÷" in text]
        assert sum(number(part) for part, _ in scalings) + number(texts[-1]) == number(scalings[0][1])
        is_right = frame.y[row] == result.predictions()[row]
        assert ("which is right" if is_right else f"the truth is {frame.y[row]}") in said(words.one_row(result, row))


@pytest.mark.parametrize(("n_classes", "meta", "sentence"), [(2, "knn", "no arithmetic"), (0, "vote", "median")])
def test_a_meta_learner_with_no_sum_says_so(n_classes, meta, sentence):
    result = run(table(n_classes), meta=meta)
    assert sentence in said(words.one_row(result, 0))
    assert "Weight" not in teaching.learned(result).table
    with pytest.raises(sv.SettingError, match="not a weighted sum"):
        teaching.arithmetic(result, 0)


def test_a_fold_s_score_is_that_of_a_stack_built_without_it_as_drawn():
    frame = table()
    result = run(frame, meta="mlr")
    ids = result.plan.fold_ids
    sizes = np.bincount(ids[ids >= 0])
    columns = np.vstack([predicted(frame, ids == 2, ids == 0), predicted(frame, ids == 0, ids == 2)])
    weights = nnls(columns, np.concatenate([frame.y[ids == 0], frame.y[ids == 2]]))[0]
    errors = predicted(frame, np.isin(ids, [0, 2]), ids == 1) @ weights - frame.y[ids == 1]
    figure = teaching.nesting(result, 1)
    assert float(number(written(figure)[-4])) == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1)
    both = sizes[0] + sizes[2]
    assert figure.table[["Train", "Predict", "Score"]].to_numpy().tolist() == [
        [sizes[2], sizes[0], 0],
        [sizes[0], sizes[2], 0],
        [both, 0, 0],
        [both, 0, 0],
        [0, 0, sizes[1]],
    ]


def test_blending_fills_only_its_holdout():
    result = run(table(2), blend=True)
    shown = teaching.filling(result, 1).table
    assert (shown.iloc[:, 0].notna() == (result.plan.fold_ids[shown.index] == 0)).all()
    assert "only Fold 1 is kept" in said(words.folds(result))


def test_imported_predictions_are_shown_full_and_called_not_nested():
    frame = table()
    given = {"first": frame.y + 9000 * frame.c, "second": 200_000 + 50_000 * frame.a}
    result = sv.from_predictions(given, frame.y, np.arange(N_ROWS) % 4)
    shown = teaching.filling(result, 1).table
    np.testing.assert_allclose(shown.iloc[:, :2], pd.DataFrame(given).loc[shown.index], rtol=1e-6)
    assert teaching.nesting(result, 0).table.Train.tolist() == [120, 0]
    assert "not nested" in words.score(result).headline
    for figure in (teaching.cut(result), teaching.learned(result), teaching.arithmetic(result, 0)):
        assert not any("train on" in text for text in written(figure))


@pytest.mark.parametrize("folds", [2, 20, "loo"])
def test_any_folds_are_drawn_and_names_stay_text(folds):
    frame = table(3)[:60].replace({"k1": LINK}).rename(columns={"y": f"{LINK}y"})
    stack = sv.Stack([(LINK, "naive_bayes"), "lda"])
    result = sv.Study(sv.load(frame, f"{LINK}y"), folds=folds, n_jobs=1).run(stack)
    last = teaching.filling(result, len(result.plan.final.inner))
    assert last.table.notna().all(axis=None)
    others = [teaching.cut(result), teaching.learned(result), teaching.arithmetic(result, 0)]
    for figure in [last, *others, teaching.nesting(result, 1)]:
        sent = json.loads(figure.to_json())
        del sent["layout"]["meta"]  # Plotly does not draw it, and pages escape it
        assert "<a " not in json.dumps(sent)
