import pandas as pd
from playwright.sync_api import expect

import stackviz as sv

SCRIPT = "</script><script>window.ran=1</script>"
IMAGE = '<img src=x onerror="window.ran=1">'
LINK = '<a href="x">y</a>'


def test_the_report_draws_offline_and_users_text_stays_text(new_page, tmp_path):
    frame = sv.load("moons", knobs={"rows": 100}).frame.set_axis(["a", "b", IMAGE], axis=1)
    frame[IMAGE] = [(SCRIPT, LINK)[code] for code in pd.factorize(frame[IMAGE])[0]]
    stack = sv.Stack([sv.Learner("logistic", name=IMAGE), sv.Learner("knn", name=LINK)])
    result = sv.Study(sv.load(frame, IMAGE), folds=3, n_jobs=1).run(stack)
    sv.report(result, path := tmp_path / "report.html", sv.Threshold(miss=2))

    page, requests, errors = new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.set_content(path.read_text(encoding="utf-8"))

    charts = page.locator(".chart").count()
    assert charts >= 8
    expect(page.locator(".chart .gtitle")).to_have_count(charts)
    expect(page.locator("h1")).to_have_text(result.verdict.headline)
    expect(page.get_by_role("rowheader", name=SCRIPT)).to_be_visible()
    assert page.locator("img, .chart a").count() == 0
    assert page.evaluate("window.ran") is None
    assert [url for url in requests if not url.startswith("data:")] == []
    assert errors == []
    with page.expect_download() as download:
        page.locator("h3").get_by_role("link", name="CSV").first.click()
    assert pd.read_csv(download.value.path(), index_col=0).index.tolist() == [
        IMAGE,
        LINK,
        "Best learner of each fold",
        "Stack",
    ]
