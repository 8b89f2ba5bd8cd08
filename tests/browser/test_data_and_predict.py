"""The Data and Predict pages, and two whole jobs that end in a download, in a real browser."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.metrics import accuracy_score

import stackviz as sv
from stackviz.data import Upload
from stackviz.learners.registry import load_plugin, unregister
from tests.browser.conftest import COMMANDS
from tests.browser.dashboard import Dashboard, saved
from tests.browser.test_experiment import as_upload, customers, follows, follows_numbers, houses

TWO = sv.Stack(["logistic", "knn"])
PLUGIN = """
import stackviz as sv
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

columns = make_column_transformer((SimpleImputer(), ["age"]), (OneHotEncoder(handle_unknown="ignore"), ["plan"]))
sv.register("mine", make_pipeline(columns, LogisticRegression()), title="My pipeline")
"""


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "my_models.py"
    path.write_text(PLUGIN)
    return path


@pytest.fixture(scope="module")
def server(launch, plugin):
    return launch([*COMMANDS["stackviz"], f"--plugin={plugin}"])


def downloaded(dashboard, menu, format_="CSV"):
    dashboard.press(menu)
    content = dashboard.download(format_).read_bytes()
    dashboard.page.keyboard.press("Escape")
    dashboard.settle()
    return io.BytesIO(content)


def add_mark(dashboard, label, mark):
    dashboard.choose(label, mark)
    dashboard.page.keyboard.press("Escape")


def test_labels_gaps_and_the_positive_class_are_corrected_and_a_lost_column_blocks_nothing(server, page):
    table = customers(120).fillna({"age": -999})
    table.loc[:9, "churn"] = ["pending"] * 5 + ["?"] * 5
    dashboard = Dashboard(page, saved(server, as_upload(table, "marks.csv"), TWO)[1])
    dashboard.go("Data")
    dashboard.sees("115 usable rows")
    add_mark(dashboard, "Marks for no label", "(only a blank)")
    dashboard.sees("120 usable rows")
    add_mark(dashboard, "Marks for no label", "pending")
    add_mark(dashboard, "Marks for no label", "?")
    dashboard.sees("110 usable rows")
    add_mark(dashboard, "Marks for a gap", "-999")
    dashboard.choose("Positive class", "no")
    dashboard.sees("The positive class is 'no'")
    dashboard.go("Experiment")
    follows(dashboard, sv.Study(sv.load(customers(120)[10:]), n_jobs=1).run(TWO))

    dashboard.go("Data")
    dashboard.choose("Weight of each row", "spend")
    dashboard.choose("Header", "none")
    dashboard.sees("The table has no 'spend' and 'age'")
    dashboard.sees("usable rows")
    dashboard.press("Undo my corrections")
    dashboard.sees("115 usable rows")


def test_new_rows_are_corrected_counted_and_kept_and_only_unseen_ones_are_scored(server, page):
    train = customers(120, seed=1)
    result, url = saved(server, as_upload(train, "train.csv"), TWO)
    model = sv.Study(result.data, n_jobs=1).fit(TWO)
    new = pd.concat([train[:20], customers(30, seed=2)], ignore_index=True).astype({"spend": object})
    new.loc[24, "spend"] = "lots"
    new["user"] = [f"@user{number}" for number in range(50)]
    lines = new.to_csv(index=False, sep=";").splitlines()
    dashboard = Dashboard(page, url)
    dashboard.go("Predict")
    dashboard.upload("new.csv", "\n".join([*lines[:41], lines[0], *lines[41:]]).encode(), box=1)
    dashboard.sees("50 predictions, and 1 row without one")
    dashboard.sees("'lots' in row 25")
    dashboard.sees("leave out 20 rows that the model was trained on")
    wanted = model.predict(new)
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(
        f"{accuracy_score(new.churn[20:], wanted[20:]):.1%}"
    )

    dashboard.click("How the file was read")
    dashboard.choose("Separator", "pipe")
    dashboard.sees("The new rows")
    expect(page.get_by_text("50 predictions")).to_have_count(0)
    dashboard.choose("Separator", "semicolon")
    dashboard.go("Data")
    page.reload()
    dashboard.sees("usable rows")
    dashboard.go("Predict")
    dashboard.press("Download the predictions")
    dashboard.sees("an apostrophe in 50 cells")
    table = pd.read_excel(io.BytesIO(dashboard.download("Excel").read_bytes()), engine="calamine")
    assert (table.user.tolist(), table.prediction.tolist()) == (new.user.tolist(), list(wanted))
    page.keyboard.press("Escape")

    dashboard.sees("The model holds training rows, in Nearest neighbours")
    without = sv.Study(result.data, n_jobs=1).run(TWO.only(["logistic"]))
    dashboard.sees(f"from {result.scores.cv_accuracy['stack']:.1%} to {without.scores.cv_accuracy['stack']:.1%}")
    assert sv.load_model(dashboard.download("Download the model")).learners_holding_rows() == ["knn"]
    assert sv.load_model(dashboard.download("without training rows")).stack.names == ["logistic"]

    dashboard.press("Remove the file")
    dashboard.upload("one.csv", as_upload(new[-1:]).content, box=1)
    expect(page.get_by_role("heading", name="1 prediction", exact=True)).to_be_visible()


def test_from_a_table_of_prices_to_a_comparison_and_predictions(server, page):
    table = houses(160)
    upload = as_upload(table.assign(price=table.price.map("${:,.0f}".format)), "prices.csv")
    dashboard = Dashboard(page, saved(server, "diabetes", sv.Stack(["linear", "knn"]))[1])
    dashboard.upload(upload.name, upload.content)
    follows_numbers(dashboard, sv.Study(sv.load(table), n_jobs=1).run(sv.Stack(["linear", "knn"])))
    dashboard.choose("Target", "area")
    follows_numbers(dashboard, sv.Study(sv.load(table, "area"), n_jobs=1).run(sv.Stack(["linear", "knn"])))
    dashboard.choose("Target", "price")
    dashboard.choose("Folds", "3")
    dashboard.click("Decision tree")
    study = sv.Study(sv.load(table), folds=3, n_jobs=1)
    pooled = study.run(sv.Stack(["linear", "knn", "tree"]))
    follows_numbers(dashboard, pooled)
    dashboard.choose("Meta learner", "Plain average")
    averaged = study.run(pooled.stack.but(meta="mean"))
    follows_numbers(dashboard, averaged)
    dashboard.choose("Metric", "MAE")

    dashboard.go("Compare")
    dashboard.choose("Reference", "with Decision tree")
    dashboard.choose("Metric", "MAE")
    errors = [(one.predictions() - table.price)[study.fold_ids >= 0].abs().mean() for one in (pooled, averaged)]
    dashboard.sees("Gain (MAE)")
    page.locator("[class*=st-key-download-chart-compared-gains]").get_by_role("button").first.click()
    gains = pd.read_csv(dashboard.download("CSV"), index_col=0).gain
    assert gains.index[-1].endswith("with Decision tree, Plain average, 3 folds")
    assert gains.iloc[-1] == pytest.approx(errors[0] - errors[1])
    page.keyboard.press("Escape")

    dashboard.go("Predict")
    new = houses(25, seed=1).drop(columns="price")
    dashboard.upload("offers.csv", as_upload(new).content, box=1)
    dashboard.sees("25 predictions")
    predicted = pd.read_parquet(downloaded(dashboard, "Download the predictions", "Parquet"))
    model = study.fit(averaged.stack)
    np.testing.assert_allclose(predicted.prediction, model.predict(new), rtol=1e-6)
    np.testing.assert_allclose(predicted[["prediction_low", "prediction_high"]], model.predict_interval(new), rtol=1e-6)


def test_from_a_training_and_a_test_file_to_a_submission(server, page, plugin, request):
    pytest.importorskip("lightgbm")
    load_plugin(plugin)
    request.addfinalizer(lambda: unregister("mine"))
    train = customers(seed=6).assign(id=[f"{number:05}" for number in range(240)])
    test = customers(40, seed=7).drop(columns="churn").assign(id=[f"-{number:03}x" for number in range(40)])
    dashboard = Dashboard(page, saved(server, "moons", sv.Stack(["lda"]))[1])
    dashboard.upload("competition.csv", as_upload(train).content)
    dashboard.sees("competition.csv")
    for title in ("LightGBM", "My pipeline", "Linear discriminant"):
        dashboard.click(title)
    dashboard.click("More")
    dashboard.upload("test.csv", as_upload(test).content, box=1)
    dashboard.sees("The Predict page predicts its 40 rows")

    dashboard.go("Predict")
    dashboard.sees("40 predictions")
    dashboard.click("Submission file")
    model = sv.Study(sv.load(Upload("train.csv", as_upload(train).content)), n_jobs=1).fit(
        sv.Stack(["lightgbm", "mine"])
    )
    lines = downloaded(dashboard, "Download the submission").read().decode().splitlines()
    assert lines == ["id,churn", *map(",".join, zip(test.id, model.predict(test), strict=True))]
    dashboard.click("Probabilities in place of classes")
    submission = pd.read_csv(downloaded(dashboard, "Download the submission"))
    np.testing.assert_allclose(submission.churn, model.predict_proba(test)[:, 1], rtol=1e-6)
    assert sv.load_model(dashboard.download("Download the model")).stack.names == ["lightgbm", "mine"]
