"""Writes the models and the workspace in `0.1.0/`, which every later release must open.

It runs only under stackviz 0.1.0 with the `boosters` extra. The files are the test, so never write them again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import stackviz as sv
from stackviz.data import Upload
from stackviz.study import Spec
from stackviz.workspace import Workspace

FOLDER = Path(__file__).with_name("0.1.0")
NO_TEXT = ["price", "weight", "discount", "member", "shop", "town", "ordered"]
TARGETS = ("returned", "grade", "stars")


def generated_orders(n_rows, seed):
    """A column of every kind, written as a German spreadsheet would, and three possible targets."""
    rng = np.random.default_rng(seed)
    price, weight = rng.gamma(2, 400, n_rows), rng.uniform(1, 30, n_rows)
    shop = rng.choice(["Köln", "Lyon", "Porto"], n_rows)
    mood = rng.choice(["late and broken", "quick and fine"], n_rows)
    signal = price / 500 - weight / 10 + (shop == "Lyon") + (mood == "late and broken") + rng.normal(size=n_rows)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 600, n_rows), "D")
    prices = [f"{value:_.2f} €".replace(".", ",").replace("_", ".") for value in price]
    return pd.DataFrame(
        {
            "order_id": np.arange(n_rows) + 1000 * seed,
            "price": np.where(rng.random(n_rows) < 0.1, "", prices),
            "weight": [f"{value:.1f} kg".replace(".", ",") for value in weight],
            "discount": [f"{value}%" for value in rng.integers(0, 40, n_rows)],
            "member": rng.choice(["true", "false"], n_rows),
            "shop": np.where(rng.random(n_rows) < 0.05, "NA", shop),
            "town": [f"Town {number}" for number in rng.integers(0, 40, n_rows)],
            "ordered": days.strftime("%d/%m/%Y"),
            "remark": [f"The parcel number {number} was {words}" for number, words in enumerate(mood)],
            "returned": np.where(signal > 1, "yes", "no"),
            "grade": np.array(["a", "b", "c"])[np.digitize(signal, [0, 1.8])],
            "stars": np.digitize(signal, [-0.5, 0.8, 2]) + 1,
        }
    )


def learner(key, name=None, columns=NO_TEXT, **settings):
    return sv.Learner(key, name, columns, **settings)


def stacks():
    """By name: the target, the stack, the study's arguments and the threshold."""
    catalogue = [
        *map(learner, ("logistic", "svm", "knn", "naive_bayes", "lda", "tree")),
        *(learner("svm", f"svm_{kernel}", kernel=kernel) for kernel in ("exponential", "linear", "poly")),
        learner("knn", "knn_uniform", ["price", "weight"], weights="uniform"),
        *(learner(key, n_estimators=3, max_depth=3) for key in ("forest", "extra_trees", "bagging", "adaboost")),
        learner("boosting", max_iter=4),
        learner("mlp", units=4, layers=2),
    ]
    boosters = [learner(key, n_estimators=4, max_depth=3) for key in ("lightgbm", "xgboost", "catboost")]
    pair = [learner("lda"), learner("tree", max_depth=3)]
    columns = make_column_transformer((StandardScaler(), ["weight", "discount"]))
    own = [
        learner(GaussianNB(), "bayes"),
        learner(RidgeClassifier(), "ridge"),
        learner(make_pipeline(columns, GaussianNB()), "pipeline"),
    ]
    on_top = sv.Learner("forest", n_estimators=3, max_depth=3)
    return {
        "catalogue_two_classes": ("returned", sv.Stack(catalogue), {}, 0.3),
        "catalogue_three_classes": ("grade", sv.Stack(catalogue), {"balanced": True}, None),
        "boosters_two_classes": ("returned", sv.Stack(boosters), {}, None),
        "boosters_three_classes": ("grade", sv.Stack(boosters), {}, None),
        "text": ("returned", sv.Stack([sv.Learner("logistic"), learner("tree")]), {}, None),
        "mlr": ("stars", sv.Stack(pair, "mlr"), {}, None),
        "greedy": ("grade", sv.Stack(pair, "greedy", final="average"), {}, None),
        "mean": ("returned", sv.Stack(pair, "mean"), {"blend": True}, None),
        "vote": ("grade", sv.Stack(pair, "vote", features="labels"), {}, None),
        "logistic_on_labels": ("grade", sv.Stack(pair, "logistic", "labels", "average"), {}, None),
        "passthrough": ("returned", sv.Stack(pair, on_top.but(columns=NO_TEXT), passthrough=True), {}, None),
        "own_estimators": ("grade", sv.Stack(own, GaussianNB()), {}, None),
    }


