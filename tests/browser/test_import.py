"""Predictions from elsewhere in a real browser: uploaded, or shown from a script."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.optimize import nnls
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss

import stackviz as sv
from stackviz.ui import showing
from tests.browser.dashboard import Dashboard
from tests.imported.models import NEEDED, file_for_each, five_models, upload


def give(dashboard, files):
    box = dashboard.page.get_by_test_id("stMain").locator("input[type=file]").first
    box.set_input_files([{"name": file.name, "mimeType": "text/csv", "buffer": file.content} for file in files])


def test_from_five_models_to_the_two_to_drop_and_a_blend(serve, page):
    table, truth = five_models()
    server = serve()
    dashboard = Dashboard(page, f"{server.url}/import")
    give(dashboard, file_for_each(table))
    dashboard.sees("The truth is 'target' (2 classes).")
    dashboard.press("Import 5 models")
    dashboard.sees("Drop old_forest and guess: any loss without them is within noise. Keep forest, net and svm.")
    dashboard.choose("Metric", "Log loss")
    dashboard.sees("log loss (")
    dashboard.press("Use these 3")
    dashboard.sees("over forest, net, svm, with weights")
    blend = pd.read_csv(dashboard.download("Download the blend of 300 rows"), dtype={"id": str})
    test_rows = table[table.fold < 0]
    assert list(blend) == ["id", "target"]
    assert list(blend.id) == list(test_rows.id)
    losses = [log_loss(truth[table.fold < 0], said) for said in (blend.target, *(test_rows[name] for name in NEEDED))]
    assert np.argmin(losses) == 0

    server.stop()
    dashboard = Dashboard(page, serve(workspace=server.workspace).url)
    dashboard.sees("which is not nested")
    for tab in page.get_by_role("tab").all_inner_texts():
        dashboard.tab(tab)
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
    for name in ("How it works", "Data", "Compare", "Search", "Predict"):
        dashboard.go(name)
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
    again = pd.read_csv(dashboard.download("Download the blend of 300 rows"), dtype={"id": str})
    pd.testing.assert_frame_equal(again, blend)


def test_a_layout_is_corrected_and_the_blend_follows_the_sidebar(serve, page):
    table, truth = five_models("regression")
    dashboard = Dashboard(page, f"{serve().url}/import")
    give(dashboard, [upload("mine.csv", table.rename(columns={"fold": "round"}))])
    dashboard.sees("count as features: 'round'")
    dashboard.click("Correct the layout")
    dashboard.choose("Fold column", "round")
    page.reload()
    dashboard.sees("The folds are in 'round'.")
    dashboard.press("Import 5 models")
    dashboard.choose("Meta learner", "Non-negative least squares")
    dashboard.sees("Non-negative least squares over 5 learners, with weights")
    models = table.drop(columns=["id", "fold", "target"])
    weights = nnls(models[table.fold >= 0], truth[table.fold >= 0])[0]
    blend = pd.read_csv(dashboard.download("Download the blend of 300 rows"))
    assert blend.target.to_numpy() == pytest.approx((models[table.fold < 0] @ weights).to_numpy())


def test_a_result_with_own_estimators_opens_and_is_combined_another_way(page, tmp_path, request):
    request.addfinalizer(showing.stop)
    study = sv.Study(sv.load(sv.load("wine").frame), folds=3, n_jobs=1)
    result = study.run(sv.Stack([("my ridge", RidgeClassifier()), "knn", "tree"], meta=RidgeClassifier()))
    dashboard = Dashboard(page, sv.show(result, browser=False, workspace=tmp_path))
    dashboard.sees(result.verdict.headline)
    dashboard.sees("no learner can be added")
    dashboard.choose("Meta learner", "Majority vote")
    expected = study.run(result.stack.but(meta="vote")).fold_scores()["stack"].tolist()
    dashboard.shows("Accuracy by fold", lambda figure: figure["data"][0]["x"][-3:], pytest.approx(expected))
    dashboard.go("Search")
    dashboard.sees("Open the choice")
    dashboard.go("Predict")
    dashboard.sees("they cannot predict new rows")


def test_predictions_given_to_the_sidebar_go_to_the_import_page_in_one_click(serve, page):
    rng = np.random.default_rng(0)
    y = rng.normal(size=90)
    table = pd.DataFrame({f"{name}_oof": y + rng.normal(0, 0.5, 90) for name in ("forest", "net")} | {"target": y})
    dashboard = Dashboard(page, serve().url)
    dashboard.upload("oof.csv", table.to_csv(index=False).encode())
    dashboard.press("Import them")
    dashboard.sees("The models are 'forest_oof' and 'net_oof'.")
