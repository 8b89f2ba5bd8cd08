"""Starts and stops the dashboard. `stackviz` and `streamlit run app.py` both come through `prepare`."""

import asyncio
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Thread, current_thread, main_thread
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from streamlit import cli_util, config
from streamlit.web.server import server_util

from stackviz.errors import SettingError, StackvizError
from stackviz.folders import remove_table_folders
from stackviz.ui.serving import visitors, warmup
from stackviz.ui.serving.guards import KEY, Guard, check_address, new_token
from stackviz.ui.serving.hosting import LOOPBACK, Hosting

SCRIPT = Path(__file__).parents[1] / "main.py"
SWEEP_SECONDS = 60
EXIT_SECONDS = 2  # that threads get to finish once the server has stopped


def serve(
    port: int | None = None,
    host: str | None = None,
    browser: bool = True,
    workspace: str | os.PathLike[str] | None = None,
    shared: bool = False,
    scheduler: str | None = None,
) -> None:
    """Serve the dashboard until it is stopped, which ends the process. With no port, the first free from 8501."""
    usual = Hosting.from_environment()
    hosting = replace(
        usual,
        workspace=Path(workspace) if workspace else usual.workspace,
        shared=shared or usual.shared,
        scheduler=scheduler or usual.scheduler,
    )
    address = host or LOOPBACK
    check_address(address, hosting.shared)
    if port is not None and not 0 <= port < 2**16:
        raise SettingError(f"The port must be from 0 to 65535; got {port}.")
    options = hosting.streamlit_options() | {"server.address": address}
    if port is not None:
        options["server.port"] = port
    try:
        with suppress(KeyboardInterrupt):
            st.App(SCRIPT, **_parts(hosting, browser)).run(config=options)
    except OSError as error:
        raise SettingError(f"Cannot listen on {address}: {error.strerror}.") from error


def prepare() -> dict[str, Any]:
    """Configure a server that `streamlit run` has begun, and give the arguments for its `st.App`."""
    try:
        hosting = Hosting.from_environment()
        check_address(config.get_option("server.address"), hosting.shared)
    except StackvizError as error:
        print(error, file=sys.stderr)
        raise SystemExit(2) from None
    # Our config file says headless, to keep Streamlit quiet. Only a flag or a variable says that the user means it.
    browser = config.get_where_defined("server.headless").endswith(".toml") or not config.get_option("server.headless")

    def configure() -> None:
        for name, value in hosting.streamlit_options().items():
            config.set_option(name, value)

    configure()
    config.on_config_parsed(configure, force_connect=True)  # Streamlit starts afresh when a config file changes
    return _parts(hosting, browser and not hosting.shared)


def _parts(hosting: Hosting, browser: bool) -> dict[str, Any]:
    secret = new_token()
    return {
        "lifespan": partial(_lifespan, hosting, secret, browser),
        "middleware": [Middleware(Guard, hosting, secret)],
        "on_script_error": _show_cause,
    }


@asynccontextmanager
async def _lifespan(hosting: Hosting, secret: str, browser: bool, _: st.App) -> AsyncIterator[None]:
    register = visitors.admit(hosting)
    sweeper = asyncio.create_task(_keep_sweeping(register))
    _stop_alike_on_every_signal()
    warmup.start(local_workers=hosting.scheduler is None)
    _announce(hosting, secret, browser)
    try:
        yield
    finally:
        sweeper.cancel()
        Thread(target=_exit_soon, daemon=True).start()
        register.close()


async def _keep_sweeping(register: visitors.Register) -> None:
    while True:
        await asyncio.to_thread(register.sweep)
        await asyncio.sleep(SWEEP_SECONDS)


def _announce(hosting: Hosting, secret: str, browser: bool) -> None:
    address = server_util.get_display_address(config.get_option("server.address") or "localhost")
    url = server_util.get_url(f"[{address}]" if ":" in address else address)
    if hosting.shared:
        others = "Each visitor has a private workspace."
    else:
        others = f"Anyone but you needs this secret link, which opens your workspace: {url}/?{KEY}={secret}"
    print(f"stackviz is at {url}\n{others}\nPress Ctrl-C to stop it.", flush=True)
    if browser:
        with suppress(OSError):  # no browser here; the address is printed
            cli_util.open_browser(url)  # without the secret: other users can read a command's arguments


def _show_cause(error: Exception) -> bool:
    """A mistake that the user can mend is shown as plain text. Of any other, the page says only that it happened."""
    if isinstance(error, StackvizError):
        st.text(str(error))
    return isinstance(error, StackvizError)


def _stop_alike_on_every_signal() -> None:
    """Uvicorn raises its signal again once it has stopped, and any but Ctrl-C would then skip Python's clean-up."""
    if current_thread() is main_thread():
        for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
            number = getattr(signal, name)
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))


def _exit_soon() -> None:
    """Python waits for every thread, and one that is inside a long computation cannot be interrupted."""
    time.sleep(EXIT_SECONDS)
    for child in multiprocessing.active_children():
        child.terminate()
    remove_table_folders(own=True)
    os._exit(0)
