"""The uploads, experiments and explorations of one user, kept across restarts."""

import json
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from stackviz.analysis.result import Result
from stackviz.arrays import digest
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK
from stackviz.study.spec import Spec
from stackviz.workspace import results
from stackviz.workspace.records import Attachment, Experiment, SavedExploration
from stackviz.workspace.sources import Sources
from stackviz.workspace.store import WorkspaceError
from stackviz.workspace.trash import Ids

MAX_NAME = 200  # characters
MAX_NOTE = 10_000
NO_EXPERIMENT = "There is no such experiment in this workspace. It may have been deleted."
NO_EXPLORATION = "This sweep, study or search is not in the workspace. It may have been deleted."


class Workspace(Sources):
    """A folder of saved work, which any number of threads and processes may use at once.

    Args:
        folder: By default, stackviz's own in the user's data folder.
        quota_bytes: A cap on what is saved. The cache may take half as much again.
        memory_bytes: A cap on the fits held in memory.
    """

    def save(self, result: Result, spec: Spec, source: str, test: Attachment | None = None) -> Experiment:
        """Keep a result. The same data, settings and libraries give the same experiment, brought back if deleted.

        Another metric, positive class or threshold is the same experiment read another way, and replaces the last.
        `test` is the file that its test rows came from, if they have one of their own.
        """
        spec = spec.but(stack=spec.stack or result.stack)
        parts = results.take_apart(result)
        ran = json.dumps([parts.record["stack"], parts.record["versions"]], sort_keys=True)
        id = digest(source, result.data.fingerprint, result.plan.key, spec.essence(), ran)[:12]
        row = _reading(result, spec) | {
            "id": id,
            "source": source,
            "now": time.time(),
            "data_name": result.data.name,
            "fingerprint": result.data.fingerprint,
            "plan_key": result.plan.key,
            "result": json.dumps(parts.record),
            "test": test and test.model_dump_json(),
        }

        def add(db: sqlite3.Connection) -> None:
            self._require_source(db, source)
            files = db.execute("SELECT file FROM uses WHERE experiment = ?", [id]).fetchall()
            if not files:
                _insert(db, row)
            if not (files and all(self._store.holds(db, file) for (file,) in files)):
                self._store.keep(db, parts.files)
                db.execute("UPDATE experiments SET result = :result WHERE id = :id", row)
                db.execute("DELETE FROM uses WHERE experiment = ?", [id])
                used = [*parts.files, test.file] if test else parts.files
                db.executemany("INSERT INTO uses VALUES (?, ?)", [(id, name) for name in used])
            db.execute("UPDATE experiments SET used = :now, deleted = NULL WHERE id = :id", row)
            db.execute(_REREAD, row)

        self._trash.with_room(add)
        return self.experiment(id)

    def save_predictions(self, result: Result, name: str) -> Experiment:
        """Keep a result that cannot be run again, as a dataset of its own that opens from its predictions alone."""
        source = digest(name, *results.take_apart(result).files)
        row = [source, name, time.time()]
        self._trash.with_room(
            lambda db: db.execute("INSERT OR IGNORE INTO sources VALUES (?, ?, NULL, ?, 'predictions')", row)
        )
        return self.save(result, Spec(data=name, options=result.data.options, design=result.design), source)

    def reread(self, id: str, result: Result, spec: Spec) -> None:
        """Keep another metric, positive class or threshold with an experiment."""
        with self._store.writing() as db:
            db.execute(_REREAD, _reading(result, spec) | {"id": id})

    def experiments(self, deleted: bool = False) -> list[Experiment]:
        """Newest first. With `deleted`, those that can still be restored, the last deleted first."""
        found = self._store.select(
            "SELECT * FROM experiments WHERE (deleted IS NOT NULL) = ? ORDER BY deleted DESC, created DESC, rowid DESC",
            deleted,
        )
        return [Experiment.of(row) for row in found]

    def experiment(self, id: str) -> Experiment:
        """One experiment, unless it is deleted."""
        return Experiment.of(self._row(id))

    def fullest(self, source: str) -> Experiment:
        """A dataset's experiment with the most learners; of equals, the first that was saved."""
        own = [one for one in reversed(self.experiments()) if one.source == source]
        if not own:
            raise WorkspaceError("These predictions have been deleted.")
        return max(own, key=lambda one: len(one.spec.stack.learners) if one.spec.stack else 0)

    def last(self) -> Experiment | None:
        """The experiment most recently saved or opened."""
        found = self._store.select("SELECT * FROM experiments WHERE deleted IS NULL ORDER BY used DESC LIMIT 1")
        return Experiment.of(found[0]) if found else None

    def open(self, id: str) -> Result:
        """An experiment's result, from its stored arrays. A study on this workspace's cache then has its fits."""
        (result,) = results.put_together([json.loads(self._row(id)["result"])], self._store.read, self.cache)
        with suppress(WorkspaceError), self._store.writing() as db:  # on a full disk it still opens
            db.execute("UPDATE experiments SET used = ? WHERE id = ?", [time.time(), id])
        return result

    def update(
        self, id: str, name: str | None = None, note: str | None = None, starred: bool | None = None
    ) -> Experiment:
        """Change what is given. A blank name goes back to the stack's description."""
        for what, text, longest in (("name", name, MAX_NAME), ("note", note, MAX_NOTE)):
            if text and len(text) > longest:
                raise SettingError(f"A {what} takes up to {longest:,} characters; got {len(text):,}.")
        with self._store.writing() as db:
            db.execute(
                "UPDATE experiments SET name = coalesce(?, name), note = coalesce(?, note), "
                "starred = coalesce(?, starred) WHERE id = ? AND deleted IS NULL",
                [name and name.strip(), note, None if starred is None else bool(starred), id],
            )
        return self.experiment(id)

    def delete(self, ids: Ids) -> None:
        """Hide experiments or explorations. They can be restored for `UNDO_DAYS`, unless the quota needs their room."""
        self._trash.delete(ids)

    def restore(self, ids: Ids) -> None:
        """Undo `delete`."""
        self._trash.restore(ids)

    def remove_deleted(self) -> None:
        """Remove for good all that is deleted, which frees its room at once."""
        self._trash.purge(days=0)

    def save_exploration(
        self, saved: SavedExploration, found: Sequence[Result], test: Attachment | None = None
    ) -> None:
        """Keep a sweep, study or search with the results that it has so far, in place of what it had before."""
        parts = [results.take_apart(result) for result in found]
        files = {name: content for part in parts for name, content in part.files.items()}
        row = vars(saved) | {"results": json.dumps([part.record for part in parts]), "now": time.time()}

        def add(db: sqlite3.Connection) -> None:
            self._require_source(db, saved.source)
            self._store.keep(db, files)
            db.execute(
                "INSERT INTO explorations VALUES (:id, :source, :request, :results, :finished, :seconds, :now, :now, "
                "NULL) ON CONFLICT (id) DO UPDATE SET request = :request, results = :results, finished = :finished, "
                "seconds = :seconds, used = :now, deleted = NULL",
                row,
            )
            db.execute("DELETE FROM exploration_uses WHERE exploration = ?", [saved.id])
            used = [*files, test.file] if test else files
            db.executemany("INSERT INTO exploration_uses VALUES (?, ?)", [(saved.id, name) for name in used])

        self._trash.with_room(add)

    def explorations(self, deleted: bool = False) -> list[SavedExploration]:
        """The one last saved or chosen comes first. With `deleted`, those that can still be restored."""
        found = self._store.select(
            "SELECT id, source, request, finished, seconds, created, deleted, json_array_length(results) AS n_results "
            "FROM explorations WHERE (deleted IS NOT NULL) = ? ORDER BY used DESC, rowid DESC",
            deleted,
        )
        return [SavedExploration.of(row) for row in found]

    def choose_exploration(self, id: str) -> None:
        """Put an exploration first in the list."""
        with self._store.writing() as db:
            db.execute("UPDATE explorations SET used = ? WHERE id = ?", [time.time(), id])

    def open_exploration(self, id: str) -> list[Result]:
        """An exploration's results, from their stored arrays."""
        found = self._store.select("SELECT results FROM explorations WHERE id = ? AND deleted IS NULL", id)
        if not found:
            raise WorkspaceError(NO_EXPLORATION)
        return results.put_together(json.loads(found[0]["results"]), self._store.read, self.cache)

    def _row(self, id: str) -> sqlite3.Row:
        found = self._store.select("SELECT * FROM experiments WHERE id = ? AND deleted IS NULL", id)
        if not found:
            raise WorkspaceError(NO_EXPERIMENT)
        return found[0]


_REREAD = (
    "UPDATE experiments SET spec = :spec, metric = :metric, score = :score, result = json_patch(result, :reading) "
    "WHERE id = :id"
)


def _reading(result: Result, spec: Spec) -> dict[str, Any]:
    """What changes in the index when the same predictions are read another way."""
    return {
        "spec": spec.to_json(),
        "metric": result.metric.key,
        "score": float(result.scorer().score(result.outputs(STACK))),
        "reading": json.dumps({"design": {"metric": result.design.metric}, "positive": result.positive}),
    }


def _insert(db: sqlite3.Connection, row: dict[str, Any]) -> None:
    """List a new experiment, under the next number."""
    db.execute("UPDATE preferences SET value = value + 1 WHERE name = 'last number'")
    db.execute(
        "INSERT INTO experiments (id, number, source, name, created, used, data_name, fingerprint, plan_key, metric, "
        "score, spec, result, test) SELECT :id, value, :source, '', :now, :now, :data_name, :fingerprint, :plan_key, "
        ":metric, :score, :spec, :result, :test FROM preferences WHERE name = 'last number'",
        row,
    )
