"""The model that a user keeps: what it costs to train and to predict with, and whether its intervals cover."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import pandas as pd

import stackviz as sv
from benchmarks.measuring import Bench, Figure, Figures, Skipped
from benchmarks.predicting_alone import seconds

HERE = Path(__file__).parent
N_TRAINING_ROWS = 500
MAX_NEW_ROWS = 2000
MAX_COLUMNS = 150


def predicting(bench: Bench, n_rows: int = 1_000_000) -> Figures:
    """Processor time over release 0.1.0's, for one and the same model: that release's default stack."""
    if bench.released is None:
        raise Skipped("give --released, a checkout of 0.1.0")
    with TemporaryDirectory() as folder:
        old_file = Path(folder) / "model.skops"
        new_file = Path(folder) / "model.stackviz"
        _alone(bench.released, "train", old_file, N_TRAINING_ROWS)
        sv.save_model(sv.load_model(old_file), new_file)
        then = json.loads(_alone(bench.released, "measure", old_file, n_rows))
        now = json.loads(_alone(HERE.parent, "measure", new_file, n_rows))
    measures = [("cold", "Start, load and predict one row", 1), ("one", "Predict one row", 1)]
    for key, title, must in [*measures, ("many", f"Predict {n_rows:,} rows", 1.5)]:
        detail = f"{now[key]:.3g} s against {then[key]:.3g} s"
        yield Figure(f"{title}, over 0.1.0", now[key] / then[key], detail=detail, must=must, at_most=True)


def _alone(checkout: Path, *arguments: object) -> str:
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, str(HERE / "predicting_alone.py"), *map(str, arguments)]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def refit(bench: Bench) -> Figures:
    """The processor time of `study.fit` after a run of the default stack, as a share of that run's."""
    for task in ("classification", "regression"):
        shares = []
        for _, data, _ in _samples(bench, task, every=3):
            study = sv.Study(data, n_jobs=1)
            run_seconds = seconds(study.run)
            shares.append(100 * seconds(study.fit) / run_seconds)
        detail = f"median of {len(shares)} tables; worst {max(shares):.0f}%"
        yield Figure(f"Training the model after a run, {task}", median(shares), "%", detail, 15, 10, at_most=True)


def coverage(bench: Bench) -> Figures:
    """The share of unseen rows inside the default stack's 90% intervals. It should lie from 87 to 93%."""
    shares = {}
    skewed = []
    for name, data, new in _samples(bench, "regression"):
        low, high = sv.Study(data, n_jobs=1).fit().predict_interval(new).T
        shares[name] = 100 * new[data.target].between(low, high).mean()
        if pd.Series(data.y).skew() > 1:
            skewed.append(name)
    for title, names in (("all tables", list(shares)), ("skewed targets", skewed)):
        own = [shares[name] for name in names]
        detail = f"mean of {len(own)} tables, from {min(own):.0f} to {max(own):.0f}%"
        yield Figure(f"Coverage of 90% intervals, {title}", mean(own), "%", detail)


def _samples(bench: Bench, task: str, every: int = 1) -> Iterator[tuple[str, sv.Dataset, pd.DataFrame]]:
    """For the tables that the folder's tables.csv lists: the name, a random sample to train on, and other rows."""
    if bench.data is None or not (bench.data / "tables.csv").exists():
        raise Skipped("give --data, a folder whose tables.csv lists each table's file, task, target and columns")
    listed = pd.read_csv(bench.data / "tables.csv")
    for table in listed[(listed.task == task) & (listed["columns"] <= MAX_COLUMNS)][::every].itertuples():
        frame = pd.read_csv(bench.data / table.file).dropna(subset=table.target).sample(frac=1, random_state=0)
        n_rows = min(N_TRAINING_ROWS, 2 * len(frame) // 3)
        yield table.file, sv.load(frame[:n_rows], table.target, task=task), frame[n_rows:][:MAX_NEW_ROWS]
