"""The Compare and Search pages, the workspace and other visitors, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

import stackviz as sv
from stackviz.workspace import Workspace
from tests.browser.dashboard import QUICK, Dashboard, saved, written
from tests.browser.test_experiment import as_upload, customers, follows


@pytest.fixture(scope="module")
def server(launch):
    return launch()


def test_runs_are_compared_and_only_those_on_the_same_folds_are_paired(server, page):
    pooled, url = saved(server, "moons")
    dashboard = Dashboard(page, url)
    dashboard.choose("Meta learner", "vote")
    voted = sv.Study(pooled.data, n_jobs=1).run(QUICK.but(meta="vote"))
    follows(dashboard, voted)
    dashboard.go("Compare")
    change = (voted.confusion() - pooled.confusion()).to_numpy().ravel()
    dashboard.shows(
        "Difference of the confusion", lambda f: [int(t.replace("−", "-")) for t in written(f)], list(change)
    )

    dashboard.go("Experiment")
    dashboard.choose("Folds", "3")
    dashboard.sees("in 3 folds")
    dashboard.go("Compare")
    dashboard.sees("so they are not paired")
    assert len(dashboard.figure("Paired differences")["layout"]["annotations"]) == 1


def test_a_cell_of_a_sweep_opens_as_an_experiment(server, page):
    result, url = saved(server, "waveform", knobs={"rows": 300})
    dashboard = Dashboard(page, url)
    dashboard.go("Compare")
    dashboard.tab("Sweep")
    dashboard.press("Run 12 experiments")
    wanted = sv.Study(result.data, n_jobs=1).run(QUICK.but(meta="mlr", features="labels"))
    assert written(dashboard.figure("by meta and features"))[3] == f"{wanted.scores.cv_accuracy['stack']:.1%}"
    dashboard.click("The code for this sweep")
    namespace = {}
    exec(dashboard.download("sweep.py").read_text(), namespace)
    dashboard.sees(str(namespace["sweep"]))
    dashboard.click_chart("by meta and features", 1, 1)
    expect(dashboard.box("choose one")).to_have_value("meta mlr, features labels")
    dashboard.press("Open as an experiment")
    follows(dashboard, wanted)
    expect(dashboard.box("Meta learner")).to_have_value("mlr")


def test_a_study_ends_in_its_sentence(server, page):
    result, url = saved(server, "wine")
    dashboard = Dashboard(page, url)
    dashboard.go("How it works")
    dashboard.tab("Studies")
    dashboard.click("Labels against probabilities")
    dashboard.press("Run this study")
    dashboard.sees(sv.Study(result.data, n_jobs=1).lesson("features", QUICK).sentence)


def test_a_point_of_a_search_opens_and_a_timed_search_can_be_stopped(server, page):
    result, url = saved(server, "breast_cancer")
    dashboard, found = Dashboard(page, url), sv.Study(result.data, n_jobs=1).search(QUICK.learners)
    dashboard.go("Search")
    dashboard.sees(f"Expect {found.score:.1%} accuracy")
    front = dashboard.figure("Score against cost")["data"][-1]
    dashboard.click_chart("Score against cost", front["x"][0], front["y"][0])
    learners = front["hovertext"][0].split("<br>")[0].split(", ")
    dashboard.shows("Accuracy by fold", lambda figure: figure["layout"]["yaxis"]["ticktext"][:-1], learners)

    dashboard.go("Search")
    dashboard.click("Find me a good stack")
    dashboard.press("Start the search")
    dashboard.sees("So far:")
    dashboard.press("Stop here")
    dashboard.sees("The search's choice")


def test_work_is_there_after_a_restart_and_a_deletion_can_be_undone(serve, page):
    first = serve()
    result, url = saved(first, as_upload(customers()), QUICK.but(meta="greedy"))
    dashboard = Dashboard(page, url)
    dashboard.choose("Folds", "4")
    dashboard.sees("in 4 folds")
    path = page.url.removeprefix(first.url)
    dashboard.go("Compare")
    dashboard.tab("Saved experiments")
    dashboard.type("Name", "my *best*")
    dashboard.type("Note", "keep")
    dashboard.click("Star")
    first.kill()

    dashboard = Dashboard(page, serve(workspace=first.workspace).url + path)
    follows(dashboard, sv.Study(result.data, folds=4, n_jobs=1).run(result.stack))
    expect(dashboard.box("Meta learner")).to_have_value("greedy")
    expect(dashboard.box("Folds")).to_have_value("4")
    dashboard.go("Compare")
    dashboard.tab("Saved experiments")
    expect(dashboard.box("Experiment")).to_have_value("2: ★ customers.csv, my *best*")
    page.get_by_role("button", name=re.compile("Delete$")).click()
    expect(page.locator(".st-key-deleted")).to_contain_text("2: ★ customers.csv, my *best*")
    assert len(Workspace(first.workspace).experiments()) == 1
    dashboard.press("Undo")
    expect(page.get_by_label("Note", exact=True)).to_have_value("keep")

    dashboard.press("Delete this dataset")
    dashboard.press("Delete for good")
    dashboard.sees("Nothing is saved yet")
    assert [path.name for path in first.workspace.rglob("*") if path.is_file() and "sqlite" not in path.name] == []


def test_five_visitors_at_once_get_right_answers_and_cannot_see_each_other(serve, new_page):
    server = serve(shared=True)
    uploads = [as_upload(customers(120, seed), f"visitor{seed}.csv") for seed in range(5)]
    visitors = [Dashboard(new_page(), server.url) for _ in uploads]
    for dashboard in visitors:
        dashboard.click("svm")
        dashboard.click("naive_bayes")
    for dashboard, upload in zip(visitors, uploads, strict=True):
        dashboard.upload(upload.name, upload.content)
    for dashboard, upload in zip(visitors, uploads, strict=True):
        follows(dashboard, sv.Study(sv.load(upload), n_jobs=1).run(QUICK))

    owner, other = visitors[:2]
    other.page.goto(owner.page.url)
    other.sees("There is no such experiment")
    other.box("Dataset").click()
    other.box("Dataset").fill("visitor")
    expect(other.page.get_by_role("option")).to_have_text(["visitor1.csv"])
