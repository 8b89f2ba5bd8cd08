"""Charts stay readable on the page."""

import stackviz as sv
from tests.browser.dashboard import Dashboard, saved

_FILLS = """() => [...document.querySelectorAll('.js-plotly-plot')]
    .filter(chart => chart.layout?.title?.text === 'Residual correlation')
    .flatMap(chart => [...chart.querySelectorAll('.cartesianlayer text, .infolayer text')])
    .map(text => `${getComputedStyle(text).fill} ${getComputedStyle(text).fillOpacity}`)"""


def test_a_clicked_matrix_keeps_the_page_s_text_colour_in_the_dark(launch, page):
    _, url = saved(launch(), "diabetes", sv.Stack(["linear", "knn"]))
    page.emulate_media(color_scheme="dark")
    Dashboard(page, url).click_chart("Residual correlation", 0, 1)
    page_colour = page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app).color")
    assert min(int(channel) for channel in page_colour.removeprefix("rgb(").removesuffix(")").split(",")) > 200
    assert set(page.evaluate(_FILLS)) == {f"{page_colour} 1"}
