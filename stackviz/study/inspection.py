"""The views that need trained models rather than stored predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.ensemble import ExtraTreesRegressor

from stackviz.analysis.metrics import metric_named
from stackviz.analysis.scorer import Scorer
from stackviz.arrays import Floats, Ints, thinned
from stackviz.data import Schema
from stackviz.engine.assemble import TrainedStack, assemble
from stackviz.engine.plan import OuterFold, unpacked
from stackviz.engine.progress import Progress
from stackviz.engine.scheduler import WorkItem
from stackviz.engine.table import Table
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK, Stack
from stackviz.study.base import BaseStudy
from stackviz.study.direction import direction

N_SHUFFLES = 3
MAX_SHUFFLED = 200  # columns; more are shuffled in `N_RUNS` runs of neighbours
N_RUNS = 50
MAX_SCORED = 1000  # rows

GRID = 90  # points along each axis of the regions
CURVE_POINTS = 200
MAX_TRAINED = 3000  # rows behind regions and curves
MAX_POINTS = 300  # rows drawn on them

MAX_RANKED = 1000  # rows behind the choice of useful columns
MIN_VALUES = 8  # a column with fewer distinct values draws as stripes
N_CANDIDATES = 6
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


def importance(
    study: BaseStudy, stack: Stack | None = None, metric: str | None = None, progress: Progress | None = None
) -> pd.DataFrame:
    """What the whole stack loses when each column is shuffled, on test rows or, without any, rows of the last fold.

    Returns:
        A row for each column: the mean `loss` over three shuffles, its `spread` over them, the `low` and `high`
        ends of its paired interval, and its `direction` in words, such as "higher raises churn".
    """
    plan = study.plan
    data = study.data
    progress = progress or Progress()
    outer_fold = plan.final if len(plan.final.scored) else plan.outer[-1]
    progress.step = (0, 2)
    resolved = study.resolve(stack or study.default_stack)
    trained, _ = assemble(resolved, study.table, _splits(study, outer_fold), study.runner, progress)

    rows = thinned(outer_fold.scored, MAX_SCORED)
    scorer = Scorer(
        metric_named(metric or study.metric.source, data.task, data.y),
        rows,
        data.y[rows],
        np.zeros_like(rows),
        plan.units[rows],
        data.positive,
        weights=None if data.weights is None else data.weights[rows],
        times=None if data.times is None else data.times[rows],
    )
    columns = data.features.columns
    runs = np.array_split(np.arange(len(columns)), len(columns) if len(columns) <= MAX_SHUFFLED else N_RUNS)
    progress.step = (1, 2)
    progress.share = 0.0
    work_items = [
        WorkItem(
            None,
            _shuffle_losses,
            STACK,
            (trained, data.schema, scorer, [runs[place] for place in share]),
            0.05 * len(share),
        )
        for share in np.array_split(np.arange(len(runs)), min(study.runner.width, len(runs)))
    ]
    losses = [row for share in study.runner.gather(work_items, study.table, progress) for row in share]
    names = [columns[run[0]] if len(run) == 1 else f"{columns[run[0]]} to {columns[run[-1]]}" for run in runs]
    table = pd.DataFrame(losses, pd.Index(names, name="column"), ["loss", "spread", "low", "high", "direction"])
    return table.sort_values("loss", ascending=False, kind="stable")


def regions(study: BaseStudy, x: str, y: str, stack: Stack | None = None, progress: Progress | None = None) -> Regions:
    """What each learner and the stack predict when trained on just two number columns."""
    data = study.data
    if x == y or not {x, y} <= set(_number_columns(study)):
        raise SettingError(f"Decision regions need two different number columns; got {x!r} and {y!r}.")
    stack = stack or study.default_stack
    across = _grid(data.features[x], GRID)
    up = _grid(data.features[y], GRID)
    grid = pd.DataFrame({x: np.tile(across, GRID), y: np.repeat(up.to_numpy(), GRID)})
    predictions, shown = _trained_on(study, stack, grid, progress)
    decided = {name: data.task.decide(own).reshape(GRID, GRID) for name, own in predictions.items()}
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
    along = _grid(data.features[x], CURVE_POINTS)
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
    rows = thinned(study.plan.final.inner_rows, MAX_RANKED)
    columns = study.data.features[names].take(rows)
    ranks = columns.rank(pct=True).fillna(0.5)
    target = study.data.task.as_matrix(study.data.y[rows])
    forest = ExtraTreesRegressor(20, min_samples_leaf=3, max_features=min(len(names), 30), random_state=0)
    forest.fit(ranks.to_numpy(), target if study.data.classes else target[:, 0])
    is_coarse = (columns.nunique() < MIN_VALUES).to_numpy()
    ranked = [names[place] for place in np.lexsort((-forest.feature_importances_, is_coarse))]

    def error(pair: tuple[str, str]) -> float:
        """That of guessing each row from its neighbours in these two columns."""
        points = ranks[list(pair)].to_numpy()
        _, nearest = KDTree(points).query(points, min(N_NEIGHBOURS + 1, len(points)))
        is_other = nearest != np.arange(len(points))[:, None]
        guesses = np.einsum("nk,nkc->nc", is_other / is_other.sum(axis=1, keepdims=True), target[nearest])
        return float(((guesses - target) ** 2).sum())

    n_candidates = int(np.clip((~is_coarse).sum(), 2, N_CANDIDATES))
    best = min(combinations(ranked[:n_candidates], 2), key=error)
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
        (thinned(known, MAX_TRAINED), thinned(held, MAX_TRAINED // 4))
        for known, held in _splits(study, study.plan.final)
    ]
    trained, rows = assemble(resolved, table, splits, study.runner, progress or Progress())
    combined, *own = trained.predict_each(grid)
    return dict(zip([*stack.names, STACK], [*own, combined], strict=True)), thinned(rows, MAX_POINTS)


def _splits(study: BaseStudy, outer_fold: OuterFold) -> list[tuple[Ints, Ints]]:
    return [(unpacked(study.plan.fits[place].train), held) for place, held in outer_fold.inner]


def _shuffle_losses(
    _: str, table: Table, trained: TrainedStack, schema: Schema, scorer: Scorer, runs: list[Ints]
) -> list[tuple[Any, ...]]:
    """A row of `importance` for each run of columns."""
    frame = table.X.take(scorer.rows).reset_index(drop=True)
    intact = trained.predict_each(frame)[0]
    rng = np.random.default_rng(0)
    repeated = frame.take(np.tile(np.arange(len(frame)), N_SHUFFLES)).reset_index(drop=True)
    sources = np.concatenate([rng.permutation(len(frame)) for _ in range(N_SHUFFLES)])
    mixed = frame.take(sources).reset_index(drop=True)
    rows = []
    for run in runs:
        start = run[0]
        end = run[-1] + 1
        shuffled = pd.concat([repeated.iloc[:, :start], mixed.iloc[:, start:end], repeated.iloc[:, end:]], axis=1)
        predictions = trained.predict_each(shuffled)[0]
        gains = np.array(scorer.gains(np.split(predictions, N_SHUFFLES), intact))
        gain, low, high = gains.mean(axis=0)
        way = direction(schema, frame.iloc[:, start], sources, intact, predictions) if len(run) == 1 else ""
        rows.append((0.0 - gain, gains[:, 0].std(ddof=1), -high, -low, way))
    return rows


def _grid(column: pd.Series, n_points: int) -> pd.Series:
    low, high = column.quantile([0.002, 0.998])
    pad = 0.06 * (high - low) or 1
    return pd.Series(np.linspace(low - pad, high + pad, n_points), name=column.name)
