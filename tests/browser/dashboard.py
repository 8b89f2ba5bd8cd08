"""The dashboard as a user handles it, and what its charts really hold."""

import re

from playwright.sync_api import expect

import stackviz as sv
from stackviz.data import Upload
from stackviz.study import Spec
from stackviz.workspace import Workspace

QUICK = sv.Stack(["logistic", "knn", "tree"])

_SETTLED = """() => document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
    && !document.querySelector('[data-stale=true]')"""
_FIGURE = """title => {
    const chart = [...document.querySelectorAll('.js-plotly-plot')].find(c => c.layout?.title?.text.includes(title));
    return chart && JSON.parse(JSON.stringify({data: chart.data, layout: chart.layout}));
}"""
_PLACE = """([title, x, y]) => {
    const chart = [...document.querySelectorAll('.js-plotly-plot')].find(c => c.layout?.title?.text.includes(title));
    chart.scrollIntoView({block: 'center'});
    const box = chart.getBoundingClientRect(), {xaxis, yaxis} = chart._fullLayout;
    return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)];
}"""


def saved(server, source, stack=QUICK, **options):
    """Run an experiment here and put it in the server's workspace. Gives its result and its address."""
    workspace = Workspace(server.workspace)
    data = sv.load(source, **options)
    name, source = (source.name, workspace.add_upload(source)) if isinstance(source, Upload) else (source, source)
    result = sv.Study(data, n_jobs=1).run(stack)
    experiment = workspace.save(result, Spec(data=name, options=data.options, stack=result.stack), source)
    return result, f"{server.url}/?experiment={experiment.id}"


class Dashboard:
    def __init__(self, page, url):
        self.page = page
        page.goto(url)
        self.sees("Base learners")

    def settle(self):
        self.page.wait_for_timeout(120)  # for the click to reach the server
        self.page.wait_for_function(_SETTLED)
        assert self.page.get_by_test_id("stException").count() == 0

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=re.compile(f"{re.escape(name)}")).first.click()
        self.settle()

    def click(self, text):
        self.page.get_by_text(text, exact=True).first.click()
        self.settle()

    def go(self, name):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=name).last.click()
        self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.settle()

    def box(self, label):
        return self.page.get_by_role("combobox", name=re.compile(f"{label}$")).first

    def choose(self, label, option):
        self.box(label).scroll_into_view_if_needed()
        self.page.wait_for_timeout(100)  # a scroll that ends after the click would close the list
        self.box(label).click()
        self.box(label).fill(option)
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def type(self, label, text):
        field = self.page.get_by_label(label, exact=True).first
        field.fill(text)
        field.press("Enter")
        self.settle()

    def upload(self, name, content, box=0):
        file = {"name": name, "mimeType": "text/csv", "buffer": content}
        self.page.locator("input[type=file]").nth(box).set_input_files(file)

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        return started.value.path()

    def figure(self, title):
        return self.page.wait_for_function(_FIGURE, arg=title).json_value()

    def shows(self, title, read, expected):
        """Wait until what `read` takes from a chart is as expected."""
        for _ in range(300):
            if (found := read(self.figure(title))) == expected:
                return
            self.page.wait_for_timeout(100)
        assert found == expected

    def click_chart(self, title, x, y):
        self.figure(title)
        self.settle()
        x, y = self.page.evaluate(_PLACE, [title, x, y])
        self.page.mouse.move(x - 2, y)
        self.page.wait_for_timeout(150)  # Plotly takes a click only for the point that it has hovered
        self.page.mouse.click(x, y, delay=30)
        self.settle()


def written(figure):
    """The numbers in a matrix's cells, row by row."""
    return figure["data"][-1]["text"]
