"""Whose dashboard this is: the owner's, or in shared mode that of the visitor who holds the cookie."""

import hashlib
import logging
import os
import shutil
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from threading import Lock, RLock
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

from stackviz.errors import StackvizError
from stackviz.folders import private_folder, workspace_folder
from stackviz.ui.serving import warmup
from stackviz.ui.serving.guards import COOKIE, is_token, new_token
from stackviz.ui.serving.hosting import Hosting

if TYPE_CHECKING:
    from stackviz.workspace import Workspace

Kept = TypeVar("Kept")

# Seconds of absence after which a visitor gives up:
RESTS_AFTER = 30 * 60  # their memory
YIELDS_MEMORY_AFTER = 2 * 60  # their memory, if a newcomer needs it
YIELDS_FILES_AFTER = 60 * 60  # their files, if a newcomer needs the place
FULL = "This server has as many visitors as it can hold. Please try again in a few minutes."


class Visitor:
    """One person's workspace, and what they keep in memory from one page load to the next."""

    def __init__(self, folder: Path, hosting: Hosting) -> None:
        self.shared, self.scheduler = hosting.shared, hosting.scheduler
        self._folder, self._hosting = folder, hosting
        self._kept: dict[Hashable, Any] = {}
        self._making: dict[Hashable, RLock] = {}

    @property
    def workspace(self) -> "Workspace":
        return self.kept(Visitor, self._open_workspace)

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
        kept, self._kept = self._kept, {}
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
        memory = available_memory() / 4 / self._hosting.active_visitors
        return Workspace(self._folder, quota_bytes=self._hosting.quota_mb * 2**20, memory_bytes=memory)


class Register:
    """Everyone that a server knows. A visitor's folder is named by a hash of the cookie."""

    def __init__(self, hosting: Hosting) -> None:
        self.hosting = hosting
        self._root = workspace_folder(hosting.workspace)
        self._active: dict[Path, Visitor] = {} if hosting.shared else {self._root: Visitor(self._root, hosting)}
        self._lock = Lock()

    @property
    def owner(self) -> Visitor:
        return self._active[self._root]

    def visitor(self, token: str) -> Visitor:
        folder = self._root / "visitors" / hashlib.sha256(token.encode()).hexdigest()[:32]
        with self._lock:
            if folder.exists() and self._has_expired(folder):
                self._remove(folder)
            if folder not in self._active:
                self._make_room(folder)
                self._active[folder] = Visitor(folder, self.hosting)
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
        with self._lock:
            for visitor in self._active.values():
                visitor.close()

    def _make_room(self, newcomer: Path) -> None:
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
        return list(self._root.glob("visitors/" + "[0-9a-f]" * 32))

    def _away(self, folder: Path) -> float:
        with suppress(OSError):
            return time.time() - folder.stat().st_mtime
        return float("inf")

    def _has_expired(self, folder: Path) -> bool:
        return self._away(folder) > self.hosting.expiry_hours * 3600

    def _rest(self, folder: Path) -> None:
        if visitor := self._active.pop(folder, None):
            visitor.close()

    def _remove(self, folder: Path) -> None:
        self._rest(folder)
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
    if token is None or not is_token(token):  # a browser that refuses cookies is a new visitor at each reload
        token = st.session_state.setdefault(COOKIE, new_token())
    return _register.visitor(token)
