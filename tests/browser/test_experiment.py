"""The Experiment page and the sidebar in a real browser. Expected values come from Python and scikit-learn."""

import re
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from playwright.sync_api import expect
from sklearn.metrics import confusion_matrix, root_mean_squared_error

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


def houses(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"area": rng.uniform(40, 200, rows).round(1), "town": rng.choice(["Ash", "Elm"], rows)})
    table["age"] = rng.integers(0, 90, rows)
    price = 2500 * table.area + 60_000 * (table.town == "Elm") - 700 * table.age + rng.normal(0, 25_000, rows)
    return table.assign(price=price.round() + 50_000)


def fold_dots(result, figure):
    """The small dots of the learners and the stack, without the row of the best learner between them."""
    dots = figure["data"][0]["x"]
    n_folds = len(result.plan.outer)
    return dots[: n_folds * len(result.learners)] + dots[-n_folds:]


def follows_numbers(dashboard, result):
    """The regression's fold scores are the errors of its held-out predictions."""
    truth = result.data.frame[result.data.target]
    in_fold = [result.plan.fold_ids == fold for fold in range(len(result.plan.outer))]
    errors = [
        root_mean_squared_error(truth[rows], result.predictions(name)[rows])
        for name in result.names
        for rows in in_fold
    ]
    dashboard.shows("RMSE by fold", partial(fold_dots, result), pytest.approx(errors, rel=1e-5))


def labels(figure):
    return [re.sub("</?b>", "", label).replace("<br>", " ") for label in figure["layout"]["yaxis"]["ticktext"]]


def follows(dashboard, result):
    """The three core views hold this result's numbers, worked out again from its held-out probabilities."""
    folds, truth = pd.Series(result.plan.fold_ids), result.data.frame[result.data.target].to_numpy()
    said = pd.DataFrame({name: result.probabilities(name).idxmax(axis=1).to_numpy() for name in result.names})
    right = said.eq(truth, axis=0)[folds >= 0]
    accuracies = right.groupby(folds).mean().to_numpy().T.ravel()
    dashboard.shows("Accuracy by fold", partial(fold_dots, result), pytest.approx(accuracies.tolist()))
    counts = confusion_matrix(truth[folds >= 0], said["stack"][folds >= 0])
    dashboard.shows("Confusion matrix", written, [str(count) for count in counts.ravel()])
    correlations = sorted(f"{value:.2f}" for value in right[result.learners].corr().to_numpy().ravel())
    dashboard.shows("Error correlation", lambda figure: sorted(written(figure)), correlations)


def test_the_views_follow_an_upload_and_each_main_control(server, page):
    dashboard, upload = Dashboard(page, saved(server, "iris")[1]), as_upload(customers())
    dashboard.upload(upload.name, upload.content)
    study, stack = sv.Study(sv.load(upload), n_jobs=1), QUICK
    follows(dashboard, study.run(stack))

    dashboard.click("Naive Bayes")
    follows(dashboard, study.run(stack := stack.but(learners=[*stack.learners, "naive_bayes"])))
    dashboard.choose("Meta learner", "Decision tree")
    follows(dashboard, study.run(stack := stack.but(meta="tree")))
    dashboard.click("Labels")
    follows(dashboard, study.run(stack := stack.but(features="labels")))
    dashboard.choose("Folds", "3")
    follows(dashboard, study.but(folds=3).run(stack))
    dashboard.choose("Target", "plan")
    follows(dashboard, sv.Study(sv.load(upload, "plan"), folds=3, n_jobs=1).run(stack))
    dashboard.choose("Dataset", "Wine")
    dashboard.sees("178 rows")


def test_it_opens_where_stacking_pays_and_needs_no_scrolling(serve, new_page):
    page = new_page(viewport={"width": 1440, "height": 900}, color_scheme="dark")
    dashboard = Dashboard(page, serve().url)
    dashboard.sees("Stacking trains several learners")
    expect(page.locator(".st-key-verdict")).to_contain_text("Use the stack")
    for key in ("diagram", "folds"):
        expect(page.locator(f".st-key-{key} .js-plotly-plot")).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".st-key-diagram .gtitle")).to_have_css("fill", "rgb(230, 231, 239)")
    dashboard.tab("Contribution")
    assert page.locator(".st-key-verdict").bounding_box()["height"] < 40


