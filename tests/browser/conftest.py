"""A real server and a real browser. Set STACKVIZ_CHROMIUM to a browser that is not on the PATH."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
PATIENCE = 60  # seconds; only a failing test waits this long
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")

SERVE = "from stackviz.ui.serving.server import serve; serve(port=0, host='127.0.0.1', browser=False)"
COMMANDS = {
    "serve": [sys.executable, "-c", SERVE],
    "stackviz": [str(Path(sys.executable).with_name("stackviz")), "--port=0", "--host=127.0.0.1", "--no-browser"],
    "streamlit": [
        *(sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py")),
        *("--server.port=0", "--server.address=127.0.0.1", "--server.headless=true"),
    ],
}


@dataclass
class Server:
    process: subprocess.Popen
    workspace: Path
    temporary: Path  # the server's folder for temporary files
    log: Path
    url: str = ""

    def wait_for(self, pattern):
        """The first match in what the server prints."""
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, self.log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"The server never printed {pattern!r}:\n{self.log.read_text()}")
            time.sleep(0.05)
        return found

    def family(self):
        """The server's process and all that it has started."""
        with suppress(psutil.NoSuchProcess):
            if self.process.poll() is None:
                return [own := psutil.Process(self.process.pid), *own.children(recursive=True)]
        return []

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait(PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    """Like `serve`, for a server that outlives one test."""
    yield from _servers(tmp_path_factory)


@pytest.fixture
def serve(tmp_path_factory):
    """`serve(command="serve", shared=False, workspace=None, **environment)` starts a server on a free port.

    `command` is "serve", "stackviz", "streamlit" or a list of arguments. A workspace given twice makes a restart.
    """
    yield from _servers(tmp_path_factory)


def _servers(folders):
    started, temporary = [], folders.mktemp("temporary")

    def start(command="serve", shared=False, workspace=None, **environment):
        home = folders.mktemp("server")
        workspace, log = workspace or home / "workspace", home / "log"
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("STACKVIZ", "STREAMLIT"))
        }
        own = {"STACKVIZ_WORKSPACE": workspace, "STACKVIZ_SHARED": int(shared), "TMPDIR": temporary, **environment}
        with log.open("w") as output:
            process = subprocess.Popen(
                COMMANDS[command] if isinstance(command, str) else command,
                cwd=home,
                env=inherited | {name: str(value) for name, value in own.items()},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        started.append(server := Server(process, Path(workspace), temporary, log))
        server.url = server.wait_for(r"stackviz is at (http://127\.0\.0\.1:\d+)\n")[1]
        return server

    yield start
    for server in started:
        for process in server.family():
            with suppress(psutil.NoSuchProcess):
                if "resource_tracker" not in " ".join(process.cmdline()):  # it frees semaphores, then ends itself
                    process.kill()
        server.process.wait()
        print(server.log.read_text())  # shown if the test failed


@pytest.fixture(scope="module")  # Playwright holds this thread's event loop, which other tests need
def browser():
    with sync_playwright() as playwright:
        candidates = (os.environ.get("STACKVIZ_CHROMIUM", ""), *BROWSERS, playwright.chromium.executable_path)
        path = next(filter(None, map(shutil.which, candidates)), None)
        if path is None:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("NO BROWSER, so the dashboard is untested. Install Chromium, or set STACKVIZ_CHROMIUM to its path.")
        expect.set_options(timeout=PATIENCE * 1000)
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Opens a page with cookies of its own, as another person would. Takes the options of a Playwright context.

    The test fails if a page asks for anything from another host, even if the server's policy stops the request.
    """
    contexts, strays = [], []

    def watch(url):
        parts = urlsplit(url)
        if parts.scheme not in ("data", "blob") and parts.hostname != "127.0.0.1":
            strays.append(url)

    def open_page(**options):
        contexts.append(context := browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options))
        context.set_default_timeout(PATIENCE * 1000)
        context.on("request", lambda request: watch(request.url))
        context.on("console", lambda said: "Content Security Policy" in said.text and strays.append(said.text))
        page = context.new_page()
        page.on("websocket", lambda socket: watch(socket.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not strays, "The page reached for another host."


@pytest.fixture
def page(new_page):
    return new_page()
