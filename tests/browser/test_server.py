"""The real server, under both launch commands: who gets in, what visitors see of each other, and how it stops."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from stackviz.data.limits import MAX_BYTES
from stackviz.ui.serving.guards import COOKIE
from tests.browser.dashboard import Dashboard
from tests.engine.tables import wait_for

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

PROBE = Path(__file__).with_name("probe.py")
WITH_PROBE = [
    sys.executable,
    "-c",
    f"from stackviz.ui.serving import server; server.SCRIPT = {str(PROBE)!r}; server.serve(0, '127.0.0.1', False)",
]


def status(server, path="/", **headers):
    connection = HTTPConnection(urlsplit(server.url).netloc, timeout=60)
    connection.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
    return connection.getresponse().status


AS_ANOTHER_USER = """
import http.cookiejar, os, sys, urllib.request, encodings.idna
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
os.setuid(65534)
try:
    print(opener.open(sys.argv[1]).status)
except urllib.error.HTTPError as error:
    print(error.status, error.read().decode())
"""


@pytest.fixture
def nginx(tmp_path):
    """`nginx(server)` puts a real nginx before it, set up as docs/serving.md says, and gives its address."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no nginx.")
    started = []

    def start(server, directives=""):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        manual = (Path(__file__).parents[2] / "docs" / "serving.md").read_text()
        location = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1].replace("http://127.0.0.1:8501", server.url)
        location = location.replace("{", "{" + directives, 1)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = " ".join(f"{kind}_temp_path {tmp_path / kind};" for kind in kinds)
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} "
            f"http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port}; {location} }} }}"
        )
        started.append(subprocess.Popen([program, "-e", "stderr", "-p", tmp_path, "-c", tmp_path / "nginx.conf"]))
        wait_for((tmp_path / "pid").exists)
        return f"http://127.0.0.1:{port}"

    yield start
    for process in started:
        process.terminate()
        process.wait()


def secret_link(server):
    return server.wait_for(r"secret link.*(http://\S+)\n")[1]


