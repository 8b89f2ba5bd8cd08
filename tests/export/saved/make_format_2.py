"""Writes the models in `format_2/`, with the `boosters` extra: python -m tests.export.saved.make_format_2

If their test fails, users' saved models no longer load either. Once a release has written format 2, never run this
again: give a new kind a new file.
"""

import json
from pathlib import Path

from sklearn.naive_bayes import GaussianNB

import stackviz as sv
from stackviz.learners.catalogue import catalogue_for
from stackviz.learners.estimators import kernel_ridge
from tests.released.make_0_1_0 import generated_orders

FOLDER = Path(__file__).with_name("format_2")
BOOSTERS = ("lightgbm", "xgboost", "catboost")
FEW = ["price", "discount", "shop"]


def small(key, task, columns=FEW, **settings):
    sizes = catalogue_for(task)[key].defaults.keys() & {"n_estimators", "max_iter", "units", "max_depth"}
    return sv.Learner(key, columns=columns, **dict.fromkeys(sizes, 3), **settings)


def catalogue(task):
    return [small(key, task) for key in catalogue_for(task) if key not in BOOSTERS]


def stacks():
    """By name: the target, the stack, the study's arguments and the threshold."""
    pair = [small("lda", "classification"), small("tree", "classification")]
    numbers = [small("linear", "regression", log_target=True), small("tree", "regression")]
    constant = sv.Learner("logistic", columns=["currency"])
    return {
        "two_classes": ("returned", sv.Stack(catalogue("classification")), {}, 0.3),
        "three_classes": ("grade", sv.Stack(catalogue("classification"), "mlr"), {"balanced": True}, None),
        "regression": ("weight", sv.Stack(catalogue("regression")), {}, None),
        "boosters_classes": ("grade", sv.Stack([small(key, "classification") for key in BOOSTERS]), {}, None),
        "boosters_regression": ("weight", sv.Stack([small(key, "regression") for key in BOOSTERS]), {}, None),
        "every_column": ("returned", sv.Stack(["logistic", "kernel_ridge"], "mean"), {}, None),
        "rare_class": ("stars", sv.Stack([*pair, constant], "vote", "labels", "average"), {}, None),
        "second_layer": ("weight", sv.Stack(numbers, sv.Stack(numbers, "vote"), passthrough=True), {}, None),
        "own_estimator": ("grade", sv.Stack(pair, GaussianNB()), {}, None),
    }


if __name__ == "__main__":
    kernel_ridge.MAX_ROTATED_COLUMNS = 20  # so that a small table reaches the kind that wide ones get
    FOLDER.mkdir(exist_ok=True)
    orders = generated_orders(80, seed=1).assign(currency=1)
    orders.loc[0, "stars"] = 5
    orders.to_csv(FOLDER / "orders.csv", sep=";", index=False)
    generated_orders(6, seed=2).assign(currency=1).to_csv(FOLDER / "new_orders.csv", sep=";", index=False)
    expected = {}
    for name, (target, stack, arguments, threshold) in stacks().items():
        others = [column for column in ("returned", "grade", "stars") if column != target]
        roles = {"currency": "number", "town": "category", "remark": "text"}
        data = sv.load(FOLDER / "orders.csv", target, ignore=others, roles=roles, group=False, time=False)
        model = sv.Study(data, folds=2, n_jobs=1, **arguments).fit(stack, threshold)
        sv.save_model(model, FOLDER / f"{name}.stackviz")
        table = model.score_rows(FOLDER / "new_orders.csv", learners=True).table
        expected[name] = table.loc[:, "prediction":].round(8).to_dict("list")
    (FOLDER / "predictions.json").write_text(json.dumps(expected) + "\n")
