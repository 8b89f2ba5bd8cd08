"""Predictions that were made elsewhere: from arrays, a table or several files to a `Result`."""

from stackviz.study.imported.importing import Import, from_files, from_predictions
from stackviz.study.imported.layout import Corrections, Layout

__all__ = ["Corrections", "Import", "Layout", "from_files", "from_predictions"]
