"""Nothing that the user did is lost or misplaced, through quick clicks, Back, other data and restarts."""

import re

import pytest
from playwright.sync_api import expect

import stackviz as sv
from stackviz.workspace import Workspace
from tests.browser.dashboard import Dashboard, saved
from tests.browser.test_experiment import as_upload, customers

TWO = sv.Stack(["lda", "naive_bayes"], meta="mean")


@pytest.fixture(scope="module")
def server(launch):
    return launch()


def linked(server, page):
    """The experiment that the address names."""
    return Workspace(server.workspace).experiment(page.url.rpartition("=")[2])


def arrives(dashboard, server, wanted):
    """Wait until the address names an experiment of this stack, pressing Run if the page asks for that."""
    for _ in range(300):
        if "experiment=" in dashboard.page.url and linked(server, dashboard.page).spec.stack == wanted:
            return dashboard.settle()
        if (run := dashboard.page.get_by_role("button", name=re.compile(r"\bRun$"))).is_visible():
            run.dispatch_event("click")
        dashboard.page.wait_for_timeout(200)
    assert linked(server, dashboard.page).spec.stack == wanted
    return None


@pytest.mark.parametrize("pause", [150, 300, 450])
def test_quick_clicks_all_count(server, page, pause):
    dashboard = Dashboard(page, saved(server, as_upload(customers(90), f"quick{pause}.csv"), TWO)[1])
    for name in ("Nearest neighbours", "Labels", "Decision tree", "Naive Bayes"):
        page.get_by_test_id("stSidebar").get_by_text(name, exact=True).dispatch_event("click")
        page.wait_for_timeout(pause)
    arrives(dashboard, server, sv.Stack(["lda", "knn", "tree"], "mean", "labels"))
    expect(page.get_by_text("does not match the controls")).to_have_count(0)


def test_back_and_forward_take_one_step_over_a_run_that_had_to_be_asked_for(server, page):
    _, url = saved(server, "synthetic", TWO, knobs={"rows": 30_000})
    dashboard = Dashboard(page, url)
    steps = page.evaluate("history.length")
    dashboard.click("Random forest")
    dashboard.press("Run")
    dashboard.press("Cancel")
    page.reload()
    dashboard.sees("does not match the controls")
    dashboard.click("Random forest")
    dashboard.choose("Meta learner", "Majority vote")
    arrives(dashboard, server, TWO.but(meta="vote"))
    assert page.evaluate("history.length") == steps + 1
    page.go_back()
    expect(dashboard.box("Meta learner")).to_have_value("Plain average")
    page.go_forward()
    expect(dashboard.box("Meta learner")).to_have_value("Majority vote")


def test_a_dataset_keeps_its_corrections_through_other_data_and_a_restart(serve, page):
    first = serve()
    upload = as_upload(customers(90))
    saved(first, "iris", TWO)
    dashboard = Dashboard(page, saved(first, upload, TWO)[1])
    dashboard.go("Data")  # where nothing runs
    dashboard.choose("Target", "plan")
    dashboard.choose("Role", "ignored")
    dashboard.choose("Dataset", "Iris")
    dashboard.sees("150 usable rows")
    first.kill()

    dashboard = Dashboard(page, serve(workspace=first.workspace).url + "/data")
    expect(dashboard.box("Dataset")).to_have_value("Iris")
    dashboard.upload(upload.name, upload.content)
    expect(dashboard.box("Target")).to_have_value("plan")
    dashboard.sees("2 columns to learn from")


def test_the_chosen_experiment_is_the_one_renamed_deleted_and_restored(server, page):
    upload = as_upload(customers(90), "library.csv")
    urls = [saved(server, upload, TWO.but(meta=meta))[1] for meta in ("mean", "vote", "mlr")]
    workspace = Workspace(server.workspace)
    newest, middle, oldest = workspace.experiments()[:3]
    dashboard = Dashboard(page, urls[-1])
    dashboard.go("Compare")
    dashboard.choose("Reference", f"{middle.number}: ")
    dashboard.tab("Saved experiments")
    for one in (oldest, middle):
        dashboard.choose("Experiment", f"{one.number}: library.csv")
        dashboard.type("Name", f"mine {one.number}")
        page.get_by_role("button", name=re.compile("Delete$")).click()
        expect(page.locator(".st-key-deleted")).to_contain_text(f"{one.number}: library.csv, mine {one.number}")
    assert workspace.experiments()[0] == newest

    page.goto(urls[1])
    dashboard.sees(f"Experiment {middle.number}, mine {middle.number}, was deleted")
    expect(page.locator(".st-key-verdict")).to_have_count(0)
    dashboard.press("Restore it")
    expect(dashboard.box("Meta learner")).to_have_value("Majority vote")
    dashboard.go("Compare")
    expect(dashboard.box("Reference")).to_have_value(f"{middle.number}: mine {middle.number}")
    dashboard.tab("Saved experiments")
    dashboard.press("Undo")
    expect(dashboard.box("Experiment")).to_have_value(f"{oldest.number}: library.csv, mine {oldest.number}")


