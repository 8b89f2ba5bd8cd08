"""Run by AutoGluon's own interpreter, so it imports nothing of stackviz.

Each argument is a folder that holds `train.parquet` and `test.parquet`, with class codes in `target`.
For each, one line of JSON goes to standard output: the test probabilities and the time that they took.
"""

import json
import sys
from pathlib import Path
from time import perf_counter

import pandas as pd
from autogluon.tabular import TabularPredictor


def answer(folder: Path) -> dict[str, object]:
    train, test = (pd.read_parquet(folder / f"{part}.parquet") for part in ("train", "test"))
    start = perf_counter()
    predictor = TabularPredictor("target", eval_metric="log_loss", path=str(folder / "models"), verbosity=0)
    predictor.fit(train, presets="medium", excluded_model_types=["NN_TORCH", "FASTAI"])
    said = predictor.predict_proba(test)
    return {
        "seconds": perf_counter() - start,
        "classes": [int(code) for code in said.columns],
        "probabilities": said.to_numpy().tolist(),
    }


if __name__ == "__main__":
    import catboost  # noqa: F401  Loaded before the clock starts, as our warm pool is.
    import lightgbm  # noqa: F401
    import xgboost  # noqa: F401

    for argument in sys.argv[1:]:
        print(json.dumps(answer(Path(argument))), flush=True)
