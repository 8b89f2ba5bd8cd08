"""Loading a clean CSV of about 100 MB, against `pandas.read_csv`."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import stackviz as sv
from benchmarks.measuring import Bench, Figure, Figures


def reading(bench: Bench) -> Figures:
    rng, rows = np.random.default_rng(0), 1_300_000
    mixed = {
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 2000, rows), "D"),
        "city": rng.choice(["Zürich", "São Paulo", "Oslo", "Kraków"], rows),
        "plan": rng.choice(["basic", "plus", "professional"], rows),
        "visits": rng.poisson(9, rows),
        **{f"x{i}": rng.normal(size=rows).round(4) for i in range(6)},
    }
    tables = {
        "numbers": pd.DataFrame(rng.normal(size=(530_000, 20)).round(6)).add_prefix("x"),
        "numbers, words and dates": pd.DataFrame(mixed),
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, table in tables.items():
            table.assign(label=rng.choice(["yes", "no"], len(table))).to_csv(path, index=False)
            ours, theirs = bench.seconds(partial(sv.load, path), partial(pd.read_csv, path))
            measure = f"Loading {path.stat().st_size / 1e6:.0f} MB of {name}: times as long as pandas"
            yield Figure(measure, ours / theirs, detail=f"{ours:.2f} s against {theirs:.2f} s", must=3, at_most=True)
