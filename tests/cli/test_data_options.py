"""The options that say what a table's target, weights and test rows are."""

import pandas as pd

HOUSES = "generated_houses.csv"


def test_inspect_a_regression(cli):
    prices = pd.read_csv(HOUSES)["price"].str.replace(r"\D", "", regex=True).astype(int)
    found = cli(f"inspect {HOUSES} --json").json
    assert (found["task"], found["classes"], found["target_summary"]["median"]) == ("regression", {}, prices.median())
    cut = cli(f"inspect {HOUSES} --json --ranges 200000,").json
    assert list(cut["classes"].values()) == [(prices < 200_000).sum(), (prices >= 200_000).sum()]
    assert cli(f"inspect {HOUSES} --json --target bedrooms --task regression").json["task"] == "regression"


def test_run_with_a_test_file_and_weights(cli):
    houses = pd.read_csv(HOUSES, keep_default_na=False)
    houses[:150].to_csv("train.csv", index=False)
    houses[150:190].to_csv("test.csv", index=False)
    line = "run train.csv --test test.csv --weight bedrooms --learners linear,tree --folds 2"
    assert "The test rows are the 40 rows of 'test.csv'." in cli(f"{line} --json").json["notes"]
    assert "would overwrite" in cli(f"{line} --report test.csv").err
