"""Writes a small workspace in today's format, and what it holds, for every later version to open.

Run it once when the format number rises. It never replaces a fixture: the old ones are the test.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import stackviz as sv
from stackviz.data import Upload
from stackviz.session import Resources, Session
from stackviz.study import Spec
from stackviz.workspace import FORMAT, Workspace


def generated_orders():
    rng = np.random.default_rng(0)
    price = rng.gamma(2, 10, 48).round(2)
    table = {
        "price": np.where(rng.random(48) < 0.1, np.nan, price),
        "shop": rng.choice(["Köln", "Lyon", "Porto"], 48),
        "day": pd.date_range("2024-01-13", periods=48),
        "customer": rng.integers(0, 20, 48),
        "returned": np.where(price + rng.normal(0, 8, 48) > 20, "yes", "no"),
    }
    return Upload("orders.csv", pd.DataFrame(table).to_csv(index=False).encode())


def save(workspace, source, data, stack, threshold=None):
    result = sv.Study(data, folds=2, n_jobs=1).run(stack)
    spec = Spec(data=data.name, options=data.options, design=result.design, stack=stack, threshold=threshold)
    saved = workspace.save(result, spec, source)
    saved = workspace.update(saved.id, name=f"On {data.name}", note="A note", starred=source != "iris")
    return {
        "listed": {name: getattr(saved, name) for name in ("id", "name", "note", "starred", "source", "score")},
        "stack": stack.to_dict(),
        "shape": data.frame.shape,
        "probabilities": {name: result.probabilities(name).sum().to_dict() for name in result.names},
    }


def work_in_the_dashboard(workspace, experiment):
    """Leave a sweep, a deleted experiment, a file to predict, and controls that have moved on."""
    session = Session(Resources(workspace))
    session.set_workers(1)
    session.open(experiment)
    sweep = session.explore(session.request("sweep", axes={"meta": ["mean", "vote"]}))
    sweep.wait(60)
    session.adopt(session.explorations()[0], sweep.answer.results[0])
    session.delete(session.shown.experiment)
    session.open(experiment)
    session.attach("new_rows", Upload("new.csv", b"price;shop;day\n12,5;Lyon;2024-03-01\n"))
    session.edit_attachment("new_rows", decimal=",")
    session.edit_threshold(miss=7)
    session.set_role("day", "ignored")
    return {"sweep": sweep.answer.table.score.tolist()}


def main():
    folder = Path(__file__).with_name(f"format_{FORMAT}")
    folder.mkdir()
    workspace, upload = Workspace(folder), generated_orders()
    orders = sv.load(upload, "returned", group="customer")
    tuned = sv.Stack(["lda", sv.Learner("knn", n_neighbors=3)], meta="logistic", features="labels")
    expected = [
        save(workspace, "iris", sv.load("iris"), sv.Stack(["lda", "tree"])),
        save(workspace, workspace.add_upload(upload), orders, tuned, sv.Threshold(miss=3)),
    ]
    in_dashboard = work_in_the_dashboard(workspace, expected[-1]["listed"]["id"])
    shutil.rmtree(folder / "stackviz-cache", ignore_errors=True)
    (folder / "workspace.sqlite-reserve").unlink()
    (folder / "dashboard.json").write_text(json.dumps(in_dashboard, indent=2) + "\n")
    (folder / "expected.json").write_text(json.dumps(expected[::-1], indent=2) + "\n")


if __name__ == "__main__":
    main()