def test_a_table_of_prices_through_each_main_control_and_tab(server, page):
    upload = as_upload(houses(), "houses.csv")
    stack = sv.Stack(["linear", "knn"])
    dashboard = Dashboard(page, saved(server, "diabetes", stack)[1])
    dashboard.upload(upload.name, upload.content)
    study = sv.Study(sv.load(upload), n_jobs=1)
    follows_numbers(dashboard, study.run(stack))
    dashboard.click("Decision tree")
    stack = sv.Stack(["linear", "knn", "tree"], meta="vote")
    dashboard.choose("Meta learner", "Median")
    dashboard.choose("Folds", "3")
    result = study.but(folds=3).run(stack)
    follows_numbers(dashboard, result)

    dashboard.press("Export")
    dashboard.click("The out-of-fold table")
    table = pd.read_csv(dashboard.download("CSV"))
    assert table["stack"].tolist() == pytest.approx(table[["linear", "knn", "tree"]].median(axis=1).tolist())
    assert table.price.tolist() == houses().price.tolist()
    page.keyboard.press("Escape")

    dashboard.choose("Metric", "MAE")
    charts = {
        "Diversity": "What disagreement cancels",
        "Contribution": "Loss from dropping",
        "Segments": "MAE by",
        "Intervals": "Do the prediction intervals hold",
        "Errors": "Map of large errors",
    }
    for tab, title in charts.items():
        dashboard.tab(tab)
        dashboard.figure(title)
    dashboard.click("Largest errors")
    dashboard.figure(f"Row {(table.price - table['stack'])[table.fold >= 0].abs().idxmax()} through")
    dashboard.click("Ranges")
    dashboard.sees("3 classes in “price”")
    dashboard.type("Or cut at", "300000")
    dashboard.sees("2 classes in “price”")
    dashboard.click("Regression")
    dashboard.tab("Overview")
    dashboard.figure("MAE by fold")


def test_a_leak_and_a_guessed_split_are_settled_in_the_first_lines(server, page):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 6)
    table = pd.DataFrame(rng.normal(size=(40, 4))[patient] + rng.normal(0, 0.1, (240, 4))).add_prefix("x")
    table["patient"] = [f"P{number}" for number in patient]
    table["label"] = rng.choice(["ill", "well"], 40)[patient]
    table.insert(0, "treated", table.label == "ill")
    dashboard = Dashboard(page, saved(server, as_upload(table, "visits.csv"))[1])
    alerts = page.locator(".st-key-alerts")
    expect(alerts).to_contain_text("Possible leak")
    dashboard.press("Exclude")
    clean = table.drop(columns="treated")
    follows(dashboard, sv.Study(sv.load(clean, group="patient"), n_jobs=1).run(QUICK))
    expect(alerts).not_to_contain_text("Possible leak")
    dashboard.press("Turn it off")
    follows(dashboard, sv.Study(sv.load(clean, group=False), n_jobs=1).run(QUICK))
    dashboard.press("Decide from the data")
    expect(alerts).to_contain_text("Split by 'patient'")


def test_a_guessed_target_and_encoding_are_settled_in_the_first_lines(server, page):
    table = customers(90).rename(columns={"churn": "colour", "plan": "città", "age": "âge"})
    upload = Upload("latin.csv", table.to_csv(index=False).encode("cp1252"))
    dashboard = Dashboard(page, saved(server, upload)[1])
    dashboard.sees("look right?")
    dashboard.choose("Read the text as", "Cyrillic")
    misread = "città".encode("cp1252").decode("cp1251")
    dashboard.press(misread)
    dashboard.sees(f"3 classes in “{misread}”")
    expect(page.get_by_text("is a guess")).to_have_count(0)


