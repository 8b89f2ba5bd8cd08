"""Drop-in replacements for scikit-learn's stacking estimators."""

from stackviz.estimators.classifier import StackingClassifier
from stackviz.estimators.regressor import StackingRegressor

__all__ = ["StackingClassifier", "StackingRegressor"]
