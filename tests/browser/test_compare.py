"""The Compare and Search pages, the workspace and other visitors, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

import stackviz as sv
from stackviz.session.presets import OPENING
from stackviz.workspace import Workspace
from tests.browser.dashboard import QUICK, Dashboard, saved, written
from tests.browser.test_experiment import as_upload, customers, follows, labels


@pytest.fixture(scope="module")
def server(launch):
    return launch()


def test_a_lone_experiment_gets_rivals_and_only_those_on_the_same_folds_are_paired(server, page):
    pooled, url = saved(server, "moons")
    saved(server, "diabetes", sv.Stack(["linear"]))
    dashboard = Dashboard(page, url)
    dashboard.go("Compare")
    dashboard.press("Plain average on top")
    averaged = sv.Study(pooled.data, n_jobs=1).run(QUICK.but(meta="mean"))
    both = sv.compare({"1: Weighted pool over 3 learners": pooled, "3: Plain average": averaged})
    expect(page.locator(".st-key-conclusion")).to_have_text(both.sentence("3: Plain average"))
    change = (averaged.confusion() - pooled.confusion()).to_numpy().ravel()
    dashboard.shows(
        "Difference of the confusion", lambda f: [int(t.replace("−", "-")) for t in written(f)], list(change)
    )

    dashboard.go("Experiment")
    dashboard.choose("Folds", "3")
    follows(dashboard, sv.Study(pooled.data, folds=3, n_jobs=1).run(QUICK))
    dashboard.go("Compare")
    dashboard.sees(re.compile("“4: 3 folds” and .* so they are not paired"))
    assert len(dashboard.figure("Gain over the reference")["layout"]["annotations"]) == 1
    dashboard.press("Choose experiments")
    dashboard.choose("Experiments", "2: diabetes")
    dashboard.sees("Left out 2: no metric compares a regression with a classification")


def test_a_cell_of_a_sweep_opens_as_an_experiment(server, page):
    result, url = saved(server, "waveform", knobs={"rows": 300})
    dashboard = Dashboard(page, url)
    dashboard.go("Compare")
    dashboard.tab("Sweep")
    dashboard.press("Run 12 experiments")
    wanted = sv.Study(result.data, n_jobs=1).run(QUICK.but(meta="mlr", features="labels"))
    title = wanted.stack.meta_title(result.data.task)
    assert written(dashboard.figure("Accuracy by setting"))[3] == f"{wanted.scores.cv_accuracy['stack']:.1%}"
    dashboard.click("The code for this sweep")
    namespace = {}
    exec(dashboard.download("sweep.py").read_text(), namespace)
    expect(page.locator(".st-key-conclusion")).to_have_text(str(namespace["sweep"]))
    assert str(namespace["sweep"]).startswith(f"Expect {namespace['sweep'].score:.1%}")
    dashboard.click_chart("Accuracy by setting", 1, 1)
    expect(dashboard.box("choose one")).to_have_value(f"Meta learner: {title}; Meta learner input: labels")
    dashboard.press("Open as an experiment")
    follows(dashboard, wanted)
    expect(dashboard.box("Meta learner")).to_have_value(title)


def test_a_subset_of_a_search_opens_by_a_click_or_from_a_box(server, page):
    result, url = saved(server, "breast_cancer")
    dashboard = Dashboard(page, url)
    found = sv.Study(result.data, n_jobs=1).search(QUICK.learners)
    dashboard.go("Search")
    for expected in (found.interval, found.smallest_interval):
        dashboard.sees(f"Expect {expected.value:.1%} accuracy ({expected.low:.1%} to {expected.high:.1%})")
    front = dashboard.figure("Score against cost")["data"][-1]
    dashboard.click_chart("Score against cost", front["x"][0], front["y"][0])
    dashboard.shows("Accuracy by fold", lambda figure: labels(figure)[0], front["hovertext"][0].split("<br>")[0])

    dashboard.go("Search")
    dashboard.choose("choose a subset", ": Nearest neighbours, Decision tree")
    dashboard.press("Open as an experiment")
    dashboard.shows("Accuracy by fold", lambda figure: labels(figure)[:2], ["Nearest neighbours", "Decision tree"])


def test_work_is_there_after_a_restart_and_a_deletion_can_be_undone(serve, page):
    first = serve()
    result, url = saved(first, as_upload(customers()), QUICK.but(meta="greedy"))
    dashboard = Dashboard(page, url)
    dashboard.choose("Folds", "4")
    in_four = sv.Study(result.data, folds=4, n_jobs=1).run(result.stack)
    follows(dashboard, in_four)
    path = page.url.removeprefix(first.url)
    dashboard.go("Compare")
    dashboard.tab("Saved experiments")
    dashboard.type("Name", "my *best*")
    dashboard.type("Note", "keep")
    dashboard.click("Star")
    first.kill()

    dashboard = Dashboard(page, serve(workspace=first.workspace).url + path)
    follows(dashboard, in_four)
    expect(dashboard.box("Meta learner")).to_have_value("Greedy selection")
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
    *kept, dropped = OPENING.stack.learners
    for dashboard in visitors:
        dashboard.click(dropped.title)
    for dashboard, upload in zip(visitors, uploads, strict=True):
        dashboard.upload(upload.name, upload.content)
    for dashboard, upload in zip(visitors, uploads, strict=True):
        follows(dashboard, sv.Study(sv.load(upload), n_jobs=1).run(sv.Stack(kept)))

    owner, other = visitors[:2]
    other.page.goto(owner.page.url)
    other.sees("There is no such experiment")
    other.box("Dataset").click()
    other.box("Dataset").fill("visitor")
    expect(other.page.get_by_role("option")).to_have_text(["visitor1.csv"])
