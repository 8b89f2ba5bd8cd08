"""See whether stacking helps on your data, and why.

`load` reads a table, a `Study` splits it, and `Study.run` scores a `Stack` of learners against each learner alone.

>>> import stackviz as sv
>>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
>>> list(result.scores.index)
['lda', 'knn', 'stack']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stackviz.errors import CancelledError, DataError, LearnerError, SettingError, StackvizError

if TYPE_CHECKING:
    from stackviz import plot as plot
    from stackviz.analysis.compare import compare as compare
    from stackviz.analysis.result import Result as Result
    from stackviz.analysis.threshold import Threshold as Threshold
    from stackviz.data import Dataset as Dataset
    from stackviz.data import load as load
    from stackviz.engine.progress import Progress as Progress
    from stackviz.estimators import StackingClassifier as StackingClassifier
    from stackviz.estimators import StackingRegressor as StackingRegressor
    from stackviz.export.model_file import load_model as load_model
    from stackviz.export.model_file import save_model as save_model
    from stackviz.export.report import report as report
    from stackviz.learners.registry import register as register
    from stackviz.learners.stack import Learner as Learner
    from stackviz.learners.stack import Stack as Stack
    from stackviz.study import Study as Study
    from stackviz.study.imported import from_predictions as from_predictions
    from stackviz.study.stored import StoredStudy as StoredStudy
    from stackviz.ui.showing import show as show

__version__ = "0.2.0"

# Imported on first use: scikit-learn takes seconds, which `--help` and the first paint should not wait for.
_MODULE_OF = {
    "Dataset": "data",
    "Learner": "learners.stack",
    "Progress": "engine.progress",
    "Result": "analysis.result",
    "Stack": "learners.stack",
    "StackingClassifier": "estimators",
    "StackingRegressor": "estimators",
    "StoredStudy": "study.stored",
    "Study": "study",
    "Threshold": "analysis.threshold",
    "compare": "analysis.compare",
    "from_predictions": "study.imported",
    "load": "data",
    "load_model": "export.model_file",
    "register": "learners.registry",
    "report": "export.report",
    "save_model": "export.model_file",
    "show": "ui.showing",
}

__all__ = ["CancelledError", "DataError", "LearnerError", "SettingError", "StackvizError", "plot"]
__all__ += list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("stackviz.plot")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'stackviz' has no attribute {name!r}")
    return getattr(import_module(f"stackviz.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
