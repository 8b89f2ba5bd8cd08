"""From a file to a typed table: `read` finds it, `interpret` gives its columns roles, `load` does both."""

from stackviz.data.builtin import BUILTINS, Builtin
from stackviz.data.conforming import NewRows, conform
from stackviz.data.dataset import Dataset
from stackviz.data.holdout import with_test_table
from stackviz.data.loading import load
from stackviz.data.meaning.interpreting import interpret
from stackviz.data.notes import Note
from stackviz.data.options import FEATURE_ROLES, READ_FIELDS, SEPARATORS, Options, Role
from stackviz.data.reading.isolation import read_upload
from stackviz.data.reading.raw import Expected, RawTable, Reading, Upload
from stackviz.data.reading.sources import Source, read
from stackviz.data.schema import Column, Schema
from stackviz.task import Label

__all__ = [
    "BUILTINS",
    "FEATURE_ROLES",
    "READ_FIELDS",
    "SEPARATORS",
    "Builtin",
    "Column",
    "Dataset",
    "Expected",
    "Label",
    "NewRows",
    "Note",
    "Options",
    "RawTable",
    "Reading",
    "Role",
    "Schema",
    "Source",
    "Upload",
    "conform",
    "interpret",
    "load",
    "read",
    "read_upload",
    "with_test_table",
]
