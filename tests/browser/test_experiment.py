"""The Experiment, Data and Predict pages in a real browser. Expected values come from Python and scikit-learn."""

import io
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from playwright.sync_api import expect
from sklearn.metrics import confusion_matrix

import stackviz as sv
from stackviz.data import Upload
from tests.browser.dashboard import QUICK, Dashboard, saved, written


@pytest.fixture(scope="module")
def server(launch):
    return launch()


def customers(rows=240, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"age": rng.normal(40, 9, rows).round(1), "plan": rng.choice(["basic", "plus", "pro"], rows)})
    table["spend"] = rng.gamma(4, 20, rows).round(2)
    risk = (table.age - 40) / 6 + 1.5 * (table.plan == "basic") + rng.normal(size=rows)
    table.loc[rng.random(rows) < 0.1, "age"] = np.nan
    table.loc[rng.random(rows) < 0.1, "plan"] = None
    return table.assign(churn=np.where(risk > 0.8, "yes", "no"))


def as_upload(table, name="customers.csv"):
    return Upload(name, table.to_csv(index=False).encode())


def follows(dashboard, result):
    """The three core views hold this result's numbers, worked out again from its held-out probabilities."""
    folds, truth = pd.Series(result.plan.fold_ids), result.data.frame[result.data.target].to_numpy()
    said = pd.DataFrame({name: result.probabilities(name).idxmax(axis=1).to_numpy() for name in result.names})
    right = said.eq(truth, axis=0)[folds >= 0]
    accuracies = right.groupby(folds).mean().to_numpy().T.ravel()
    dashboard.shows("Accuracy by fold", lambda figure: figure["data"][0]["x"], pytest.approx(accuracies.tolist()))
    counts = confusion_matrix(truth[folds >= 0], said["stack"][folds >= 0])
    dashboard.shows("Confusion matrix", written, [str(count) for count in counts.ravel()])
    correlations = sorted(f"{value:.2f}" for value in right[result.learners].corr().to_numpy().ravel())
    dashboard.shows("Error correlation", lambda figure: sorted(written(figure)), correlations)


def test_the_views_follow_an_upload_and_each_main_control(server, page):
    dashboard, upload = Dashboard(page, saved(server, "iris")[1]), as_upload(customers())
    dashboard.upload(upload.name, upload.content)
    study, stack = sv.Study(sv.load(upload), n_jobs=1), QUICK
    follows(dashboard, study.run(stack))

    dashboard.click("naive_bayes")
    follows(dashboard, study.run(stack := stack.but(learners=[*stack.learners, "naive_bayes"])))
    dashboard.choose("Meta learner", "tree")
    follows(dashboard, study.run(stack := stack.but(meta="tree")))
    dashboard.click("Labels")
    follows(dashboard, study.run(stack := stack.but(features="labels")))
    dashboard.choose("Folds", "3")
    follows(dashboard, study.but(folds=3).run(stack))
    dashboard.choose("Target", "plan")
    follows(dashboard, sv.Study(sv.load(upload, "plan"), folds=3, n_jobs=1).run(stack))
    dashboard.choose("Dataset", "Wine")
    dashboard.sees("178 rows")


def test_clicks_show_what_lies_behind_a_cell(server, page):
    result, url = saved(server, as_upload(customers()))
    dashboard = Dashboard(page, url)
    dashboard.click_chart("Confusion matrix", 1, 0)
    dashboard.sees(f"{result.confusion().loc['no', 'yes']} rows of class no that stack called yes")
    dashboard.figure(f"Row {result.cell_rows('no', 'yes').index[0]} through the stack")

    first, second = dashboard.figure("Error correlation")["layout"]["yaxis"]["ticktext"][:2]
    dashboard.click_chart("Error correlation", 1, 0)
    dashboard.sees(f"Neither is right on {result.agreement(first, second).loc['wrong', 'wrong']}.")


def test_every_tab_draws_and_follows_the_metric(server, page):
    dashboard = Dashboard(page, saved(server, as_upload(customers()))[1])
    dashboard.choose("Metric", "Log loss")
    dashboard.figure("Log loss by fold")
    dashboard.tab("Diversity")
    dashboard.click("Double fault")
    dashboard.figure("Double fault")
    dashboard.press("Draw decision regions")
    dashboard.figure("Decision regions")
    dashboard.tab("Contribution")
    assert dashboard.figure("Loss from dropping")["layout"]["xaxis"]["title"]["text"] == "Loss (log loss)"
    dashboard.press("Measure column importance")
    assert dashboard.figure("Which columns")["layout"]["yaxis"]["ticktext"] == ["age", "plan", "spend"]
    dashboard.tab("Errors")
    dashboard.figure("Map of mistakes")
    dashboard.tab("Curves")
    dashboard.choose("Positive class", "no")
    dashboard.sees("no against the rest")


