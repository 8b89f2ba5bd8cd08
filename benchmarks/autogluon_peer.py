"""Run by AutoGluon's own interpreter, so it imports nothing of stackviz.

The arguments are a preset, the task, then folders that hold `train.parquet` and `test.parquet`, with class codes or
numbers in `target`. For each, one line of JSON goes to standard output: the test predictions and their time.
"""

import json
import sys
from pathlib import Path
from time import perf_counter

import pandas as pd
from autogluon.tabular import TabularPredictor

BEST_SECONDS = 60


def answer(preset: str, task: str, folder: Path) -> dict[str, object]:
    train, test = (pd.read_parquet(folder / f"{part}.parquet") for part in ("train", "test"))
    if task == "regression":
        problem = {"problem_type": "regression", "eval_metric": "rmse"}
    else:
        problem = {"problem_type": "binary" if train.target.nunique() == 2 else "multiclass", "eval_metric": "log_loss"}
    # Without these its bagging would start a Ray cluster.
    bagged = {"dynamic_stacking": False, "ag_args_ensemble": {"fold_fitting_strategy": "sequential_local"}}
    limits = {"time_limit": BEST_SECONDS, **bagged} if preset == "best" else {}

    start = perf_counter()
    predictor = TabularPredictor("target", path=str(folder / "models"), verbosity=0, **problem)
    predictor.fit(train, presets=preset, excluded_model_types=["NN_TORCH", "FASTAI"], **limits)
    predictions = predictor.predict(test).to_frame(0) if task == "regression" else predictor.predict_proba(test)
    return {
        "seconds": perf_counter() - start,
        "outputs": [int(code) for code in predictions.columns],
        "predictions": predictions.to_numpy().tolist(),
    }


if __name__ == "__main__":
    import catboost  # noqa: F401  Loaded before the clock starts, as our warm pool is.
    import lightgbm  # noqa: F401
    import xgboost  # noqa: F401

    for argument in sys.argv[3:]:
        print(json.dumps(answer(*sys.argv[1:3], Path(argument))), flush=True)
