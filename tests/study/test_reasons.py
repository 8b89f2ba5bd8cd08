"""The reasons of trained models: their sums, their known answers, their background and their sentences."""

import zipfile
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import stackviz as sv
from stackviz.errors import CancelledError, SettingError
from stackviz.model import WeightedSum
from stackviz.study import held_out
from stackviz.study.blend import blend_model
from stackviz.study.explanation import Explanation, output_name, value_text
from stackviz.study.reasons import with_values
from stackviz.study.stored import StoredStudy
from stackviz.task import Regression

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "released" / "0.1.0"
QUICK = sv.Stack(["logistic", "tree"])


def study_of(source, target=None, design=None, **options):
    data = sv.load(source, target, group=False, time=False, **options)
    return sv.Study(data, **{"folds": 3, "n_jobs": 1} | (design or {}))


@pytest.fixture(scope="module")
def churn():
    return study_of(ROOT / "sample_data" / "generated_churn.csv", "churn")


@pytest.fixture(scope="module")
def model(churn):
    return churn.fit(QUICK)


@pytest.fixture(scope="module")
def new():
    return pd.read_csv(ROOT / "sample_data" / "generated_churn_new.csv").head(6)


def test_reasons_are_the_shapley_values_of_the_users_own_columns(churn, new):
    columns = ["joined", "contract", "support_calls", "last_remark"]
    model = study_of(churn.data.frame[[*columns, "churn"]], "churn").fit(QUICK)
    row = new[new.last_remark.notna()].head(1).astype({"joined": "datetime64[us]"})
    expected = pd.Series(0.0, columns)
    for order in permutations(columns):
        mixed = model.background_.rows(model.schema_)
        base = before = model.predict_proba(mixed)[:, 1].mean()
        for name in order:
            mixed[name] = row[name].iloc[0]
            after = model.predict_proba(mixed)[:, 1].mean()
            expected[name] += (after - before) / 24
            before = after
    assert model.reasons(row).iloc[0].to_dict() == pytest.approx({**expected, "base": base}, abs=1e-9)
    assert expected.abs().min() > 1e-4


def test_a_linear_model_adds_its_slope_times_the_distance_from_the_mean():
    X = pd.DataFrame(np.random.default_rng(0).normal(5, 2, size=(320, 10))).add_prefix("x")
    slopes = np.array([3, -2, 1, 0, 0, 0, 0, 0, 0, 0.5])
    model = study_of(X.assign(y=X @ slopes), "y").fit(sv.Stack([LinearRegression()], meta="mean"))
    reasons = model.reasons(X.tail(3))
    pd.testing.assert_frame_equal(reasons.drop(columns="base"), (X.tail(3) - X.mean()) * slopes, atol=1e-6)
    assert reasons.base.tolist() == pytest.approx([(X @ slopes).mean()] * 3)


def test_a_row_sums_to_its_probability_for_the_stack_and_for_each_learner(model, new):
    new = new.assign(city=["Atlantis", *new.city[1:]], age=[None, *new.age[1:]])
    table = model.score_rows(new, learners=True).table
    for learner, prefix in {"stack": "", "logistic": "logistic_", "tree": "tree_"}.items():
        reasons = model.reasons(new, learner)
        assert reasons.sum(axis=1).tolist() == pytest.approx(table[f"{prefix}probability_yes"].tolist(), abs=1e-9)
        assert model.explain(new, 2).reasons[learner].to_dict() == pytest.approx(reasons.iloc[2, :-1].to_dict())


def test_with_several_classes_a_row_sums_to_the_probability_of_its_predicted_class():
    study = study_of("iris")
    model = study.fit(QUICK)
    rows = study.data.frame.iloc[[0, 70, 140]]
    assert model.reasons(rows).sum(axis=1).tolist() == pytest.approx(model.predict_proba(rows).max(axis=1).tolist())


def test_a_rows_reasons_are_the_same_alone_in_a_batch_and_from_the_file(model, new, tmp_path):
    together = model.reasons(new)
    sv.save_model(model, tmp_path / "model")
    pd.testing.assert_frame_equal(model.reasons(new.iloc[[4]]), together.iloc[[4]], check_exact=True)
    pd.testing.assert_frame_equal(sv.load_model(tmp_path / "model").reasons(new[::-1]), together[::-1], atol=1e-12)


def test_a_feature_called_base_keeps_its_reason():
    study = study_of(sv.load("iris").frame.rename(columns={"petal width (cm)": "base"}), "species")
    assert list(study.fit(QUICK).reasons(study.data.frame.head(1)))[-2:] == ["base (input)", "base"]


