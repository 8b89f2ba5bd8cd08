"""One step of the `predicting` benchmark, in a process of its own. It uses only what every release has."""

import json
import sys
from statistics import median
from time import process_time

import numpy as np
import pandas as pd

import stackviz as sv


def table(n_rows: int) -> pd.DataFrame:
    """Ten numbers, two categories and two classes."""
    rng = np.random.default_rng(n_rows)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 10)), columns=list("abcdefghij"))
    frame["plan"] = rng.choice(["basic", "plus", "family"], n_rows)
    frame["region"] = rng.choice(["north", "south", "east", "west"], n_rows)
    signal = frame.a * frame.b + frame.c + (frame.plan == "plus") + rng.normal(size=n_rows)
    return frame.assign(y=np.where(signal > 0, "yes", "no"))


def seconds(work) -> float:
    """The processor time of one call."""
    start = process_time()
    work()
    return process_time() - start


def measure(path: str, n_rows: int) -> dict[str, float]:
    """Seconds from a cold start to one prediction, for each further single row, and for `n_rows` at once."""
    row = table(1).drop(columns="y")
    model = sv.load_model(path)
    model.predict_proba(row)
    cold = process_time()
    one = median(seconds(lambda: model.predict_proba(row)) for _ in range(30))
    rows = table(n_rows).drop(columns="y")
    return {"cold": cold, "one": one, "many": seconds(lambda: model.predict_proba(rows))}


if __name__ == "__main__":
    step, path, number = sys.argv[1:]
    if step == "train":
        sv.save_model(sv.Study(sv.load(table(int(number)), "y"), n_jobs=1).fit(), path)
    else:
        print(json.dumps(measure(path, int(number))))
