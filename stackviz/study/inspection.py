"""What a stack has learned, drawn over one or two columns, and which columns are worth drawing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.ensemble import ExtraTreesRegressor

from stackviz.arrays import Floats, Ints, thinned
from stackviz.engine.assemble import assemble, inner_splits_of
from stackviz.engine.progress import Progress
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK, Stack
from stackviz.study.base import BaseStudy

N_GRID_POINTS = 90  # points along each axis of the regions
N_CURVE_POINTS = 200
MAX_TRAINING_ROWS = 3000  # behind regions and curves
MAX_POINTS = 300  # rows drawn on them

MAX_RANKING_ROWS = 1000  # behind the choice of useful columns
MIN_VALUES = 8  # a column with fewer distinct values draws as stripes
N_CANDIDATES = 6  # columns, of which every pair is tried
N_NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class Regions:
    """What each learner and the stack predict over a grid of two columns.

    Attributes:
        x: The grid's values across, named after their column.
        y: Its values upward.
        decided: For each learner and then the stack, a (y, x) grid of class codes or numbers.
        points: Some training rows: `x`, `y`, and the class code or number as `target`.
        classes: The labels of the codes. Regression has none.
        titles: What each model is called on screen.
    """

    x: pd.Series
    y: pd.Series
    decided: Mapping[str, Any]
    points: pd.DataFrame
    classes: tuple[object, ...]
    titles: Mapping[str, str]

    def __repr__(self) -> str:
        return f"<Regions of {', '.join(self.decided)} over {self.x.name!r} and {self.y.name!r}: see plot.regions>"


@dataclass(frozen=True, eq=False)
class FittedCurves:
    """What each learner and the stack predict along one column.

    Attributes:
        curves: A row for each value of the column, and a column for each learner and the stack. It holds the
            predicted number, or the probability of the positive class.
        points: Some training rows: `x`, and as `target` the number, or 1 for the positive class and else 0.
        predicted: What the curves show, in words.
        titles: What each model is called on screen.
    """

    curves: pd.DataFrame
    points: pd.DataFrame
    predicted: str
    titles: Mapping[str, str]

    def __repr__(self) -> str:
        return f"<Fitted curves of {', '.join(self.curves)}: see plot.fitted_curves>"


def regions(study: BaseStudy, x: str, y: str, stack: Stack | None = None, progress: Progress | None = None) -> Regions:
    """What each learner and the stack predict when trained on just the number columns `x` and `y`."""
    data = study.data
    if x == y or not {x, y} <= set(_number_columns(study)):
        raise SettingError(f"Decision regions need two different number columns; got {x!r} and {y!r}.")
    stack = stack or study.default_stack
    across = _grid(data.features[x], N_GRID_POINTS)
    up = _grid(data.features[y], N_GRID_POINTS)
    grid = pd.DataFrame({x: np.tile(across, N_GRID_POINTS), y: np.repeat(up.to_numpy(), N_GRID_POINTS)})
    predictions, shown = _trained_on(study, stack, grid, progress)
    decided = {name: data.task.decide(own).reshape(N_GRID_POINTS, N_GRID_POINTS) for name, own in predictions.items()}
    points = data.features[[x, y]].take(shown).set_axis(["x", "y"], axis=1).assign(target=data.y[shown])
    return Regions(across, up, decided, points, data.classes, _titles(stack))


def fitted_curves(
    study: BaseStudy, x: str, stack: Stack | None = None, progress: Progress | None = None
) -> FittedCurves:
    """What each learner and the stack predict when trained on just one number column."""
    data = study.data
    if x not in _number_columns(study):
        raise SettingError(f"Fitted curves need a number column; got {x!r}.")
    stack = stack or study.default_stack
    along = _grid(data.features[x], N_CURVE_POINTS)
    predictions, shown = _trained_on(study, stack, along.to_frame(), progress)
    output = data.positive if data.classes else 0
    curves = pd.DataFrame({name: own[:, output] for name, own in predictions.items()}, pd.Index(along))
    points = pd.DataFrame({"x": data.features[x].take(shown), "target": data.task.as_matrix(data.y[shown])[:, output]})
    predicted = f"Probability of {data.classes[output]}" if data.classes else data.target
    return FittedCurves(curves, points, predicted, _titles(stack))


def useful_columns(study: BaseStudy) -> list[str]:
    """The number columns, the most telling first. The first two are the pair that best predicts the target."""
    names = _number_columns(study)
    if len(names) < 2:
        return names
    rows = thinned(study.plan.final.inner_rows, MAX_RANKING_ROWS)
    columns = study.data.features[names].take(rows)
    ranks = columns.rank(pct=True).fillna(0.5)
    target = study.data.task.as_matrix(study.data.y[rows])
    forest = ExtraTreesRegressor(20, min_samples_leaf=3, max_features=min(len(names), 30), random_state=0)
    forest.fit(ranks.to_numpy(), target if study.data.classes else target[:, 0])
    is_coarse = (columns.nunique() < MIN_VALUES).to_numpy()
    ranked = [names[place] for place in np.lexsort((-forest.feature_importances_, is_coarse))]

    def neighbour_error(pair: tuple[str, str]) -> float:
        """The squared error of guessing each row from its neighbours in these two columns."""
        points = ranks[list(pair)].to_numpy()
        _, nearest = KDTree(points).query(points, min(N_NEIGHBOURS + 1, len(points)))
        is_other = nearest != np.arange(len(points))[:, None]
        guesses = np.einsum("nk,nkc->nc", is_other / is_other.sum(axis=1, keepdims=True), target[nearest])
        return float(((guesses - target) ** 2).sum())

    n_candidates = int(np.clip((~is_coarse).sum(), 2, N_CANDIDATES))
    best = min(combinations(ranked[:n_candidates], 2), key=neighbour_error)
    return [*best, *(name for name in ranked if name not in best)]


def _number_columns(study: BaseStudy) -> list[str]:
    features = study.data.features
    numbers = [column.name for column in study.data.schema.features if column.role == "number"]
    return [name for name in numbers if name in features]


def _titles(stack: Stack) -> dict[str, str]:
    return stack.titles | {STACK: "Stack"}


def _trained_on(
    study: BaseStudy, stack: Stack, grid: pd.DataFrame, progress: Progress | None
) -> tuple[dict[str, Floats], Ints]:
    """Train on the grid's columns alone. Gives each model's predictions for the grid, and some training rows."""
    resolved = study.resolve(stack.but(learners=[learner.but(columns=None) for learner in stack.learners]))
    table = replace(study.table, X=study.data.features[list(grid.columns)], key="")
    splits = [
        (thinned(known, MAX_TRAINING_ROWS), thinned(held, MAX_TRAINING_ROWS // 4))
        for known, held in inner_splits_of(study.plan, study.plan.final)
    ]
    trained, rows = assemble(resolved, table, splits, study.runner, progress or Progress())
    combined, *by_learner = trained.predict_each(grid)
    predictions = dict(zip(stack.names, by_learner, strict=True)) | {STACK: combined}
    return predictions, thinned(rows, MAX_POINTS)


def _grid(column: pd.Series, n_points: int) -> pd.Series:
    """Evenly spaced values over the column's range, less its outliers and with a margin."""
    low, high = column.quantile([0.002, 0.998])
    pad = 0.06 * (high - low) or 1
    return pd.Series(np.linspace(low - pad, high + pad, n_points), name=column.name)
