"""LightGBM, XGBoost and CatBoost models, each in the format that its library promises to keep reading."""

from functools import cached_property
from importlib import import_module
from typing import Any, Literal

import numpy as np

from stackviz.arrays import Floats
from stackviz.model.parts import Content, Step

Library = Literal["lightgbm", "xgboost", "catboost"]


class Booster(Step):
    """A booster's `content`: LightGBM's text, XGBoost's UBJSON or CatBoost's cbm.

    It gives the library's own prediction. If it `classifies`, that is probabilities, of which the second
    class's may stand alone.
    """

    kind: Literal["booster"] = "booster"
    library: Library
    content: Content
    classifies: bool

    def apply(self, X: Floats) -> Floats:
        """The library's prediction as a matrix, made on one thread."""
        if self.library == "lightgbm":
            predictions = self._loaded.predict(X, num_threads=1)
        elif self.library == "xgboost":
            predictions = self._loaded.inplace_predict(X)
        else:
            wanted = "Probability" if self.classifies else "RawFormulaVal"
            predictions = self._loaded.predict(X, prediction_type=wanted, thread_count=1)
        return np.asarray(predictions, dtype=float).reshape(len(X), -1)

    def width(self, n_inputs: int | None) -> None:
        """Only its library knows, and that checks the input too."""

    @cached_property
    def _loaded(self) -> Any:
        library = import_module(self.library)
        if self.library == "lightgbm":
            return library.Booster(model_str=self.content.decode())
        if self.library == "xgboost":
            return library.Booster({"nthread": 1}, model_file=bytearray(self.content))
        return library.CatBoost().load_model(blob=self.content)