def options(target, **more):
    return {"target": target, "ignore": [name for name in TARGETS if name != target], **more}


def write_models(upload):
    expected = {}
    for name, (target, stack, arguments, threshold) in stacks().items():
        study = sv.Study(sv.load(upload, **options(target)), folds=2, n_jobs=1, **arguments)
        model = study.fit(stack, threshold)
        sv.save_model(model, FOLDER / f"{name}.skops")
        table = model.score_rows(FOLDER / "new_orders.csv", learners=True).table
        expected[name] = table.loc[:, "prediction":].round(8).to_dict("list")
    (FOLDER / "predictions.json").write_text(json.dumps(expected) + "\n")


def write_workspace(upload):
    workspace = Workspace(FOLDER / "workspace")
    source = workspace.add_upload(upload)
    workspace.add_upload(Upload("never_run.csv", b"a,b\n" + b"1,x\n2,y\n" * 10))
    pair = ["lda", sv.Learner("tree", max_depth=3)]
    experiments = [
        (options("returned", positive="no"), {"metric": "log_loss"}, sv.Stack(pair), sv.Threshold(miss=4)),
        (options("returned", time="ordered"), {"blend": True}, sv.Stack(pair, "greedy"), None),
        (options("grade", group="town"), {"balanced": True}, sv.Stack(pair, "mlr", final="average"), None),
        (options("grade", roles={"discount": "category"}), {"test_size": 0}, sv.Stack(pair, "vote", "labels"), None),
        (options("stars"), {"folds": np.arange(160) % 3 - 1}, sv.Stack(pair, "logistic", passthrough=True), None),
        (options("stars"), {"seed": 1}, sv.Stack(["lda"], "mean"), None),
    ]
    expected = []
    for number, (reading, arguments, stack, threshold) in enumerate(experiments):
        data = sv.load(upload, **reading)
        result = sv.Study(data, **{"folds": 2, "n_jobs": 1} | arguments).run(stack)
        spec = Spec(data=data.name, options=data.options, design=result.design, stack=stack, threshold=threshold)
        saved = workspace.save(result, spec, source)
        saved = workspace.update(saved.id, name=f"Try {number}", note=f"Note {number}", starred=number == 1)
        expected.append(
            {
                "listed": {name: getattr(saved, name) for name in ("id", "name", "note", "starred", "source", "score")},
                "spec": json.loads(spec.to_json()),
                "shape": data.frame.shape,
                "fingerprint": data.fingerprint,
                "fold_ids": result.plan.fold_ids.tolist(),
                "log_loss": result.scores.cv_log_loss.to_dict(),
            }
        )
    workspace.delete(expected[-1]["listed"]["id"])
    shutil.rmtree(workspace.folder / "stackviz-cache", ignore_errors=True)
    (FOLDER / "experiments.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    assert sv.__version__ == "0.1.0"
    generated_orders(12, seed=2).to_csv(FOLDER / "new_orders.csv", sep=";", index=False)
    orders = Upload("orders.csv", generated_orders(160, seed=1).to_csv(sep=";", index=False).encode())
    write_models(orders)
    write_workspace(orders)
