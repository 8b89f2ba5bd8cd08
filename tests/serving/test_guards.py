"""The guard and the host's settings, with no socket: requests are made up, and the app behind is a stand-in."""

import asyncio
import os
import tomllib
from pathlib import Path
from unittest.mock import Mock

import pytest
import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import HTMLResponse
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

import stackviz as sv
from stackviz.ui.serving import guards, server
from stackviz.ui.serving.downloads import Downloads
from stackviz.ui.serving.guards import COOKIE, Guard, check_address, is_token
from stackviz.ui.serving.hosting import FIXED, LOOPBACK, Hosting

SECRET = "5ec2e7"
OWN_PORT, OTHER_USERS_PORT = 1, 2


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STACKVIZ_")]:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def own_sockets(monkeypatch):
    monkeypatch.setattr(guards, "is_own_connection", lambda client, _: client[1] == OWN_PORT)


def ask(shared=False, client="127.0.0.1", port=OWN_PORT, url="/", http_version="1.1", **headers):
    """The status and headers of the answer."""
    headers = {name.replace("_", "-"): value for name, value in ({"host": "localhost:8501"} | headers).items()}
    path, _, query = url.partition("?")
    scope = {"type": "http", "scheme": "http", "http_version": http_version, "headers": Headers(headers).raw}
    scope |= {"client": (client, port), "server": (LOOPBACK, 8501), "path": path, "query_string": query.encode()}
    sent = []

    async def send(message):
        sent.append(message)

    asyncio.run(Guard(HTMLResponse("page"), Hosting(shared=shared), SECRET)(scope, None, send))
    return sent[0]["status"], Headers(raw=sent[0]["headers"])


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "127.0.0.1:8501", "[::1]:8501"])
def test_the_owner_is_let_in_and_gets_no_cookie(host):
    status, headers = ask(host=host, origin=f"http://{host}")
    assert (status, headers.get("set-cookie")) == (200, None)
    assert headers["content-security-policy"].startswith("default-src 'self'")


@pytest.mark.parametrize(
    "request_",
    [
        {"host": "other.invalid"},
        {"host": "localhost.other.invalid:8501"},
        {"host": "127.0.0.1.other.invalid"},
        {"host": "localhost:8501@other.invalid"},
        {"host": ""},
        {"forwarded": "for=127.0.0.1"},
        {"x_forwarded_host": "localhost"},
        {"x_real_ip": "127.0.0.1"},
        {"client": "192.0.2.1"},
        {"http_version": "1.0"},
        {"port": OTHER_USERS_PORT},
    ],
)
def test_others_are_let_in_only_in_shared_mode_or_by_the_secret_link(request_):
    assert (ask(**request_)[0], ask(shared=True, **request_)[0]) == (403, 200)
    assert ask(url="/?key=wrong", **request_)[0] == ask(url="/?key=%C3%A9", **request_)[0] == 403
    assert ask(cookie="stackviz_key_8501=", **request_)[0] == 403
    status, headers = ask(url=f"/data?key={SECRET}&experiment=7", **request_)
    assert (status, headers["location"]) == (303, "./data?experiment=7")
    assert ask(cookie=headers["set-cookie"].partition(";")[0], **request_)[0] == 200


def test_a_download_is_served_only_to_the_visitor_whose_page_offered_it():
    offered, echoed, downloads = ForwardMsg(), ForwardMsg(), Downloads()
    offered.delta.new_element.download_button.url = "/media/abc.csv"
    echoed.delta.new_element.text.body = "/media/abc.csv"
    downloads.note("ann", offered.SerializeToString())
    downloads.note("bob", echoed.SerializeToString())
    assert [downloads.allows(visitor, "/media/abc.csv") for visitor in ("ann", "bob", None)] == [True, False, False]
    assert ask(shared=True, url="/media/abc.csv")[0] == 403


@pytest.mark.parametrize("shared", [False, True])
def test_a_page_on_another_port_of_this_machine_is_refused(shared):
    assert ask(shared, origin="http://localhost:8502")[0] == 403


def test_each_new_visitor_gets_a_random_cookie_that_scripts_cannot_read():
    first, second = (ask(shared=True)[1] for _ in range(2))
    pair, *attributes = first["set-cookie"].split("; ")
    assert is_token(pair.removeprefix(f"{COOKIE}="))
    assert {"HttpOnly", "SameSite=Lax"} <= set(attributes)
    assert first["cache-control"] == "no-store"
    assert first["set-cookie"] != second["set-cookie"]
    assert "set-cookie" not in ask(shared=True, cookie=pair)[1]
    assert "set-cookie" in ask(shared=True, cookie=f"{COOKIE}=guessable")[1]
    assert "Secure" not in attributes
    assert "Secure" in ask(shared=True, x_forwarded_proto="https")[1]["set-cookie"]


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1", "other.invalid"])
def test_any_address_but_loopback_needs_shared_mode(address, monkeypatch, capsys):
    monkeypatch.setattr(st, "App", app := Mock())  # so that nothing can listen, even if the check fails
    with pytest.raises(sv.StackvizError, match="--shared"):
        server.serve(host=address)
    app.assert_not_called()

    monkeypatch.setattr(server, "config", Mock(get_option=lambda _: address))
    with pytest.raises(SystemExit, match="2"):
        server.prepare()
    assert "STACKVIZ_SHARED" in capsys.readouterr().err

    server.serve(host=address, shared=True)
    assert app.return_value.run.call_args.kwargs["config"]["server.address"] == address


def test_no_address_at_all_means_every_address():
    with pytest.raises(sv.StackvizError, match="every address"):
        check_address(None, shared=False)


def test_both_commands_start_on_loopback_with_the_same_settings(monkeypatch):
    monkeypatch.setattr(st, "App", app := Mock())
    server.serve()
    options = app.return_value.run.call_args.kwargs["config"]
    assert (options["server.address"], options["browser.gatherUsageStats"]) == (LOOPBACK, False)
    early = tomllib.loads((Path(__file__).parents[2] / ".streamlit" / "config.toml").read_text())
    early = {f"{section}.{name}": value for section in early for name, value in early[section].items()}
    assert early.items() <= options.items()
    assert {"server.address", "server.headless", "logger.hideWelcomeMessage"} <= early.keys()

    monkeypatch.setattr(server, "config", config := Mock(get_option=early.get))
    server.prepare()
    assert early | dict(call.args for call in config.set_option.call_args_list) == options
    assert FIXED.items() <= options.items()


def test_the_environment_sets_the_terms(monkeypatch):
    for name, value in {
        "WORKSPACE": "here",
        "SHARED": "True",
        "SCHEDULER": "tcp://127.0.0.1:1",
        "QUOTA_MB": "40",
    }.items():
        monkeypatch.setenv(f"STACKVIZ_{name}", value)
    hosting = Hosting.from_environment()
    assert hosting == Hosting(Path("here"), True, "tcp://127.0.0.1:1", quota_mb=40)
    assert hosting.streamlit_options()["server.maxUploadSize"] == 10


@pytest.mark.parametrize(("name", "value"), [("SHARED", "maybe"), ("QUOTA_MB", "lots"), ("EXPIRY_HOURS", "0")])
def test_a_wrong_variable_is_named(name, value, monkeypatch):
    monkeypatch.setenv(f"STACKVIZ_{name}", value)
    with pytest.raises(sv.StackvizError, match=f"STACKVIZ_{name} must be"):
        Hosting.from_environment()
