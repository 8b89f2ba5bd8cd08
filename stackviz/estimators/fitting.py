"""Fitting an estimator as scikit-learn's callers expect: on any X and y, with any metadata."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from stackviz.arrays import Ints
from stackviz.engine.table import taken


def is_routing() -> bool:
    """Whether scikit-learn's metadata routing is on."""
    return bool(get_config()["enable_metadata_routing"])


def metadata_of_rows(metadata: Mapping[str, Any], rows: Ints, n_rows: int) -> dict[str, Any]:
    """The metadata, with whatever has an entry for each of the `n_rows` cut down to these rows."""
    return {name: taken(value, rows) if _is_by_row(value, n_rows) else value for name, value in metadata.items()}


def fit_copy(name: str, estimator: Any, X: Any, y: Any, metadata: Mapping[str, Any]) -> Any:
    """A fitted copy of the estimator. Its own errors come through, with its name in a note."""
    arguments = dict(metadata)
    if isinstance(estimator, Pipeline) and "sample_weight" in arguments and not is_routing():
        last_step, _ = estimator.steps[-1]
        arguments[f"{last_step}__sample_weight"] = arguments.pop("sample_weight")
    fitted = clone(estimator)
    try:
        fitted.fit(X, y, **arguments)
    except Exception as error:
        if isinstance(error, TypeError) and "unexpected keyword argument 'sample_weight'" in str(error):
            raise TypeError(f"The estimator {name!r} does not support sample weights.") from error
        error.add_note(f"Raised by the estimator {name!r}.")
        raise
    return fitted


def _is_by_row(value: Any, n_rows: int) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == n_rows
    return bool(np.shape(value)[:1] == (n_rows,))
