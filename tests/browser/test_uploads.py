"""Uploads that are read in a child process, in a real browser."""

import gzip

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from stackviz.export.tables import table_file
from tests.browser.dashboard import Dashboard, saved


def test_a_workbook_is_read_after_a_damaged_upload(serve, page):
    dashboard = Dashboard(page, saved(serve(), "iris")[1])
    dashboard.upload("broken.gz", gzip.compress(b"a,b\n1,2\n")[:-12])
    expect(page.get_by_role("alert").first).to_contain_text("cut short")
    table = pd.DataFrame({"size": np.random.default_rng(0).normal(size=60), "outcome": ["won", "lost"] * 30})
    dashboard.upload("games.xlsx", table_file(table, "excel").content)
    dashboard.sees("2 classes in “outcome”")