def test_a_test_file_weights_a_second_layer_and_any_setting(server, page):
    train = customers(seed=4).assign(size=np.arange(240) % 3 + 1)
    test = customers(80, seed=5).assign(size=1, spend=lambda rows: rows.spend + 500)
    dashboard = Dashboard(page, saved(server, as_upload(train, "train.csv"), target="churn")[1])
    dashboard.click("More")
    dashboard.choose("Weight of each row", "size")
    dashboard.sees("weighted by size")
    dashboard.upload("test.csv", as_upload(test).content, box=1)
    dashboard.sees("drifted from the training table in 'spend'")
    dashboard.choose("Second layer", "Linear discriminant")
    page.keyboard.press("Escape")
    dashboard.click("Learner settings")
    dashboard.choose("Learner", "Decision tree")
    dashboard.choose("Another setting", "max_leaf_nodes")
    dashboard.type("max_leaf_nodes", "3")
    dashboard.click("Test rows")
    stack = sv.Stack(["logistic", "knn", sv.Learner("tree", max_leaf_nodes=3)], meta=sv.Stack(["lda"]))
    result = sv.Study(sv.load(train, "churn", weight="size", test=test), n_jobs=1).run(stack)
    dashboard.shows(
        "Accuracy by fold",
        lambda figure: figure["data"][0]["x"][10:15],
        pytest.approx(result.fold_scores().tree.tolist()),
    )
    counts = confusion_matrix(test.churn, result.predictions().iloc[-80:])
    dashboard.shows("Confusion matrix", written, [str(count) for count in counts.ravel()])
    dashboard.press("Export")
    dashboard.press("Show the code")
    assert "test.csv" in dashboard.download("experiment.py").read_text()


def test_a_download_says_how_many_cells_it_guarded(server, page):
    table = customers(90).replace({"yes": "=1+1"})
    dashboard = Dashboard(page, saved(server, as_upload(table, "formula.csv"))[1])
    page.locator("[class*=st-key-download-chart-confusion]").get_by_role("button").first.click()
    dashboard.sees("an apostrophe in 2 cells")
    assert "'=1+1" in dashboard.download("CSV").read_text()
    assert "=1+1" in pd.read_parquet(dashboard.download("Parquet")).columns


def test_clicks_show_what_lies_behind_a_cell(server, page):
    result, url = saved(server, as_upload(customers()))
    dashboard = Dashboard(page, url)
    dashboard.click_chart("Confusion matrix", 1, 0)
    dashboard.sees(f"{result.confusion().loc['no', 'yes']} rows of class no that the stack called yes")
    dashboard.figure(f"Row {result.cell_rows('no', 'yes').index[0]} through the stack")

    names = {title: name for name, title in result.titles.items()}
    first, second = (names[title] for title in labels(dashboard.figure("Error correlation"))[:2])
    dashboard.click_chart("Error correlation", 1, 0)
    dashboard.sees(f"Neither is right on {result.agreement(first, second).loc['wrong', 'wrong']}.")

    dashboard.tab("Errors")  # the same without a mouse on the chart
    dashboard.click("By class")
    dashboard.choose("True class", "yes")
    dashboard.sees(f"{result.confusion().loc['yes', 'no']} rows of class yes that the stack called no")
    dashboard.tab("Diversity")
    dashboard.choose("Second learner", "Decision tree")
    dashboard.sees(f"Neither is right on {result.agreement('logistic', 'tree').loc['wrong', 'wrong']}.")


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
    assert labels(dashboard.figure("Which columns")) == ["age", "plan", "spend"]
    dashboard.tab("Errors")
    dashboard.figure("Map of mistakes")
    dashboard.tab("Segments")
    dashboard.choose("Segment by", "plan")
    assert {label.split()[0] for label in labels(dashboard.figure("Log loss by plan"))} == {
        "basic",
        "plus",
        "pro",
        "(missing)",
    }
    dashboard.tab("Curves")
    dashboard.choose("Positive class", "no")
    dashboard.sees("no against the rest")