def test_the_top_reasons_stay_with_their_rows_when_ranked(model, new):
    table = model.score_rows(new, ranked=True, reasons=2).table
    for label, reasons in model.reasons(new).drop(columns="base").iterrows():
        for rank, name in enumerate(reasons.abs().nlargest(2).index, 1):
            assert table.loc[label, f"reason_{rank}"].startswith(f"{name} = ")
            assert table.loc[label, f"reason_{rank}_adds"] == reasons[name]


def test_a_column_that_adds_nothing_is_no_reason(churn, new):
    model = churn.fit(sv.Stack([sv.Learner("logistic", columns=["contract"])]))
    table = model.score_rows(new, reasons=50).table
    assert table.reason_1.tolist() == [f"contract = {value}" for value in new.contract]
    assert table.loc[:, "reason_2":].isna().all(axis=None)
    assert table.columns[-1] == "reason_9_adds"


def test_bad_requests_are_refused_and_long_ones_can_be_cancelled(model, new):
    with pytest.raises(SettingError, match="no learner 'svm'"):
        model.reasons(new, "svm")
    with pytest.raises(SettingError, match="whole number"):
        model.score_rows(new, reasons=-1)
    with pytest.raises(SettingError, match="from 0 to 5"):
        model.explain(new, 6)
    progress = sv.Progress()
    model.reasons(new, progress=progress)
    assert progress.fraction == 1
    progress.cancel()
    with pytest.raises(CancelledError):
        model.reasons(new, progress=progress)


@pytest.mark.parametrize("name", ["mlr", "passthrough", "text", "vote"])
def test_a_model_of_the_first_format_gives_reasons(name):
    model = sv.load_model(RELEASED / f"{name}.skops")
    probabilities = model.predict_proba(RELEASED / "new_orders.csv")
    is_binary = probabilities.shape[1] == 2
    expected = probabilities[:, model.schema_.positive] if is_binary else probabilities.max(axis=1)
    reasons = model.reasons(RELEASED / "new_orders.csv")
    assert reasons.sum(axis=1).tolist() == pytest.approx(expected.tolist(), abs=1e-6)
    assert reasons.drop(columns="base").abs().max(axis=None) > 0.01


def test_a_combiner_of_given_predictions_adds_each_times_its_weight():
    model = blend_model({"a": ["a"], "b": ["b"]}, WeightedSum(weights=[0.75, 0.25]), Regression(), "price")
    assert model.reasons(pd.DataFrame({"a": [4.0], "b": [8.0]})).iloc[0].tolist() == [3, 2, 0]


def test_imported_predictions_are_measured_against_their_own_means():
    random = np.random.default_rng(0)
    price = random.normal(500, 50, 320)
    given = pd.DataFrame({"a": random.normal(price, 40), "b": random.normal(price, 45)})
    result = sv.from_predictions(given, price)
    model = StoredStudy(result).fit(result.stack.but(meta="mean"))
    reasons = model.reasons(given.head(2)).drop(columns="base")
    pd.testing.assert_frame_equal(reasons, (given.head(2) - given.mean()) / 2, atol=1e-3)


# The background


@pytest.mark.parametrize("n_rows", [40, 400])
def test_the_background_holds_nothing_of_a_single_row(n_rows, tmp_path):
    random = np.random.default_rng(0)
    people = pd.DataFrame(
        {
            "salary": random.normal(5e4, 1e4, n_rows),
            "note": [f"called about the bill of person{number}x" for number in range(n_rows)],
            "y": np.arange(n_rows) % 2,
        }
    )
    model = study_of(people, "y", roles={"note": "text"}).fit(sv.Stack(["logistic"]))
    background = model.background_.rows(model.schema_)
    assert not background.salary.isin(people.salary).any()
    assert background.salary.mean() == pytest.approx(people.salary.mean(), rel=0.005)
    assert set(" ".join(background.note).split()) == {"called", "about", "the", "bill", "of"}
    sv.save_model(model, tmp_path / "model")
    assert b"person" not in zipfile.ZipFile(tmp_path / "model").read("stackviz.json")


