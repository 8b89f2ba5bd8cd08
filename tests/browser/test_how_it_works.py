"""The How it works page, as a teacher clicks through it."""

from playwright.sync_api import expect

from tests.browser.dashboard import Dashboard, saved, written


def test_next_leads_through_the_steps_and_a_reload_stays_on_one(serve, page):
    result, url = saved(serve(), "iris")
    dashboard = Dashboard(page, url)
    dashboard.go("How it works")
    dashboard.sees("learns which models to trust")
    dashboard.press("Next")
    dashboard.sees("The test set (38 rows)")
    for _ in range(3):  # without waiting for the page
        page.get_by_role("button", name="Next").click()
        page.wait_for_timeout(150)
    dashboard.sees("Round 3:")
    dashboard.press("Back")
    dashboard.sees("Round 2:")
    dashboard.choose("Show as", "Labels")
    dashboard.sees("Each cell is the class")

    dashboard.go("Experiment")
    dashboard.go("How it works")
    dashboard.sees("Round 2:")

    dashboard.click("4 One row")
    dashboard.choose("Row", "70 (")
    percent = f"<b>{result.probabilities().loc[70, 'virginica']:.0%}</b>"
    assert written(dashboard.figure("The arithmetic of row 70"))[-1] == percent
    page.keyboard.press("Escape")
    dashboard.press("Next")
    page.reload()
    dashboard.sees(f"the stack's accuracy is {result.verdict.score:.1%}")
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    dashboard.press("Measure the leak")
    expect(page.get_by_role("radio", name="The leak")).to_be_checked()
