"""The default stack against AutoGluon's `medium` preset without neural nets, on the same splits of real tables."""

import json
import subprocess
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import stackviz as sv
from benchmarks.measuring import Bench, Figure, Figures, Skipped, timed
from stackviz.analysis.metrics import METRICS

PEER = Path(__file__).with_name("autogluon_peer.py")


class Outcome(NamedTuple):
    log_loss: float
    seconds: float


def autogluon(bench: Bench) -> Figures:
    """Each table is run once: the summary is over tables."""
    if bench.data is None or bench.autogluon is None:
        raise Skipped("needs --data and --autogluon")
    tables = [sv.load(path) for path in sorted(bench.data.iterdir()) if path.is_file() and path.suffix != ".md"]
    losses, speeds = [], []
    for data, peer in zip(tables, with_autogluon(bench.autogluon, tables), strict=True):
        seconds, scores = timed(lambda data=data: sv.Study(data).run().scores)
        loss = scores.test_log_loss["stack"]
        losses.append(loss / peer.log_loss)
        speeds.append(peer.seconds / seconds)
        detail = f"{loss:.3f} in {seconds:.1f} s against {peer.log_loss:.3f} in {peer.seconds:.1f} s"
        yield Figure(f"Log loss over AutoGluon's, {data.name} ({data.target})", losses[-1], "", detail)
    detail = f"{len(tables)} tables"
    yield Figure("Log loss over AutoGluon's, geometric mean", geometric_mean(losses), "", detail, 0.9, 0.8, True)
    yield Figure("Times faster than AutoGluon, median", median(speeds), "×", detail, 2, 5)


def with_autogluon(python: Path, tables: list[sv.Dataset]) -> list[Outcome]:
    """AutoGluon is given the typed columns of the rows that a default study trains on."""
    tests = [(sv.Study(data).fold_ids == -1).to_numpy() for data in tables]
    with TemporaryDirectory() as top:
        folders = [Path(top, str(place)) for place in range(len(tables))]
        for data, test, folder in zip(tables, tests, folders, strict=True):
            folder.mkdir()
            frame = data.features.rename(columns="x_{}".format).assign(target=data.y)
            frame[~test].to_parquet(folder / "train.parquet", index=False)
            frame[test].to_parquet(folder / "test.parquet", index=False)
        ran = subprocess.run([python.absolute(), PEER, *folders], capture_output=True, text=True, cwd=top)
    if ran.returncode:
        raise RuntimeError(f"AutoGluon failed:\n{ran.stderr[-2000:]}")
    answers = [json.loads(line) for line in ran.stdout.splitlines() if line.startswith("{")]
    outcomes, metric = [], METRICS["log_loss"]
    for data, test, answer in zip(tables, tests, answers, strict=True):
        said = np.zeros((test.sum(), len(data.classes)))
        said[:, answer["classes"]] = answer["probabilities"]
        outcomes.append(Outcome(metric.finish(metric.tally(data.y[test], said, data.positive)), answer["seconds"]))
    return outcomes