def test_the_verdict_s_button_leaves_one_learner(server, page):
    result, url = saved(server, "iris")
    dashboard = Dashboard(page, url)
    dashboard.press(f"Use {result.verdict.best_title} alone")
    dashboard.sees(f"{result.verdict.best_title} on its own")
    assert dashboard.figure("Accuracy by fold")["layout"]["yaxis"]["ticktext"] == [result.verdict.best, "<b>stack</b>"]


def test_a_bad_file_names_its_cause_and_leaves_the_result(server, page):
    result, url = saved(server, "iris")
    dashboard = Dashboard(page, url)
    dashboard.upload("one.csv", as_upload(customers()[["plan", "age", "spend"]].assign(target="same")).content)
    expect(page.get_by_role("alert")).to_contain_text("target")
    dashboard.sees("does not match the controls")
    follows(dashboard, result)
    dashboard.choose("Target", "plan")
    dashboard.sees("3 classes in “plan”")


def test_users_text_stays_text(server, page):
    image, link = "![x](http://127.0.0.1:1/x.png)", "<a href='/x'>**y**</a>"
    table = customers().assign(churn=lambda t: t.churn.map({"yes": "> 50K :smile:", "no": link}))
    table = table.rename(columns={"churn": image, "age": "$a$ `b` www.example.com"})
    dashboard = Dashboard(page, saved(server, as_upload(table, "*new* [a](b).csv"), target=image)[1])
    dashboard.sees("*new* [a](b).csv")
    dashboard.click_chart("Confusion matrix", 1, 0)
    expect(page.locator(".st-key-cell")).to_contain_text(f"of class {link} that stack called > 50K :smile:")
    for visit in (lambda: None, lambda: dashboard.tab("Threshold"), lambda: dashboard.go("Data")):
        visit()
        assert page.locator("[data-testid=stMain] :is(img, .katex, a[href*='/x'], a[href*=example])").count() == 0


def test_a_long_run_asks_first_survives_a_reload_and_can_be_cancelled(server, page):
    dashboard = Dashboard(page, saved(server, "synthetic", sv.Stack(["logistic"]), knobs={"rows": 30_000})[1])
    dashboard.click("forest")
    dashboard.sees(re.compile(r"About \d+ (s|min)"))
    dashboard.press("Run")
    dashboard.sees("logistic: 16 of 16 fits")
    dashboard.go("Data")
    dashboard.go("Experiment")
    page.reload()
    dashboard.sees(re.compile(r"forest: \d+ of 16 fits"))
    dashboard.press("Cancel")
    dashboard.sees("Cancelled")
    assert dashboard.figure("Accuracy by fold")["layout"]["yaxis"]["ticktext"] == ["logistic", "<b>stack</b>"]


WITH_A_BROKEN_LEARNER = """
from dataclasses import replace
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from stackviz.learners.catalogue import CATALOGUE
from stackviz.ui.serving.server import serve

CATALOGUE["lda"] = replace(CATALOGUE["lda"], build=lambda **_: LinearDiscriminantAnalysis(n_components=99))
serve(port=0, host="127.0.0.1", browser=False)
"""


def test_a_learner_that_fails_is_named_and_the_others_carry_on(serve, page):
    result, url = saved(serve([sys.executable, "-c", WITH_A_BROKEN_LEARNER]), "iris")
    dashboard = Dashboard(page, url)
    dashboard.click("lda")
    dashboard.sees("lda failed, so this stack is without it: n_components cannot be larger")
    follows(dashboard, result)


def test_guesses_can_be_corrected_on_the_data_page(server, page):
    table = customers().assign(shop=np.arange(240) % 12)
    dashboard = Dashboard(page, saved(server, as_upload(table), target="churn")[1])
    dashboard.go("Data")
    dashboard.choose("Column", "shop")
    dashboard.choose("Role", "group")
    dashboard.sees("3 columns to learn from")
    dashboard.go("Experiment")
    follows(dashboard, sv.Study(sv.load(table, "churn", group="shop"), n_jobs=1).run(QUICK))
    dashboard.go("Data")
    dashboard.choose("Separator", "semicolon")
    expect(page.get_by_role("alert")).to_be_visible()
    dashboard.press("Undo my corrections")
    dashboard.sees("4 columns to learn from")


