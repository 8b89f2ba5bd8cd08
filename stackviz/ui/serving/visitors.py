"""Whose dashboard this is: the owner's, or in shared mode that of the visitor who holds the cookie."""

import hashlib
import logging
import math
import os
import shutil
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from threading import Lock, RLock
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from stackviz.errors import StackvizError
from stackviz.folders import private_folder, workspace_folder
from stackviz.ui.serving import warmup
from stackviz.ui.serving.guards import COOKIE, is_token, new_token
from stackviz.ui.serving.hosting import Hosting

if TYPE_CHECKING:
    from stackviz.engine.scheduler import Scheduler
    from stackviz.workspace import Workspace

Kept = TypeVar("Kept")

# Seconds of absence after which a visitor gives up:
RESTS_AFTER = 30 * 60  # their memory
YIELDS_MEMORY_AFTER = 2 * 60  # their memory, if a newcomer needs it
YIELDS_FILES_AFTER = 60 * 60  # their files, if a newcomer needs the place
GUEST = "guest-"  # begins the folder's name of a visitor without a cookie
FULL = "This server has as many visitors as it can hold. Please try again in a few minutes."


class Visitor:
    """One person's workspace, and what they keep in memory from one page load to the next.

    Attributes:
        memory_bytes: Their share of the memory, which is infinite unless the server is shared.
    """

    def __init__(self, folder: Path, hosting: Hosting) -> None:
        self.shared = hosting.shared
        self.memory_bytes = hosting.memory_mb * 2**20 if hosting.shared else math.inf
        self._folder = folder
        self._hosting = hosting
        self._kept: dict[Hashable, Any] = {}
        self._making: dict[Hashable, RLock] = {}

    @property
    def workspace(self) -> "Workspace":
        """Their saved work, opened on first use."""
        return self.kept(Visitor, self._open_workspace)

    @cached_property
    def scheduler(self) -> "Scheduler":
        """Where their fits run. On a shared server it holds them to their allowance of time and memory."""
        warmup.ready()
        from stackviz.engine.allowance import Allowance
        from stackviz.engine.runner import Runner

        pool = Runner(scheduler=self._hosting.scheduler).pool
        if not self.shared:
            return pool
        return pool.within(Allowance(self._hosting.compute_minutes * 60, self.memory_bytes))

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """The one object under this key, made on first use. A slow `make` holds up no other key."""
        self.touch()  # a page that only polls a long run is still a visit
        kept = self._kept
        with self._making.setdefault(key, RLock()):
            if key not in kept:
                kept[key] = make()
            found: Kept = kept[key]
            return found

    def touch(self) -> None:
        """Date the folder, which is how a shared server knows when this visitor was last here."""
        if self.shared:
            with suppress(OSError):
                os.utime(self._folder)

    def close(self) -> None:
        """Close whatever can be closed, newest first, and let go of everything."""
        kept = self._kept
        self._kept = {}
        for thing in reversed(list(kept.values())):
            try:
                if callable(close := getattr(thing, "close", None)):
                    close()
            except Exception:  # the others must still be closed
                logging.getLogger(__name__).exception("Could not close %s", type(thing).__name__)

    def _open_workspace(self) -> "Workspace":
        warmup.ready()
        from stackviz.engine.costs import available_memory
        from stackviz.workspace import Workspace

        if not self.shared:
            return Workspace(self._folder)
        memory = min(available_memory() / self._hosting.active_visitors, self.memory_bytes) / 4
        return Workspace(self._folder, quota_bytes=self._hosting.quota_mb * 2**20, memory_bytes=memory)


