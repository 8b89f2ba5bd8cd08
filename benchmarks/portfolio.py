"""Learns the order in which `find` adds learners to the default stack, and prints it for study/portfolio.py.

    python -m benchmarks.portfolio DIR CACHE

On a sample of each tuning table, every candidate predicts three folds. Then candidates are chosen one by one: each
time the one that lowers the pool's held-out loss most, on average over the tables, for the time that it takes.
`CACHE` is a folder for those predictions, so that a run can be continued.
"""

import sys
from contextlib import suppress
from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np
import pandas as pd

import stackviz as sv
from benchmarks.default_stack import tuning_tables
from stackviz.analysis.choosing import SMOOTH_LOSS
from stackviz.analysis.metrics import METRICS
from stackviz.engine.meta_learners import POOL, train_by_fold
from stackviz.engine.table import Table
from stackviz.engine.threads import one_thread
from stackviz.engine.train import train
from stackviz.learners.resolved import resolve_learner
from stackviz.study.portfolio import named_candidates

N_ROWS = 1000
MAX_COLUMNS = 140
MAX_CLASSES = 8
N_CHOSEN = 12
OPTIONAL = ("lightgbm", "xgboost", "catboost")  # most users lack them, so the order must not rest on them


class Trial(NamedTuple):
    """One table's out-of-fold predictions and their times, by learner."""

    table: Table
    default: list[str]
    predictions: dict[str, np.ndarray]
    seconds: dict[str, float]

    def loss(self, added: list[str]) -> float:
        """The logarithm of the pool's held-out loss."""
        rows = np.arange(len(self.table.y))
        team = [self.predictions[name] for name in (*self.default, *added) if name in self.predictions]
        _, held_out = train_by_fold(POOL, self.table, rows, team, rows // 3 % 3)
        metric = METRICS[SMOOTH_LOSS[self.table.task.name]]
        return float(np.log(metric.finish(metric.tally(self.table.y, held_out, 0))))


def trial(path: Path, target: str, task: str, cache: Path) -> Trial:
    frame = pd.read_csv(path).sample(frac=1, random_state=0).head(N_ROWS)
    data = sv.load(frame, target, task=task, group=False, time=False)
    table = Table.of(data, balanced=False)
    default = {f"default {learner.label}": learner for learner in sv.Study(data).default_stack.learners}
    others = {learner.label: learner for learner in named_candidates(data.task) if learner.key not in OPTIONAL}
    stored = cache / f"{path.name}-{task}.npz"
    if not stored.exists():
        arrays = {}
        for name, learner in (default | others).items():
            with suppress(ValueError):
                began = process_time()
                arrays[name] = _out_of_fold(learner, table)
                arrays[f"{name} seconds"] = np.array(process_time() - began)
        np.savez(stored, **arrays)
    arrays = np.load(stored)
    names = [name for name in default | others if name in arrays]
    seconds = {name: float(arrays[f"{name} seconds"]) for name in names}
    return Trial(table, list(default), {name: arrays[name] for name in names}, seconds)


def _out_of_fold(learner: sv.Learner, table: Table) -> np.ndarray:
    resolved = resolve_learner(learner, 0, table.task)
    folds = np.arange(len(table.y)) % 3
    predictions = np.empty((len(folds), table.n_outputs))
    for fold in range(3):
        model = train(resolved, table, np.flatnonzero(folds != fold))
        predictions[folds == fold] = model.predict(table.X[folds == fold])
    return predictions


def print_order(trials: list[Trial]) -> None:
    seconds = pd.DataFrame([one.seconds for one in trials]).median().drop(trials[0].default, errors="ignore")
    start = loss = np.mean([one.loss([]) for one in trials])
    chosen: list[str] = []
    for _ in range(N_CHOSEN):
        names = [name for name in seconds.index if name not in chosen and not name.startswith("default ")]
        losses = pd.Series({name: np.mean([one.loss([*chosen, name]) for one in trials]) for name in names})
        chosen.append(((loss - losses) / np.sqrt(seconds[names] + seconds.median())).idxmax())
        loss = losses[chosen[-1]]
        print(f"  {chosen[-1]}: {np.exp(loss - start):.4f} of the default's loss", flush=True)


if __name__ == "__main__":
    folder, cache = map(Path, sys.argv[1:])
    cache.mkdir(exist_ok=True)
    tables = tuning_tables(folder)
    tables = tables[
        (tables["columns"] <= MAX_COLUMNS) & ((tables.task == "regression") | (tables.distinct_targets <= MAX_CLASSES))
    ]
    with one_thread():
        for task, own in tables.groupby("task"):
            print(f"{task}, {len(own)} tables", flush=True)
            print_order([trial(folder / table.file, table.target, task, cache) for table in own.itertuples()])