def test_a_threshold_is_used_only_when_asked_and_only_for_its_class(server, page):
    result, url = saved(server, as_upload(customers(), "costs.csv"), TWO)
    in_use = f"use this threshold, {result.threshold(sv.Threshold(miss=3)).value:.3f}"
    dashboard = Dashboard(page, url)
    dashboard.tab("Threshold")
    dashboard.type("Cost of a miss", "3")
    assert linked(server, page).spec.threshold is None
    dashboard.press("Use this threshold")
    dashboard.sees(in_use)
    dashboard.choose("Positive class", "no")
    dashboard.sees("Your threshold is for yes")
    expect(page.get_by_text("the report use")).to_have_count(0)
    dashboard.choose("Positive class", "yes")
    dashboard.sees(in_use)
    dashboard.press("Go back to 0.5")
    dashboard.sees("Use this threshold")
    expect(page.get_by_label("Cost of a miss", exact=True)).to_have_value("3")


def test_a_study_outlives_its_cell_and_a_search_stays_in_view_and_continues(server, page):
    result, url = saved(server, as_upload(customers(90), "explored.csv"), TWO)
    sentence = sv.Study(result.data, n_jobs=1).lesson("features", TWO).sentence
    dashboard = Dashboard(page, url)
    dashboard.go("How it works")
    dashboard.tab("Studies")
    dashboard.click("Labels against probabilities")
    dashboard.press("Run this study")
    dashboard.choose("See why", "labels")
    dashboard.press("Open as an experiment")
    arrives(dashboard, server, TWO.but(features="labels"))
    page.goto(f"{server.url}/how_it_works?tab=Studies")
    dashboard.sees(sentence)

    dashboard.go("Search")
    dashboard.click("Find me a good stack")
    page.get_by_role("slider").press("End")
    dashboard.settle()
    dashboard.press("Start the search")
    dashboard.sees("So far:")
    dashboard.go("Data")
    dashboard.sees("Search for a good stack")
    dashboard.press("Stop here")
    page.goto(f"{server.url}/search")
    dashboard.click("Find me a good stack")
    dashboard.sees("The search's choice")
    dashboard.press("Continue the search")
    dashboard.press("Stop here")


def test_a_refused_upload_is_not_listed_and_a_preset_stays_with_its_data(server, page):
    dashboard = Dashboard(page, saved(server, "wine", TWO)[1])
    dashboard.upload("refused.csv", b"a,b\n")
    dashboard.sees("See how the table was read")
    dashboard.box("Dataset").click()
    expect(page.get_by_role("option").first).to_be_visible()
    expect(page.get_by_role("option", name="refused.csv")).to_have_count(0)
    page.keyboard.press("Escape")
    dashboard.press("Classic set-ups")
    dashboard.press("The iris stack")
    page.keyboard.press("Escape")
    expect(dashboard.box("Folds")).to_have_value("3")
    dashboard.go("Data")
    dashboard.upload("after.csv", as_upload(customers(90)).content)
    expect(dashboard.box("Folds")).to_have_value("5")
    expect(dashboard.box("Meta learner")).to_have_value("Weighted pool")


def test_one_back_undoes_one_change_of_page(server, page):
    dashboard = Dashboard(page, saved(server, as_upload(customers(90), "pages.csv"), TWO)[1])
    visited = []
    for name in ("Data", "Experiment", "How it works", "Experiment"):
        visited.append(page.url)
        dashboard.go(name)
        expect(page).not_to_have_url(visited[-1])
        dashboard.settle()
    for address in reversed(visited):
        page.go_back()
        dashboard.settle()
        expect(page).to_have_url(address)