def survivors(processes, seconds=10):
    """Those that are still running after a while. An orphan that nobody has reaped is not running."""

    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + seconds
    while (left := list(filter(runs, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left


@pytest.mark.parametrize("command", ["stackviz", "streamlit"])
def test_each_command_serves_the_guarded_and_themed_dashboard(serve, page, command):
    server = serve(command)
    listening = [one.laddr.ip for one in server.family()[0].net_connections() if one.status == psutil.CONN_LISTEN]
    assert listening == ["127.0.0.1"]
    assert status(server) == status(server, Host="localhost") == 200
    assert status(server, Host="other.invalid") == status(server, "/_stcore/health", Host="other.invalid") == 403
    assert status(server, X_Forwarded_For="127.0.0.1") == 403
    stream = server.url.replace("http", "ws") + "/_stcore/stream"
    with pytest.raises(InvalidStatus, match="403"), connect(stream, additional_headers={"Via": "proxy"}, proxy=None):
        pass

    page.goto(server.url)
    expect(page).to_have_title(re.compile("stackviz"))
    expect(page.locator("html")).to_have_css("font-size", "15px")  # from the theme
    expect(page.get_by_test_id("stAppDeployButton")).to_have_count(0)
    assert COOKIE not in [cookie["name"] for cookie in page.context.cookies()]

    family = server.family()
    server.stop()
    assert not survivors(family)


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root can act as a second user")
@pytest.mark.parametrize("command", ["stackviz", "streamlit"])
def test_another_user_of_the_machine_gets_in_only_by_the_secret_link(serve, command):
    def visit(url):
        return subprocess.check_output([sys.executable, "-c", AS_ANOTHER_USER, url], text=True)

    server = serve(command)
    assert re.match(r"403 .* secret link that is printed in the terminal", visit(server.url))
    assert visit(f"{server.url}/_stcore/health").startswith("403")
    assert visit(secret_link(server)) == "200\n"
    assert status(server) == 200


def test_behind_nginx_a_private_server_wants_the_secret_link(serve, nginx, page):
    server = serve(WITH_PROBE)
    address = nginx(server)
    assert page.goto(address).status == 403
    page.goto(secret_link(server).replace(server.url, address))
    expect(page.get_by_text("Holds: []")).to_be_visible()
    assert "key" not in page.url


def test_behind_nginx_visitors_keep_their_uploads_and_downloads_apart(serve, nginx, new_page):
    address = nginx(serve(WITH_PROBE, shared=True))
    ann, bob = new_page(), new_page()
    ann.goto(f"{address}?transfers=1")
    ann.locator("input[type=file]").set_input_files({"name": "ann.csv", "mimeType": "text/csv", "buffer": b"a,b"})
    expect(ann.get_by_text("Holds: [ann.csv]")).to_be_visible()
    expect(ann.get_by_text("Files in Streamlit's memory: 0")).to_be_visible()
    bob.goto(address)
    expect(bob.get_by_text("Holds: []")).to_be_visible()
    for label in ("Ready", "Deferred"):
        with ann.expect_download() as download:
            ann.get_by_role("button", name=label).click()
        assert download.value.path().read_text() == f"{label.lower()} rows"
        assert [page.request.get(download.value.url).status for page in (ann, bob)] == [200, 403]


def test_reloads_behind_a_host_that_strips_cookies_do_not_fill_a_shared_server(serve, nginx, page):
    address = nginx(serve(WITH_PROBE, shared=True, STACKVIZ_VISITORS=2), 'proxy_set_header Cookie "";')
    for reload in range(4):
        page.goto(f"{address}?upload={reload}.csv")
        expect(page.get_by_text(f"Holds: [{reload}.csv]")).to_be_visible()


def test_the_first_paint_needs_no_slow_library():
    code = "import sys, stackviz.ui.serving.server; print(*{'sklearn', 'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_visitors_keep_their_own_uploads_and_see_no_others(serve, new_page):
    server = serve(WITH_PROBE, shared=True)
    ann, bob = new_page(), new_page()
    ann.goto(f"{server.url}?upload=ann.csv")
    expect(ann.get_by_text("Holds: [ann.csv]")).to_be_visible()
    bob.goto(f"{server.url}?upload=bob.csv")
    expect(bob.get_by_text("Holds: [bob.csv]")).to_be_visible()
    ann.goto(server.url)
    expect(ann.get_by_text("Holds: [ann.csv]")).to_be_visible()
    assert COOKIE not in ann.evaluate("document.cookie")
    assert status(server, Host="other.invalid", X_Forwarded_For="127.0.0.1") == 200
    assert [path.name for path in server.workspace.iterdir()] == ["visitors"]

    ann.goto(f"{server.url}?fail=1")
    expect(ann.get_by_test_id("stException")).to_be_visible()
    assert not re.search("a secret|probe.py", ann.locator("body").inner_text())


def test_a_server_that_is_killed_or_stopped_in_mid_run_leaves_nothing(serve, page):
    def in_mid_run():
        server = serve(WITH_PROBE)
        page.goto(f"{server.url}?run=1")
        expect(page.get_by_text(f"Uploads up to {MAX_BYTES // 2**20} MB")).to_be_visible()
        server.wait_for("A worker is busy")
        return server, server.family(), set(server.temporary.glob("stackviz-*"))

    killed, family, orphaned = in_mid_run()
    assert len(family) > 1
    assert orphaned
    killed.kill()
    assert not survivors(family)

    stopped, family, own = in_mid_run()
    assert own
    assert not own & orphaned
    start = time.monotonic()
    stopped.stop(signal.SIGTERM)
    assert time.monotonic() - start < 10
    assert not survivors(family)
    assert not list(stopped.temporary.iterdir())
    assert "The kept object was closed" in stopped.log.read_text()


def test_a_visitor_whose_time_is_used_up_is_told_so_on_the_page(serve, page):
    dashboard = Dashboard(page, serve(shared=True, STACKVIZ_COMPUTE_MINUTES=0.0001).url)
    page.wait_for_function("document.querySelectorAll('.js-plotly-plot').length >= 2")
    dashboard.choose("Folds", "3")
    dashboard.sees("minutes of computing an hour")
