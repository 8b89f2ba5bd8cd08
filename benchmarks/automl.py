"""The default stack against AutoGluon without neural nets, and `find` against the default stack.

All of it is measured on the test rows of the held-out tables: by log loss, or by RMSE for regression.
"""

import json
import subprocess
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

import stackviz as sv
from benchmarks.default_stack import held_out_tables
from benchmarks.measuring import Bench, Figure, Figures, Skipped, timed
from stackviz.analysis.choosing import SMOOTH_LOSS
from stackviz.analysis.metrics import METRICS

PEER = Path(__file__).with_name("autogluon_peer.py")
MAX_ROWS = 50_000  # on the one longer table, AutoGluon takes more than five minutes
FIND_SECONDS = 60
EVERY = 4  # rows that take a minute a table use only every fourth table


class Outcome(NamedTuple):
    loss: float
    seconds: float


def autogluon(bench: Bench) -> Figures:
    """Against the `medium` preset. Each table is run once: the summary is over tables."""
    for task in SMOOTH_LOSS:
        yield from _against(bench, "medium", _tables(bench, task))


def autogluon_best(bench: Bench) -> Figures:
    """Against the `best` preset given a minute, in regression."""
    yield from _against(bench, "best", _tables(bench, "regression")[::EVERY])


def find(bench: Bench) -> Figures:
    """The test loss of what `find` chooses, over that of the default stack."""
    for task, loss in SMOOTH_LOSS.items():
        ratios = []
        for data in _tables(bench, task)[::EVERY]:
            study = sv.Study(data)
            found = study.find(FIND_SECONDS)
            ratios.append(_test_loss(study.run(found.best)) / _test_loss(study.run()))
            detail = f"tried {len(found.everyone.learners)} learners, kept {len(found.best.learners)}"
            yield Figure(f"{METRICS[loss].title} of find over the default's, {data.name}", ratios[-1], "", detail)
        detail = f"{len(ratios)} tables; worst {max(ratios):.3f}"
        yield Figure(f"The same for {task}, geometric mean", geometric_mean(ratios), "", detail, 0.98, 0.95, True)


def _tables(bench: Bench, task: str) -> list[sv.Dataset]:
    if bench.data is None or not (bench.data / "tables.csv").is_file():
        raise Skipped("needs --data with a tables.csv")
    listed = held_out_tables(bench.data).query(f"rows <= {MAX_ROWS}")
    return [
        sv.load(bench.data / table.file, table.target, task=task) for table in listed[listed.task == task].itertuples()
    ]


def _test_loss(result: sv.Result) -> float:
    key = SMOOTH_LOSS[result.data.task.name]
    return float(result.score_table([key]).loc["stack", f"test_{key}"])


def _against(bench: Bench, preset: str, tables: list[sv.Dataset]) -> Figures:
    if bench.autogluon is None:
        raise Skipped("needs --autogluon")
    task = tables[0].task.name
    title = f"{METRICS[SMOOTH_LOSS[task]].title} over AutoGluon {preset}'s"
    losses = []
    speeds = []
    for data, peer in zip(tables, _with_autogluon(bench.autogluon, preset, tables), strict=True):
        ours = _with_stackviz(data)
        losses.append(ours.loss / peer.loss)
        speeds.append(peer.seconds / ours.seconds)
        detail = f"{ours.loss:.4g} in {ours.seconds:.1f} s against {peer.loss:.4g} in {peer.seconds:.1f} s"
        yield Figure(f"{title}, {data.name}", losses[-1], "", detail)
    detail = f"{len(tables)} tables; median {median(losses):.3f}, worst {max(losses):.3f}"
    yield Figure(f"{title}, geometric mean", geometric_mean(losses), "", detail, 0.98, at_most=True)
    yield Figure(f"Times faster than AutoGluon {preset}, {task}, median", median(speeds), "×", "", 5, 10)
    yield Figure("The same, worst table", min(speeds), "×", tables[np.argmin(speeds)].name, 2, 4)


def _with_stackviz(data: sv.Dataset) -> Outcome:
    def to_the_advice() -> sv.Result:
        result = sv.Study(data).run()
        str(result.verdict)
        return result

    seconds, result = timed(to_the_advice)
    return Outcome(_test_loss(result), seconds)


def _with_autogluon(python: Path, preset: str, tables: list[sv.Dataset]) -> list[Outcome]:
    """AutoGluon is given the typed columns of the rows that a default study trains on."""
    task = tables[0].task.name
    tests = [(sv.Study(data).fold_ids == -1).to_numpy() for data in tables]
    with TemporaryDirectory() as top:
        folders = [Path(top, str(place)) for place in range(len(tables))]
        for data, is_test, folder in zip(tables, tests, folders, strict=True):
            folder.mkdir()
            frame: pd.DataFrame = data.features.rename(columns="x_{}".format).assign(target=data.y)
            frame[~is_test].to_parquet(folder / "train.parquet", index=False)
            frame[is_test].to_parquet(folder / "test.parquet", index=False)
        command = [python.absolute(), PEER, preset, task, *folders]
        ran = subprocess.run(command, capture_output=True, text=True, cwd=top, check=False)
    if ran.returncode:
        raise RuntimeError(f"AutoGluon failed:\n{ran.stderr[-2000:]}")

    answers = [json.loads(line) for line in ran.stdout.splitlines() if line.startswith("{")]
    metric = METRICS[SMOOTH_LOSS[task]]
    outcomes = []
    for data, is_test, answer in zip(tables, tests, answers, strict=True):
        predictions = np.zeros((is_test.sum(), data.task.n_outputs))
        predictions[:, answer["outputs"]] = answer["predictions"]
        outcomes.append(Outcome(metric.finish(metric.tally(data.y[is_test], predictions, 0)), answer["seconds"]))
    return outcomes