def test_the_background_keeps_shares_gaps_and_correlations():
    random = np.random.default_rng(0)
    height = random.normal(size=640)
    table = pd.DataFrame(
        {
            "height": height,
            "depth": random.normal(-height, 0.3),
            "pets": np.repeat([0, 1, 2, np.nan], 160),
            "plan": random.permutation(np.repeat(["a", "b"], [480, 160])),
            "y": np.arange(640) % 2,
        }
    )
    model = study_of(table, "y", roles={"pets": "number"}).fit(sv.Stack(["logistic"]))
    background = model.background_.rows(model.schema_)
    assert background.pets.fillna(-1).value_counts().to_dict() == {-1: 16, 0: 16, 1: 16, 2: 16}
    assert background.plan.value_counts().to_dict() == {"a": 48, "b": 16}
    assert background.height.corr(background.depth) == pytest.approx(table.height.corr(table.depth), abs=0.05)


# Held-out rows


@pytest.mark.parametrize(
    ("target", "stack", "design"),
    [
        ("churn", QUICK, {}),
        ("churn", QUICK.but(final="average", features="labels", meta="logistic", passthrough=True), {}),
        ("churn", QUICK.but(meta=sv.Stack(["logistic", "tree"])), {"balanced": True}),
        ("plan", QUICK, {"blend": True}),
        ("monthly_fee", sv.Stack(["linear", "tree"]), {}),
    ],
)
def test_a_scored_row_is_explained_by_the_stack_that_never_saw_it(churn, target, stack, design):
    study = study_of(churn.data.frame.drop(columns="last_remark"), target, design)
    result = study.run(stack)
    for fold in (1, -1):
        row = study.fold_ids.index[study.fold_ids == fold][0]
        why = study.explain(row, stack)
        scored = result.trace(row).predictions.iloc[:, why.output]
        names = result.names if stack.final == "refit" else ["stack"]  # a learner alone is scored by its refit
        assert why.predictions[names].to_dict() == pytest.approx(scored[names].to_dict(), abs=1e-5)


def test_a_held_out_row_has_no_part_in_its_background(churn):
    row = churn.fold_ids.index[churn.fold_ids == 0][0]
    frame = churn.data.frame.copy()
    frame.loc[row, "total_paid"] = 1e9
    other = study_of(frame, "churn", {"folds": churn.fold_ids.to_numpy()})
    explainer = held_out.fold_explainer(other.run(QUICK), 0, other.runner, sv.Progress())
    assert explainer.background.rows(explainer.schema).total_paid.max() < 1e5


def test_another_value_gives_the_prediction_for_the_changed_row(churn, model):
    changes = {"contract": "yearly", "support_calls": 7, "joined": pd.Timestamp("2024-02-03").date(), "age": None}
    changes["last_remark"] = "thinking of leaving"
    why = model.explainer().explain(with_values(churn.data.features.head(1), changes))
    assert why.predictions["stack"] == pytest.approx(
        model.predict_proba(churn.data.frame.head(1).assign(**changes))[0, 1]
    )


# Sentences


def made_up(schema, stack, base=0.2, a=None, b=None, bases=None):
    columns = ["plan", "age", "city"]
    reasons = pd.DataFrame({"stack": stack, "a": a or stack, "b": b or stack}, columns)
    base = pd.Series([base, *(bases or (base, base))], reasons.columns)
    values = pd.Series(["Basic", 31.0, np.nan], columns)
    output = schema.positive
    return Explanation(values, reasons, base, "yes", output, schema, {"stack": "Stack", "a": "Tree", "b": "Forest"})


@pytest.mark.parametrize(
    ("reasons", "ending"),
    [
        ([0.5, 0.01, -0.01], "70.0%, against 20.0% for typical rows, mainly because plan is Basic (+50.0 points)."),
        (
            [0.2, 0.4, -0.15],
            "65.0%, against 20.0% for typical rows, mainly because age is 31 (+40.0 points) and plan is Basic "
            "(+20.0 points), although city is missing (−15.0 points).",
        ),
        (
            [0.1, -0.08, -0.07],
            "15.0%, against 20.0% for typical rows, mainly because age is 31 (−8.0 points) and city is missing "
            "(−7.0 points), although plan is Basic (+10.0 points).",
        ),
        ([0, 1e-17, 0], "20.0%, as for typical rows: no column moves it."),
    ],
)
def test_the_sentence_names_the_columns_that_push_the_way_the_prediction_went(model, reasons, ending):
    opening = "The stack predicts “yes”. It puts the probability of churn at "
    assert made_up(model.schema_, reasons).sentence == opening + ending