def test_the_main_button_follows_the_advice(server, page):
    result, url = saved(server, "breast_cancer", sv.Stack(["logistic", sv.Learner("tree", max_depth=1)], meta="vote"))
    assert result.verdict.advice == "single"
    dashboard = Dashboard(page, url)
    main = page.locator(".st-key-verdict").get_by_test_id("stBaseButton-primary").first
    expect(main).to_have_text("Use Logistic regression alone")
    main.click()
    dashboard.sees(f"{result.verdict.best_title} on its own")
    dashboard.shows("Accuracy by fold", labels, ["Logistic regression", "Stack"])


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
    expect(page.locator(".st-key-cell")).to_contain_text(f"of class {link} that the stack called > 50K :smile:")
    for visit in (lambda: None, lambda: dashboard.tab("Threshold"), lambda: dashboard.go("Data")):
        visit()
        assert page.locator("[data-testid=stMain] :is(img, .katex, a[href*='/x'], a[href*=example])").count() == 0


def test_a_long_run_asks_first_survives_a_reload_and_can_be_cancelled(server, page):
    dashboard = Dashboard(page, saved(server, "synthetic", sv.Stack(["logistic"]), knobs={"rows": 30_000})[1])
    dashboard.click("Random forest")
    dashboard.sees(re.compile(r"About \d+ (s|min)"))
    dashboard.press("Run")
    dashboard.sees("In training")
    dashboard.go("Data")
    dashboard.go("Experiment")
    page.reload()
    dashboard.sees("In training")
    dashboard.press("Cancel")
    dashboard.sees("Cancelled")
    assert labels(dashboard.figure("Accuracy by fold")) == ["Logistic regression", "Stack"]


WITH_A_BROKEN_LEARNER = """
from dataclasses import replace
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from stackviz.learners.catalogue import catalogue_for
from stackviz.ui.serving.server import serve

catalogue = catalogue_for("classification")
catalogue["lda"] = replace(catalogue["lda"], build=lambda **_: LinearDiscriminantAnalysis(n_components=99))
serve(port=0, host="127.0.0.1", browser=False)
"""


def test_a_learner_that_fails_is_named_and_the_others_carry_on(serve, page):
    result, url = saved(serve([sys.executable, "-c", WITH_A_BROKEN_LEARNER]), "iris")
    dashboard = Dashboard(page, url)
    dashboard.click("Linear discriminant")
    dashboard.sees("Linear discriminant failed, so this stack is without it: n_components cannot be larger")
    follows(dashboard, result)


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
    page.get_by_test_id("stDataFrame").first.hover()
    expect(page.get_by_role("button", name="Show/hide columns").first).to_be_visible()
    expect(page.get_by_role("button", name="Download as CSV").first).to_be_hidden()  # it would let formulas through
    dashboard.press("Download the predictions")
    scored = pd.read_csv(dashboard.download("CSV"))
    page.keyboard.press("Escape")
    flagged = scored.probability_yes >= result.threshold(rule).value
    assert (scored.prediction == np.where(flagged, "yes", "no")).all()
    assert (flagged != (scored.probability_yes >= 0.5)).any()
    assert list(sv.load_model(dashboard.download("Download the model")).predict(new)) == list(scored.prediction)


def test_the_sidebar_keeps_its_values_from_page_to_page(server, page):
    dashboard = Dashboard(page, saved(server, "wine", QUICK.but(meta="vote"))[1])
    dashboard.tab("Diversity")
    dashboard.press("Why does diversity matter?")
    for name in ("Experiment", "Data", "Experiment"):
        dashboard.go(name)
        for label, value in {
            "Dataset": "Wine",
            "Target": "cultivar",
            "Meta learner": "Majority vote",
            "Folds": "5",
        }.items():
            expect(dashboard.box(label)).to_have_value(value)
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
        dashboard.click("Linear discriminant")
        follows(dashboard, sv.Study(result.data, n_jobs=1).run(QUICK.but(learners=[*QUICK.learners, "lda"])))
        assert own.scheduler.n_tasks >= 16
        assert not server.family()[1:]  # it started no worker of its own
        server.stop()


def test_a_table_that_waits_for_run_does_not_stand_over_the_result_of_another(server, page):
    dashboard = Dashboard(page, saved(server, "iris")[1])
    dashboard.sees("Accuracy by fold")
    dashboard.upload("many.csv", as_upload(customers(40_000)).content)
    dashboard.sees("on 40,000 rows of many.csv")
    expect(page.get_by_text("Accuracy by fold")).to_have_count(0)
