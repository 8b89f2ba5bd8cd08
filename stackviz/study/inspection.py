"""The two views that need trained models rather than stored predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stackviz.analysis.metrics import metric_named
from stackviz.analysis.scorer import Scorer
from stackviz.arrays import Floats, Ints, thinned
from stackviz.engine.assemble import TrainedStack, assemble
from stackviz.engine.plan import OuterFold, unpacked
from stackviz.engine.progress import Progress
from stackviz.engine.scheduler import WorkItem
from stackviz.engine.train import Table
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK, Stack
from stackviz.study.base import BaseStudy

REPEATS = 3
MAX_SHUFFLED = 200  # columns; more are shuffled in `RUNS` runs of neighbours
RUNS = 50
GRID = 90


def importance(
    study: BaseStudy, stack: Stack | None = None, metric: str | None = None, progress: Progress | None = None
) -> pd.DataFrame:
    """What the whole stack loses when each column is shuffled: mean and spread over three shuffles.

    Measured on up to 1,000 test rows or, without a test set, rows of the last fold.
    """
    plan, progress, columns = study.plan, progress or Progress(), study.data.features.columns
    outer_fold = plan.final if len(plan.final.scored) else plan.outer[-1]
    progress.step = (0, 2)
    resolved = study.resolve(stack or study.default_stack)
    trained, _, _ = assemble(resolved, study.table, _splits(study, outer_fold), study.runner, progress)
    rows = thinned(outer_fold.scored, 1000)
    chosen = metric_named(metric or study.metric.source, study.data.task, study.data.y)
    scorer = Scorer(chosen, rows, study.data.y[rows], np.zeros_like(rows), rows, study.data.positive)
    runs = np.array_split(np.arange(len(columns)), len(columns) if len(columns) <= MAX_SHUFFLED else RUNS)
    width = min(study.runner.width, len(runs))
    progress.step, progress.share = (1, 2), 0.0
    shares = np.array_split(np.arange(len(runs)), width)
    work_items = [
        WorkItem(None, _shuffle_losses, STACK, (trained, scorer, [runs[i] for i in share]), 0.05 * len(share))
        for share in shares
    ]
    losses = np.vstack(study.runner.gather(work_items, study.table, progress))
    names = [columns[run[0]] if len(run) == 1 else f"{columns[run[0]]} to {columns[run[-1]]}" for run in runs]
    table = pd.DataFrame({"loss": losses.mean(axis=1), "spread": losses.std(axis=1, ddof=1)}, index=names)
    return table.rename_axis("column").sort_values("loss", ascending=False, kind="stable")


def _splits(study: BaseStudy, outer_fold: OuterFold) -> list[tuple[Ints, Ints]]:
    return [(unpacked(study.plan.fits[place].train), held) for place, held in outer_fold.inner]


def _shuffle_losses(_: str, table: Table, trained: TrainedStack, scorer: Scorer, runs: list[Ints]) -> Floats:
    frame, size = table.X.take(scorer.rows).reset_index(drop=True), len(scorer.rows)
    intact, rng = scorer.score(trained.answers(frame)[0]), np.random.default_rng(0)
    repeated = frame.take(np.tile(np.arange(size), REPEATS)).reset_index(drop=True)
    mixed = frame.take(np.concatenate([rng.permutation(size) for _ in range(REPEATS)])).reset_index(drop=True)
    losses = []
    for run in runs:
        start, end = run[0], run[-1] + 1
        shuffled = pd.concat([repeated.iloc[:, :start], mixed.iloc[:, start:end], repeated.iloc[:, end:]], axis=1)
        losses.append(
            [intact - scorer.score(predictions) for predictions in np.split(trained.answers(shuffled)[0], REPEATS)]
        )
    return np.asarray(scorer.metric.sign * np.array(losses))


@dataclass(frozen=True, eq=False)
class Regions:
    x: pd.Series  # the grid's values, named after their column
    y: pd.Series
    decided: dict[str, Ints]  # for each learner and the stack, a (y, x) grid of class codes
    points: pd.DataFrame  # some training rows: `x`, `y` and the class `code`
    classes: tuple[object, ...]


def regions(study: BaseStudy, x: str, y: str, stack: Stack | None = None, progress: Progress | None = None) -> Regions:
    """Where each learner and the stack draw their boundaries when trained on just two number columns."""
    features, stack = study.data.features, stack or study.default_stack
    if x == y or any(name not in features or features[name].dtype != float for name in (x, y)):
        raise SettingError(f"Decision regions need two different number columns; got {x!r} and {y!r}.")
    resolved = study.resolve(stack.but(learners=[learner.but(columns=None) for learner in stack.learners]))
    table = Table(features[[x, y]], study.data.y, study.data.task, study.design.balanced)
    splits = [(thinned(known, 3000), thinned(held, 750)) for known, held in _splits(study, study.plan.final)]
    trained, rows, _ = assemble(resolved, table, splits, study.runner, progress or Progress())
    across, up = (_axis(features[name]) for name in (x, y))
    grid = pd.DataFrame({x: np.tile(across, GRID), y: np.repeat(up.to_numpy(), GRID)})
    combined, *own = (predictions.argmax(axis=1).reshape(GRID, GRID) for predictions in trained.answers(grid))
    shown = thinned(rows, 300)
    points = table.X.take(shown).set_axis(["x", "y"], axis=1).assign(code=table.y[shown])
    return Regions(
        across,
        up,
        dict(zip([*stack.names, STACK], [*own, combined], strict=True)),
        points,
        study.data.classes,
    )


def _axis(column: pd.Series) -> pd.Series:
    low, high = column.quantile([0.002, 0.998])
    pad = 0.06 * (high - low) or 1
    return pd.Series(np.linspace(low - pad, high + pad, GRID), name=column.name)