class Register:
    """Everyone that a server knows. A visitor's folder is named by a hash of the cookie.

    A guest is a visitor without a cookie. They cannot come back once their page is closed or reloaded, so from then on
    their place goes to whoever needs it.
    """

    def __init__(self, hosting: Hosting) -> None:
        self.hosting = hosting
        self._root = workspace_folder(hosting.workspace)
        self._active: dict[Path, Visitor] = {} if hosting.shared else {self._root: Visitor(self._root, hosting)}
        self._page_is_open: dict[Path, Callable[[], bool]] = {}  # for each guest
        self._lock = Lock()

    @property
    def owner(self) -> Visitor:
        """The one user of a private server."""
        return self._active[self._root]

    def visitor(self, token: str, page_is_open: Callable[[], bool] | None = None) -> Visitor:
        """The holder of a token; a guest, given `page_is_open`. Raises `StackvizError` if there is no room."""
        name = hashlib.sha256(token.encode()).hexdigest()[:32]
        folder = self._root / "visitors" / (GUEST + name if page_is_open else name)
        with self._lock:
            if folder.exists() and self._has_expired(folder):
                self._remove(folder)
            if folder not in self._active:
                self._make_room(folder)
                self._active[folder] = Visitor(folder, self.hosting)
            if page_is_open:
                self._page_is_open[folder] = page_is_open
            for level in (self._root, folder.parent, folder):
                private_folder(level)
            self._active[folder].touch()
            return self._active[folder]

    def sweep(self) -> None:
        """Remove the files of visitors who have expired, and free the memory of those who have left."""
        with self._lock:
            for folder in self._folders():
                if self._has_expired(folder):
                    self._remove(folder)
                elif self._away(folder) > RESTS_AFTER:
                    self._rest(folder)

    def close(self) -> None:
        """Cancel everyone's work, and close their workspaces."""
        with self._lock:
            for visitor in self._active.values():
                visitor.close()

    def _make_room(self, newcomer: Path) -> None:
        if len(self._active) >= self.hosting.active_visitors or len(self._folders()) >= self.hosting.visitors:
            for folder in filter(self._is_departed_guest, self._folders()):
                if folder != newcomer:
                    self._remove(folder)
        if len(self._active) >= self.hosting.active_visitors:
            self._rest(self._longest_away(list(self._active), YIELDS_MEMORY_AFTER))
        if not newcomer.exists() and len(folders := self._folders()) >= self.hosting.visitors:
            self._remove(self._longest_away(folders, YIELDS_FILES_AFTER))

    def _longest_away(self, folders: list[Path], at_least: float) -> Path:
        folder = max(folders, key=self._away)
        if self._away(folder) < at_least:
            raise StackvizError(FULL)
        return folder

    def _folders(self) -> list[Path]:
        return list(self._root.glob("visitors/*" + "[0-9a-f]" * 32))

    def _away(self, folder: Path) -> float:
        with suppress(OSError):
            return time.time() - folder.stat().st_mtime
        return float("inf")

    def _is_departed_guest(self, folder: Path) -> bool:
        page_is_open = self._page_is_open.get(folder, lambda: False)  # unknown after a restart
        return folder.name.startswith(GUEST) and not page_is_open()

    def _has_expired(self, folder: Path) -> bool:
        if self._is_departed_guest(folder) and self._away(folder) > RESTS_AFTER:
            return True
        return self._away(folder) > self.hosting.expiry_hours * 3600

    def _rest(self, folder: Path) -> None:
        if visitor := self._active.pop(folder, None):
            visitor.close()

    def _remove(self, folder: Path) -> None:
        self._rest(folder)
        self._page_is_open.pop(folder, None)
        shutil.rmtree(folder, ignore_errors=True)


_register: Register | None = None


def admit(hosting: Hosting) -> Register:
    """Start serving on these terms."""
    global _register
    _register = Register(hosting)
    return _register


def current() -> Visitor:
    """The visitor that this script is running for. Raises `StackvizError` if a shared server is full."""
    if _register is None:
        raise StackvizError("Start the dashboard with `stackviz` or `streamlit run app.py`, which guard it.")
    if not _register.hosting.shared:
        return _register.owner
    token = st.context.cookies.get(COOKIE)
    if token is not None and is_token(token):
        return _register.visitor(token)
    context = get_script_run_ctx()
    assert context is not None
    page_is_open = partial(runtime.get_instance().is_active_session, context.session_id)
    return _register.visitor(st.session_state.setdefault(COOKIE, new_token()), page_is_open)