def test_a_threshold_travels_to_the_predictions_the_model_and_the_code(server, page, tmp_path):
    upload, new = as_upload(customers(seed=1), "seed1.csv"), customers(40, seed=2).drop(columns="churn")
    result, url = saved(server, upload)
    dashboard, rule = Dashboard(page, url), sv.Threshold(miss=9)
    dashboard.tab("Threshold")
    dashboard.type("Cost of a miss", "9")
    dashboard.press("Use this threshold")
    dashboard.sees(f"use this threshold, {result.threshold(rule).value:.3f}")
    assert page.url == url  # it is the same experiment, read another way

    dashboard.press("Export")
    assert result.verdict.headline in dashboard.download("Download the report").read_text()
    dashboard.press("Show the code")
    (tmp_path / upload.name).write_bytes(upload.content)
    ran = subprocess.run([sys.executable, dashboard.download("experiment.py")], cwd=tmp_path, capture_output=True)
    assert f"{result.scores.cv_accuracy['stack']:.3f}"[:4] in ran.stdout.decode()
    page.keyboard.press("Escape")

    dashboard.go("Predict")
    dashboard.upload("new.csv", new[["spend", "plan", "age"]].to_csv(index=False).encode(), box=1)
    dashboard.sees("40 predictions")
    page.get_by_test_id("stDataFrame").hover()
    expect(page.get_by_role("button", name="Show/hide columns")).to_be_visible()
    expect(page.get_by_role("button", name="Download as CSV")).to_be_hidden()  # it would let formulas through
    scored = pd.read_csv(io.BytesIO(dashboard.download("Download the predictions").read_bytes()))
    flagged = scored.probability_yes >= result.threshold(rule).value
    assert (scored.prediction == np.where(flagged, "yes", "no")).all()
    assert (flagged != (scored.probability_yes >= 0.5)).any()
    assert list(sv.load_model(dashboard.download("Download the model")).predict(new)) == list(scored.prediction)


def test_the_sidebar_keeps_its_values_from_page_to_page(server, page):
    dashboard = Dashboard(page, saved(server, "wine", QUICK.but(meta="vote"))[1])
    dashboard.press("Why does diversity matter?")
    for name in ("Experiment", "Data", "Experiment"):
        dashboard.go(name)
        for label, value in {"Dataset": "Wine", "Target": "cultivar", "Meta learner": "vote", "Folds": "5"}.items():
            expect(dashboard.box(label)).to_have_value(value)
    page.go_back()
    page.go_back()
    dashboard.sees("178 usable rows")


def test_a_learner_can_be_copied_and_limited_to_columns_that_are_then_ignored(server, page):
    table = customers(seed=3)
    dashboard = Dashboard(page, saved(server, as_upload(table, "seed3.csv"))[1])
    dashboard.click("Learner settings")
    dashboard.press("Add a copy")
    dashboard.type("C (lower is simpler)", "0.001")
    for column in ("age", "spend"):
        dashboard.choose("Columns", column)
    page.keyboard.press("Escape")
    dashboard.go("Data")
    dashboard.choose("Role", "ignored")
    dashboard.go("Experiment")
    stack = QUICK.but(learners=[*QUICK.learners, sv.Learner("logistic", columns=["spend"], C=0.001, random_state=1)])
    follows(dashboard, sv.Study(sv.load(table, "churn", ignore="age"), n_jobs=1).run(stack))


def test_the_dashboard_runs_its_fits_on_a_dask_cluster(serve, page, tmp_path):
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", local_directory=tmp_path, **quiet) as own:
        server = serve(STACKVIZ_SCHEDULER=own.scheduler_address)
        result, url = saved(server, "wine")
        dashboard = Dashboard(page, url)
        dashboard.click("lda")
        follows(dashboard, sv.Study(result.data, n_jobs=1).run(QUICK.but(learners=[*QUICK.learners, "lda"])))
        assert own.scheduler.n_tasks >= 16
        assert not server.family()[1:]  # it started no worker of its own
        server.stop()
