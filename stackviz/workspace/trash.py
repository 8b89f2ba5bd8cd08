"""Deleting, undoing that, and making room for what is new. All of it works on a full disk."""

import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from stackviz.workspace.store import QuotaError, Store, WorkspaceError

UNDO_DAYS = 7
DAY = 86_400  # seconds
TABLES = ("experiments", "explorations")

Ids = str | Iterable[str]


class Trash:
    """The deleted experiments and explorations of one store. Their ids never collide."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def delete(self, ids: Ids) -> None:
        """Hide these, until they are restored or their time is up."""
        self._each("UPDATE {table} SET deleted = :now WHERE id = :id", ids)
        self.purge(UNDO_DAYS)

    def restore(self, ids: Ids) -> None:
        """List these again."""
        if not self._each("UPDATE {table} SET deleted = NULL WHERE id = :id", ids):
            raise WorkspaceError("Some of these experiments have been removed for good, and cannot be restored.")

    def purge(self, days: float) -> int:
        """Remove for good what was deleted this long ago, and count it."""

        def remove(db: sqlite3.Connection) -> int:
            before = [time.time() - days * DAY]
            db.execute("DELETE FROM sources WHERE kind = 'refused' AND added <= ?", [time.time() - UNDO_DAYS * DAY])
            return sum(db.execute(f"DELETE FROM {table} WHERE deleted <= ?", before).rowcount for table in TABLES)

        n_removed = self._store.insist(remove)
        self._store.tidy()
        return n_removed

    def with_room(self, change: Callable[[sqlite3.Connection], object]) -> None:
        """Make a change that takes room. What is deleted gives up its own if the quota is reached."""
        try:
            with self._store.writing() as db:
                change(db)
                self._store.check_room(db, 0)
        except WorkspaceError as error:
            if isinstance(error, QuotaError) and self.purge(days=0):
                return self.with_room(change)
            with suppress(WorkspaceError):
                self._store.tidy()
            raise
        return self._store.keep_reserve()

    def _each(self, statement: str, ids: Ids) -> bool:
        """Run a statement for each id, and say whether every one was found."""
        rows = [{"id": id, "now": time.time()} for id in ([ids] if isinstance(ids, str) else ids)]

        def change(db: sqlite3.Connection) -> int:
            return sum(db.executemany(statement.format(table=table), rows).rowcount for table in TABLES)

        return self._store.insist(change) >= len(rows)
