"""The parts of Streamlit that `ui/serving` uses beyond its public API. These come first when its version is raised."""

import tomllib
from importlib.metadata import version
from inspect import signature
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from streamlit import cli_util, config
from streamlit.runtime import Runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.web.server import server, server_util

from stackviz.ui.serving.downloads import ROUTE
from stackviz.ui.serving.hosting import Hosting


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (cli_util.open_browser, ["url"]),
        (config.get_where_defined, ["key"]),
        (config.on_config_parsed, ["func", "force_connect"]),
        (config.set_option, ["key", "value"]),
        (server_util.get_display_address, ["address"]),
        (server_util.get_url, ["host_ip"]),
        (Runtime.is_active_session, ["self", "session_id"]),
        (MemoryUploadedFileManager.remove_file, ["self", "session_id", "file_id"]),
    ],
)
def test_a_function_still_takes_our_arguments(function, arguments):
    assert list(signature(function).parameters)[: len(arguments)] == arguments


def test_downloads_are_served_on_the_route_that_is_guarded():
    assert f"{server.MEDIA_ENDPOINT}/" == ROUTE


def test_streamlit_knows_every_option_that_we_set():
    assert Hosting().streamlit_options().keys() <= config.get_config_options().keys()


def test_no_newer_streamlit_than_the_tested_one_can_be_installed():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    (wanted,) = [one.specifier for one in map(Requirement, project["dependencies"]) if one.name == "streamlit"]
    major, minor, *_ = map(int, version("streamlit").split("."))
    assert f"{major}.{minor}" in wanted
    assert f"{major}.{minor + 1}" not in wanted
