"""The reasons for a prediction: what one row costs, and how far sampling and made-up rows move them."""

from statistics import median
from time import process_time

import numpy as np
import pandas as pd

import stackviz as sv
from benchmarks.default_stack import held_out_tables
from benchmarks.measuring import Bench, Figure, Figures, Skipped
from stackviz.model.background import Background
from stackviz.study.model import StackModel

MAX_TRAINED = 1000  # rows
N_EXPLAINED = 4  # rows of each table
N_REFERENCE = 256  # real rows, in place of the made-up ones
WIDE = {"numbers": (500, 2000, 20_000), "categories": (500, 2000)}


def real_tables(bench: Bench) -> Figures:
    """The default stack on new rows, against the same method with real training rows as its background."""
    if bench.data is None or not (bench.data / "tables.csv").is_file():
        raise Skipped("needs --data with a tables.csv")
    seconds = []
    errors = []
    same_first = []
    for table in held_out_tables(bench.data).itertuples():
        frame = pd.read_csv(bench.data / str(table.file)).sample(frac=1, random_state=0)
        data = sv.load(frame[N_EXPLAINED:MAX_TRAINED], str(table.target), task=table.task, group=False, time=False)
        model = sv.Study(data, folds=2, n_jobs=1).fit()
        new = frame[:N_EXPLAINED]
        start = process_time()
        found = model.reasons(new).drop(columns="base")
        seconds.append((process_time() - start) / N_EXPLAINED)
        model.background_ = _as_background(data.features.head(N_REFERENCE))
        reference = model.reasons(new).drop(columns="base")
        errors += ((found - reference).abs().max(axis=1) / reference.abs().max(axis=1)).dropna().tolist()
        same_first += (found.abs().idxmax(axis=1) == reference.abs().idxmax(axis=1)).tolist()
    count = f"{len(seconds)} tables"
    yield Figure("Reasons for one row, median", 1000 * median(seconds), "ms", count)
    yield Figure("Reasons for one row, slowest table", max(seconds), "s", count, 2, 1, True)
    yield Figure("A row's largest error over its largest reason, median", 100 * median(errors), "%", count)
    yield Figure("Rows with the same largest reason", 100 * float(np.mean(same_first)), "%", f"{len(same_first)} rows")


def wide_tables(_: Bench) -> Figures:
    """Processor time to explain one row for the default stack and all its learners."""
    random = np.random.default_rng(0)
    for kind, widths in WIDE.items():
        for width in widths:
            numbers = random.normal(size=(100, width))
            cells = numbers if kind == "numbers" else np.where(numbers > 0, "high", "low")
            X = pd.DataFrame(cells).add_prefix("x")
            model = sv.Study(sv.load(X, numbers[:, 0] > 0, group=False, time=False), folds=2, n_jobs=1).fit()
            yield Figure(f"One row of {width:,} {kind}", _seconds_to_explain(model, X.head(1)), "s", "", 2, 1, True)


def _as_background(rows: pd.DataFrame) -> Background:
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), "str"))
    return Background(cells=rows.astype(object).where(rows.notna(), None).to_dict("list"))


def _seconds_to_explain(model: StackModel, row: pd.DataFrame) -> float:
    model.all_trained()
    start = process_time()
    model.explain(row)
    return process_time() - start
