"""Is the advice right? Train on a few hundred rows of each long table, and check it on rows that took no part.

    python -m benchmarks.advice FOLDER TRIALS.csv

FOLDER holds the tables and `tables.csv`, with each one's `file`, `task`, `target` and `rows`. Every trial is added to
TRIALS.csv as it ends, so a run can be stopped and continued, and `--draws 0` reports on what is there. It prints the
coefficients for `stackviz.analysis.chance`, and the advice's regret and calibration with each table left out of
that fit in turn.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import stackviz as sv
from stackviz.analysis.chance import Evidence, evidence_of
from stackviz.analysis.verdict import advice_of
from stackviz.learners.stack import RIVAL, STACK

MIN_TABLE_ROWS = 1400
N_TRAINING_ROWS = (300, 600, 300, 1000)  # by draw, in turn
N_NEW_ROWS = 2500
FEATURES = list(Evidence._fields)
BANDS = (0, 0.25, 0.5, 0.75, 1)
OTHER_METRICS = {"classification": ("accuracy", "roc_auc", "log_loss"), "regression": ("mae",)}


def stacks_of(default: sv.Stack, task: str, rng: np.random.Generator) -> dict[str, sv.Stack]:
    """Good and bad stacks. Most share the default's base fits."""
    weak = [sv.Learner("tree", "stump", max_depth=1), sv.Learner("tree", "deep", max_depth=None)]
    weak.append(sv.Learner("knn", "nearest", n_neighbors=1))
    some = default.only(rng.permutation(default.names)[:3])
    one_and_weak = sv.Stack([default.learners[rng.integers(len(default.learners))], *weak])
    stacks = {
        "default": default,
        "three learners": some,
        "average": default.but(meta="mean"),
        "vote": some.but(meta="vote"),
        "least squares": default.but(meta="mlr"),
        "linear on top": some.but(meta="linear" if task == "regression" else "logistic"),
        "tree on top": default.but(meta="tree"),
        "weak members": one_and_weak,
        "weak members, averaged": one_and_weak.but(meta="mean"),
    }
    if task == "classification":
        stacks["labels"] = default.but(features="labels")
    return stacks


def results_of(folder: Path, table: Any, draw: int) -> Iterator[tuple[str, sv.Result]]:
    """Each stack's result on one draw of a table. Its test rows are the new rows, which no advice looks at."""
    rng = np.random.default_rng([draw, table.rows])
    n_training = min(N_TRAINING_ROWS[draw % len(N_TRAINING_ROWS)], table.rows // 3)
    frame = pd.read_csv(folder / table.file).sample(min(table.rows, n_training + N_NEW_ROWS), random_state=rng)

    def loaded(rows: pd.DataFrame) -> sv.Dataset:
        return sv.load(rows, table.target, task=table.task, group=False, time=False)

    default = sv.Study(loaded(frame[:n_training])).default_stack
    study = sv.Study(loaded(frame), test_size=1 - n_training / len(frame), seed=draw, n_jobs=1)
    for name, stack in stacks_of(default, table.task, rng).items():
        yield name, study.run(stack)


def trial_of(result: sv.Result) -> dict[str, Any]:
    """What the advice saw, and the stack's true gain: in points of a score, or in percent of a loss."""
    metric = result.metric
    stack, alone = (result.scorer("test").score(result.outputs(name, "test")) for name in (STACK, RIVAL))
    true_gain = 100 * metric.sign * (stack - alone) / (alone if metric.relative_margin else 1)
    seen = {"metric": metric.key, "outcome": result.verdict.outcome, **evidence_of(result)._asdict()}
    return seen | {"true_gain": true_gain}


def run_trials(folder: Path, path: Path, n_draws: int) -> None:
    """Add the trials that the file lacks."""
    tables = pd.read_csv(folder / "tables.csv").query(f"rows >= {MIN_TABLE_ROWS}")
    done = set(pd.read_csv(path)[["table", "task", "draw"]].itertuples(index=False)) if path.exists() else set()
    for draw in range(n_draws):
        for table in tables.itertuples():
            if (table.file, table.task, draw) in done:
                continue
            trials = []
            for name, result in results_of(folder, table, draw):
                about = {"table": table.file, "task": table.task, "draw": draw, "stack": name}
                for key in dict.fromkeys([result.metric.key, *OTHER_METRICS[table.task]]):
                    trials.append(about | {"usual": key == result.metric.key} | trial_of(result.judged_by(key)))
            pd.DataFrame(trials).to_csv(path, mode="a", header=not path.exists(), index=False)


def fitted(trials: pd.DataFrame) -> LogisticRegression:
    """The model of the chance. It learns from each table's usual metric, and the other metrics only check it."""
    usual = trials[trials.usual]
    return LogisticRegression().fit(usual[FEATURES], usual.won)


def report(task: str, trials: pd.DataFrame) -> None:
    """Print one task's coefficients, and how the advice does on tables left out of the fit."""
    trials = trials.assign(won=trials.true_gain > 0, chance=np.nan)
    model = fitted(trials)
    coefficients = tuple(np.append(model.intercept_, model.coef_).round(2).tolist())
    print(f"\n## {task}: {trials.table.nunique()} tables\n\nIntercept, {', '.join(FEATURES)}: {coefficients}\n")

    for _, left_out in trials.groupby("table"):
        model = fitted(trials.drop(left_out.index))
        trials.loc[left_out.index, "chance"] = model.predict_proba(left_out[FEATURES])[:, 1]
    rules = {
        "the advice": np.array(list(map(advice_of, trials.outcome, trials.chance))) == "stack",
        "always stack": True,
        "stack only if proven": trials.outcome == "better",
        "stack if ahead": trials.gain_z > 0,
    }
    regrets = pd.DataFrame(
        {rule: trials.true_gain.clip(lower=0) - trials.true_gain * stacks for rule, stacks in rules.items()}
    )
    default = trials["stack"] == "default"
    subsets = {"default stack": trials.usual & default, "all stacks": trials.usual}
    subsets |= {f"all stacks by {key}": trials.metric == key for key in OTHER_METRICS[task]}
    summary = {name: {"trials": chosen.sum(), **regrets[chosen].mean()} for name, chosen in subsets.items()}
    print("Regret", pd.DataFrame(summary).T.round(2).to_string(), sep="\n")
    for name, chosen in subsets.items():
        bands = trials[chosen].groupby(pd.cut(trials.chance[chosen], BANDS))
        calibration = bands.agg(trials=("won", "size"), chance=("chance", "mean"), won=("won", "mean"))
        print(f"\nCalibration, {name}", calibration.round(2).to_string(), sep="\n")


def main() -> None:
    """Run the missing trials, then report on all."""
    parser = argparse.ArgumentParser("python -m benchmarks.advice", description="Calibrate and check the advice.")
    parser.add_argument("folder", type=Path, help="the tables, and tables.csv")
    parser.add_argument("trials", type=Path, help="the CSV file that keeps the trials")
    parser.add_argument("--draws", type=int, default=12, help="samples of each table (default: 12)")
    arguments = parser.parse_args()
    run_trials(arguments.folder, arguments.trials, arguments.draws)
    for task, trials in pd.read_csv(arguments.trials).dropna().groupby("task"):
        report(str(task), trials)


if __name__ == "__main__":
    main()