def test_the_sentence_for_a_number_is_in_its_units():
    schema = sv.load(ROOT / "sample_data" / "generated_houses.csv").schema
    assert made_up(schema, [-40_000.4, 100, 0], base=250_000).sentence == (
        "The stack puts the price at 210,100, against 250,000 for typical rows, mainly because plan is Basic (−40,000)."
    )


def test_a_disagreement_gets_its_cause(model):
    same = [0.3, 0.1, 0]
    assert made_up(model.schema_, same, b=[0.3, 0.15, 0]).disagreement == ""
    assert made_up(model.schema_, same, b=[0.35, -0.3, 0]).disagreement == (
        "Tree says 60.0% and Forest says 25.0%. They differ most on age: +10.0 points against −30.0 points."
    )
    assert made_up(model.schema_, same, bases=(0.1, 0.5)).disagreement == (
        "Forest says 90.0% and Tree says 50.0%. They differ even on typical rows: 50.0% against 10.0%."
    )


def test_a_change_is_told_with_what_it_does(model):
    before = made_up(model.schema_, [0.5, 0, 0])
    values = before.values.replace("Basic", "Plus")
    after = replace(made_up(model.schema_, [0.1, 0, 0]), values=values, decision="no")
    assert after.since(before) == (
        "With plan set to Plus, the probability of churn goes from 70.0% to 30.0%, and the prediction becomes “no”."
    )
    assert replace(before, values=values).since(before).endswith("Plus, the probability of churn stays at 70.0%.")


def test_classes_and_values_are_named_so_that_they_stand_alone(model):
    assert [output_name(model.schema_, code) for code in (0, 1)] == ["churn = no", "churn"]
    assert output_name(sv.load("iris").schema, 2) == "virginica"
    cells = [1234567.0, 0.1 + 0.2, pd.Timestamp("2024-02-03"), pd.NaT, "far too\nslow"]
    assert list(map(value_text, cells)) == ["1234567", "0.3", "2024-02-03", "missing", "“far too slow”"]


def test_the_chart_draws_each_reason_and_sums_the_small_ones():
    why = study_of("wine").explain(0, QUICK)
    figure = sv.plot.reasons(why)
    bars = {bar.name: np.array(bar.x) for bar in figure.data if bar.type == "bar"}
    scale = bars["Stack"][0] / why.reasons["stack"].iloc[0]
    assert scale > 0
    assert list(bars) == ["Stack", "Logistic regression", "Decision tree"]
    assert [own.sum() / scale for own in bars.values()] == pytest.approx((why.predictions - why.base).tolist())
    assert figure.layout.yaxis.ticktext[-2] == "4 other columns"
    assert figure.table["Stack"].iloc[:-1].sum() == pytest.approx(figure.table["Stack"].iloc[-1])


# The direction of importance


def test_importance_says_which_way_each_column_acts():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(-1, 1, (2000, 7)), columns=["up", "down", "arch", "a", "b", "noise", "gappy"])
    X["shadow"] = X.up + random.normal(0, 0.5, 2000)  # it rises with the price, and yet lowers it
    X["plan"] = random.choice(["Basic", "Plus", "Gold"], 2000)
    X["sold"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1000, size=2000), "D")
    X["gappy"] = X.gappy.mask(random.random(2000) < 0.3)
    price = 3 * X.up - X.shadow - X.down - 2 * X.arch**2 + 3 * X.a * X.b + X.gappy.isna()
    price += X.plan.map({"Basic": -1, "Plus": 0, "Gold": 1}) + (X.sold - X.sold.min()).dt.days / 500
    study = study_of(X.assign(price=price), "price", {"folds": 2})
    found = study.importance(sv.Stack(["boosting", "kernel_ridge"]))
    assert found.direction.to_dict() == {
        "up": "higher raises price",
        "down": "higher lowers price",
        "shadow": "higher lowers price",
        "arch": "middle values raise price",
        "a": "depends on other columns",
        "b": "depends on other columns",
        "noise": "",
        "gappy": "a missing value raises price",
        "plan": "“Gold” raises price, “Basic” lowers it",
        "sold": "later raises price",
    }
    assert sv.plot.importance(found, study.metric).layout.yaxis2.ticktext[0] == found.direction.iloc[0]


@pytest.mark.parametrize(("positive", "words"), [("yes", "higher raises churn"), ("no", "higher lowers churn = no")])
def test_a_direction_is_of_the_positive_class(churn, positive, words):
    study = study_of(churn.data.frame, "churn", positive=positive)
    assert study.importance(sv.Stack(["logistic"])).direction["support_calls"] == words
