"""The default stack against that of 0.1.0, on real tables.

`--data` is a folder with a `tables.csv`, which gives each table's `file`, `task` and `target`. The defaults were tuned
on its even rows, counted from 0. The odd rows were left out of that, and are the ones measured here.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean, median

import pandas as pd

from benchmarks.measuring import Bench, Figure, Figures, Skipped

ALONE = Path(__file__).with_name("default_stack_alone.py")


def tuning_tables(folder: Path) -> pd.DataFrame:
    """The tables that the defaults were chosen on. No reported figure may rest on them."""
    return pd.read_csv(folder / "tables.csv").iloc[0::2]


def held_out_tables(folder: Path) -> pd.DataFrame:
    """The tables that no default was chosen on."""
    return pd.read_csv(folder / "tables.csv").iloc[1::2]


def against_release(bench: Bench) -> Figures:
    """Processor time to the advice on one core, and the log loss of all held-out predictions, on the same folds."""
    if bench.data is None or bench.released is None or not (bench.data / "tables.csv").is_file():
        raise Skipped("needs --released, and --data with a tables.csv")
    tables = held_out_tables(bench.data).query("task == 'classification'")
    speeds = []
    losses = []
    for table in tables.itertuples():
        path = bench.data / str(table.file)
        old = _measured(bench.released, path, str(table.target))
        new = _measured(ALONE.parents[1], path, str(table.target))
        speeds.append(old["seconds"] / new["seconds"])
        losses.append(new["log_loss"] / old["log_loss"])
        detail = "{log_loss:.3f} in {seconds:.1f} s".format
        yield Figure(f"Times faster than 0.1.0, {path.name}", speeds[-1], "×", f"{detail(**new)}, from {detail(**old)}")
    count = f"{len(tables)} tables"
    yield Figure("Default stack, times faster than 0.1.0, median", median(speeds), "×", count, 2, 4)
    yield Figure("Its log loss over 0.1.0's, geometric mean", geometric_mean(losses), "", count, 1, 0.98, True)


def _measured(checkout: Path, path: Path, target: str) -> dict[str, float]:
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
    environment = os.environ | one_thread | {"PYTHONPATH": str(checkout.absolute())}
    command = [sys.executable, str(ALONE), str(path.absolute()), target]
    ran = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    return dict(json.loads(ran.stdout))
