"""Where a workspace lives. The server needs to know before the slow libraries have loaded."""

from contextlib import suppress
from os import PathLike
from pathlib import Path

from platformdirs import user_data_path

from stackviz.errors import StackvizError


def workspace_folder(given: str | PathLike[str] | None) -> Path:
    """The folder given, or else stackviz's own in the user's data folder."""
    return user_data_path("stackviz", appauthor=False) if given is None else Path(given).expanduser().resolve()


def private_folder(folder: Path) -> None:
    """Make a folder that only this user can enter. One that already holds files keeps its permissions."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077 and not any(folder.iterdir()):
            with suppress(PermissionError):  # a mounted volume may be someone else's
                folder.chmod(0o700)
    except OSError as error:
        raise StackvizError(f"The workspace's folder cannot be made: {error.strerror}.") from error
