"""Made-up models whose worth is known: three that see different parts of the signal, and two that add nothing."""

import numpy as np
import pandas as pd
from scipy.special import expit

from stackviz.data import Upload

NEEDED = ["forest", "net", "svm"]
IDLE = ["old_forest", "guess"]


def five_models(task="classification", n_rows=1500, n_test_rows=300, seed=0):
    """`id`, a column for each model, `fold` and `target`, which the test rows lack; and the whole truth."""
    rng = np.random.default_rng(seed)
    n_all = n_rows + n_test_rows
    parts = 1.2 * rng.normal(size=(3, n_all))
    scores = dict(zip(NEEDED, parts, strict=True))
    scores["old_forest"] = 0.5 * (parts[0] + rng.normal(size=n_all))
    scores["guess"] = 0.3 * rng.normal(size=n_all)
    if task == "regression":
        truth = 50 + parts.sum(axis=0) + rng.normal(size=n_all)
        table = 50 + pd.DataFrame(scores)
    else:
        truth = np.where(rng.random(n_all) < expit(parts.sum(axis=0)), "yes", "no")
        table = expit(pd.DataFrame(scores))
    table.insert(0, "id", [f"{number:05}" for number in rng.permutation(n_all)])
    table["fold"] = np.append(np.arange(n_rows) % 5, np.full(n_test_rows, -1))
    table["target"] = pd.Series(truth).where(table.fold >= 0)
    return table, truth


def upload(name, table, **options):
    return Upload(name, table.to_csv(index=False, **options).encode())


def file_for_each(table):
    """The truth in train.csv; for each model a shuffled file of out-of-fold predictions, and a submission."""
    training = table[table.fold >= 0]
    files = [upload("train.csv", training[["id", "fold", "target"]])]
    for seed, name in enumerate(NEEDED + IDLE):
        own = training[["id", name]].sample(frac=1, random_state=seed)
        files.append(upload(f"oof_{name}.csv", own.rename(columns={name: "pred"})))
        files.append(
            upload(f"{name}_test.csv", table.loc[table.fold < 0, ["id", name]].rename(columns={name: "target"}))
        )
    return files
