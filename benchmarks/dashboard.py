"""Launch and click times in a real browser, beside a bare Streamlit page."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.measuring import Bench, Figure, Figures, Skipped

CLICKS = 10
OURS = [sys.executable, "-m", "stackviz", "--no-browser", "--host=127.0.0.1", "--port"]
BARE = [
    *(sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("bare_page.py"))),
    *("--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false", "--server.port"),
]
_THREE_CHARTS = "[...document.querySelectorAll('.js-plotly-plot')].filter(chart => chart._fullData).length >= 3"
_IDLE = "document.querySelector('[data-testid=stApp]').dataset.testScriptState === 'notRunning'"
# From the click until the script has ended, the first chart holds other numbers, and that frame is painted.
_CLICK = f"""async label => {{
    const drawn = () => JSON.stringify(document.querySelector('.js-plotly-plot')?.data ?? null);
    const frame = () => new Promise(requestAnimationFrame), before = drawn(), start = performance.now();
    [...document.querySelectorAll('button')].find(button => button.innerText === label).click();
    do await frame(); while ([before, 'null'].includes(drawn()) || !({_IDLE}) || !({_THREE_CHARTS}));
    await frame();
    return (performance.now() - start) / 1000;
}}"""


class Visit(NamedTuple):
    first_paint: float
    first_result: float
    click: float


def dashboard(bench: Bench) -> Figures:
    if not (path := shutil.which(os.environ.get("STACKVIZ_CHROMIUM", "chromium"))):
        raise Skipped("needs Chromium on the PATH, and the test extra")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        rounds = [[_visit(browser, command) for command in (OURS, BARE)] for _ in range(bench.repeats)]
    ours, bare = (Visit(*map(median, zip(*visits, strict=True))) for visits in zip(*rounds, strict=True))
    for measure, own, peer, must, goal in (
        ("Click to repainted charts, no new fit", ours.click, bare.click, 1.8, 1.3),
        ("Launch to first paint", ours.first_paint, bare.first_paint, 1.5, 1.2),
        ("Launch to first result, empty workspace", ours.first_result, bare.first_paint, 3, 2),
    ):
        detail = f"{own:.2f} s against {peer:.2f} s for a bare page"
        yield Figure(measure, own / peer, detail=detail, must=must, goal=goal, at_most=True)


def _visit(browser: Any, command: list[str]) -> Visit:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as home, browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page, start = context.new_page(), time.perf_counter()
        environment = os.environ | {"STACKVIZ_WORKSPACE": home}
        server = subprocess.Popen([*command, str(port)], cwd=home, env=environment, stdout=subprocess.DEVNULL)
        try:
            while not _listens(port) and server.poll() is None:
                time.sleep(0.02)
            page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
            page.wait_for_function("document.body?.innerText.includes('Experiment')")
            painted = time.perf_counter() - start
            page.wait_for_function(_THREE_CHARTS, polling=50)
            result = time.perf_counter() - start
            clicks = []
            for label in ["Labels", "Probabilities"] * (CLICKS // 2):
                page.wait_for_timeout(600)
                clicks.append(page.evaluate(_CLICK, label))
            return Visit(painted, result, median(clicks))
        finally:
            server.terminate()
            server.wait()


def _listens(port: int) -> bool:
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0
