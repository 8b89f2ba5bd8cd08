"""`show`: a result from a script or a notebook, in the dashboard."""

import atexit
import os
import re
import subprocess
import sys
import webbrowser
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock, Timer

from stackviz.analysis.result import Result
from stackviz.errors import SettingError, StackvizError
from stackviz.study.stored import without_code
from stackviz.workspace import Workspace

START_SECONDS = 120
STOP_SECONDS = 10


@dataclass(frozen=True)
class _Server:
    process: "subprocess.Popen[bytes]"
    address: str


_servers: dict[Path, _Server] = {}  # by workspace
_lock = Lock()


def show(
    result: Result, browser: bool = True, *, name: str | None = None, workspace: str | os.PathLike[str] | None = None
) -> str:
    """Save a result, open the dashboard on it, and give its address.

    Only predictions are saved, never code. The dashboard serves this machine alone, and stops when this process
    does. The result stays in the workspace, where `stackviz` finds it later.

    Args:
        result: Any result, your own estimators included.
        browser: Whether to open a browser.
        name: What the dashboard calls its dataset; by default, the data's own name.
        workspace: A folder in place of the usual workspace.
    """
    if not isinstance(result, Result):
        raise SettingError(f"show takes what Study.run or from_predictions returns; got {type(result).__name__}.")
    kept = Workspace(workspace or os.environ.get("STACKVIZ_WORKSPACE") or None)
    experiment = kept.save_predictions(without_code(result), name or result.data.name)
    with _lock:
        if kept.folder not in _servers or _servers[kept.folder].process.poll() is not None:
            _servers[kept.folder] = _start(kept.folder)
        address = f"{_servers[kept.folder].address}/?experiment={experiment.id}"
    if browser:
        webbrowser.open(address)
    return address


@atexit.register
def stop() -> None:
    """Stop the dashboards that `show` has started."""
    while _servers:
        _stop(_servers.popitem()[1].process)


def _start(folder: Path) -> _Server:
    with TemporaryFile() as errors:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "stackviz.ui.serving.tethered", str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=os.environ | {"STACKVIZ_SHARED": "0", "STACKVIZ_SCHEDULER": ""},
            start_new_session=True,  # interrupting a notebook's cell must not stop it
        )
        assert process.stdout is not None
        timer = Timer(START_SECONDS, process.kill)
        timer.start()
        try:
            for line in process.stdout:
                if found := re.search(rb"http://\S+", line):
                    return _Server(process, found.group().decode())
        except KeyboardInterrupt:
            _stop(process)
            raise
        finally:
            timer.cancel()
        _stop(process)
        errors.seek(0)
        cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
    raise StackvizError(f"The result is saved, but the dashboard did not start. {cause}")


def _stop(process: "subprocess.Popen[bytes]") -> None:
    try:
        process.communicate(timeout=STOP_SECONDS)  # which closes its input
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
