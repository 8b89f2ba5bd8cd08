"""Saved uploads and experiments: a SQLite index over Parquet files. docs/workspace.md gives the format."""

from stackviz.workspace.records import Experiment, StoredSource
from stackviz.workspace.store import FORMAT, WorkspaceError
from stackviz.workspace.workspace import UNDO_DAYS, Workspace

__all__ = ["FORMAT", "UNDO_DAYS", "Experiment", "StoredSource", "Workspace", "WorkspaceError"]
