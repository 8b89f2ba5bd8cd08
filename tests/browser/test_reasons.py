"""Why a row got its prediction, on the Errors tab and on the Predict page."""

from pathlib import Path

import pandas as pd
import pytest

import stackviz as sv
from stackviz.data import Upload
from tests.browser.dashboard import Dashboard, saved

SAMPLES = Path(__file__).parents[2] / "sample_data"
STACK = sv.Stack(["logistic", "tree"])


def stack_prediction(figure):
    return figure["data"][2]["text"][-1]


def test_an_analyst_asks_why_a_customer_was_flagged(serve, page):
    server = serve()
    table = Upload("churn.csv", (SAMPLES / "generated_churn.csv").read_bytes())
    result, url = saved(server, table, STACK, target="churn")
    dashboard = Dashboard(page, url)
    dashboard.tab("Errors")
    dashboard.choose("Row", result.data.frame.customer_id[7])
    dashboard.sees("Why row 7 got its prediction")
    held_out = result.trace(7).predictions.loc["stack", "yes"]
    dashboard.shows("What each column added", stack_prediction, f"<b>{held_out:.1%}</b>")

    new = pd.read_csv(SAMPLES / "generated_churn_new.csv").head(5)
    model = sv.Study(result.data, n_jobs=1).fit(STACK)
    actual, changed = (model.predict_proba(rows)[3, 1] for rows in (new, new.assign(support_calls=9)))
    dashboard.go("Predict")
    dashboard.upload("new.csv", new.to_csv(index=False).encode(), box=-1)
    dashboard.sees("5 predictions")
    dashboard.choose("Row to explain", new.customer_id[3])
    dashboard.choose("Change a column", "support_calls")
    dashboard.type("Try another value", "9")
    dashboard.sees(f"goes from {actual:.1%} to {changed:.1%}")
    dashboard.shows("What each column added", stack_prediction, f"<b>{changed:.1%}</b>")
    dashboard.press("Undo")
    dashboard.shows("What each column added", stack_prediction, f"<b>{actual:.1%}</b>")

    dashboard.choose("Reasons for each row", "2 reasons")
    page.locator("th", has_text="reason_1").first.wait_for(state="attached")
    dashboard.press("Download the predictions")
    found = pd.read_csv(dashboard.download("CSV"))
    assert found.reason_2_adds.tolist() == pytest.approx(model.score_rows(new, reasons=2).table.reason_2_adds.tolist())
