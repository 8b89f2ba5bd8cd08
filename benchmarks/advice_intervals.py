"""Do the intervals cover? Draw many tables from one source, and count how often an interval holds their mean.

    python -m benchmarks.advice_intervals [--trials N]

Each source has three columns that tell a little, or with `noise` nothing, of the target. The columns and the target's
error both depend on the row's group or time, which is what makes an ordinary interval too narrow.
"""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import stackviz as sv
from stackviz.arrays import Floats

METRICS = {"classification": ("accuracy", "roc_auc", "log_loss"), "regression": ("rmse", "r2")}
SLOPES = np.array([0.8, -0.5, 0.3])
DRIFT = 0.99  # the correlation of neighbouring rows' shared part


class Source(NamedTuple):
    """A kind of table: its rows, the part that related rows share, and how it is split."""

    n_rows: int
    shared: Callable[[np.random.Generator, Any], Floats]  # standard normal, from each row's unit
    rows_per_unit: int = 1
    split: str | None = None
    noise: bool = False


def _by_unit(rng: np.random.Generator, units: Any) -> Floats:
    return rng.normal(size=units.max() + 1)[units]


def _drifting(rng: np.random.Generator, units: Any) -> Floats:
    steps = rng.normal(size=len(units))
    steps[1:] *= np.sqrt(1 - DRIFT**2)
    return np.asarray(lfilter([1], [1, -DRIFT], steps))


SOURCES = {
    "plain, 400 rows": Source(400, _by_unit),
    "plain, 60 rows": Source(60, _by_unit),
    "40 groups of 10": Source(400, _by_unit, 10, "group"),
    "40 days of 25 rows": Source(1000, _by_unit, 25, "time"),
    "slow drift, 1,000 rows": Source(1000, _drifting, 1, "time"),
    "slow drift, noise": Source(1000, _drifting, 1, "time", noise=True),
}


def result_of(source: Source, task: str, seed: int) -> sv.Result:
    """A linear learner and a tree, stacked on one table from the source."""
    rng = np.random.default_rng(seed)
    units = np.arange(source.n_rows) // source.rows_per_unit
    shared = np.column_stack([source.shared(rng, units) for _ in range(len(SLOPES) + 1)])
    *columns, y = (shared + 0.5 * rng.normal(size=shared.shape)).T
    if not source.noise:
        y = y + SLOPES @ columns
    frame = pd.DataFrame(np.transpose(columns)).add_prefix("x").assign(y=y if task == "regression" else y > 0)
    split = {}
    if source.split:
        frame["unit"] = units
        split[source.split] = "unit"
    study = sv.Study(sv.load(frame, "y", task=task, **split), test_size=0, n_jobs=1)
    return study.run(sv.Stack(["linear" if task == "regression" else "lda", sv.Learner("tree", max_depth=4)]))


def coverage(intervals: list[Any]) -> float:
    """The share of the intervals that hold the mean of their values."""
    values, lows, highs = np.transpose(intervals)
    truth = np.nanmean(values)
    return float(np.mean(((lows <= truth) & (truth <= highs))[np.isfinite(values)]))


def main() -> None:
    """Print a Markdown table. Each cell has the coverage of the stack's score, then of its gain."""
    parser = argparse.ArgumentParser("python -m benchmarks.advice_intervals", description="Measure coverage.")
    parser.add_argument("--trials", type=int, default=200, help="tables from each source (default: 200)")
    n_trials = parser.parse_args().trials
    keys = [key for own in METRICS.values() for key in own]
    print(f"| Rows | {' | '.join(keys)} |\n|---{'|---' * len(keys)}|")
    for name, source in SOURCES.items():
        cells = []
        for task, own in METRICS.items():
            results = [result_of(source, task, seed) for seed in range(n_trials)]
            for key in own:
                judged = [result.judged_by(key) for result in results]
                of_score = coverage([result.interval() for result in judged])
                of_gain = coverage([result.verdict.gain for result in judged])
                cells.append(f"{100 * of_score:.0f} / {100 * of_gain:.0f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
