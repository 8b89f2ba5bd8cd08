"""The types that a model file may hold, beyond the scikit-learn estimators and arrays that skops accepts."""

from collections.abc import Callable, Iterable
from typing import Any

from stackviz.engine import trained
from stackviz.engine.assemble import TrainedStack
from stackviz.engine.meta_learners import TrainedCombiner, TrainedLearnerMeta
from stackviz.learners import combiners, prepare
from stackviz.learners.estimators import fitting, generative, kernel_ridge, svm
from stackviz.learners.stack import Learner, Stack
from stackviz.task import Classification

Trusted = str | Callable[..., Any]  # a class or function, or its dotted name

# Parts of trained estimators. skops leaves trees out because a forged one can crash the process.
_PARTS = (
    "collections.OrderedDict",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
)
# Each keeps its trees in its library's own format, as text or bytes.
_BOOSTERS = (
    "catboost.core.CatBoostClassifier",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
)


def known_types(trusted: Iterable[Trusted] = ()) -> list[str]:
    """Dotted names: stackviz's own trained parts, those of its libraries, and any that the user vouches for."""
    learners = [
        kind
        for module in (combiners, fitting, generative, kernel_ridge, svm, prepare, trained)
        for kind in vars(module).values()
        if isinstance(kind, type) and kind.__module__ == module.__name__
    ]
    kinds = (
        *_PARTS,
        *_BOOSTERS,
        *learners,
        Learner,
        Stack,
        Classification,
        TrainedCombiner,
        TrainedLearnerMeta,
        TrainedStack,
        *trusted,
    )
    return [kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}" for kind in kinds]
