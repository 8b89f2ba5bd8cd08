import io
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from stackviz.analysis.metrics import METRICS
from stackviz.cli import start_workers_early
from stackviz.cli.arguments import parse
from stackviz.cli.experiment import threshold_of
from stackviz.data import BUILTINS, Options
from stackviz.engine.design import Design
from stackviz.engine.pool import LOCAL
from stackviz.learners.catalogue import CATALOGUE
from stackviz.learners.combiners import COMBINERS

QUICK = "--learners logistic,tree --folds 2"


def test_every_name_is_listed(cli):
    listed = cli("learners").out
    assert all(one.description in listed for one in (CATALOGUE | COMBINERS | METRICS | BUILTINS).values())


def test_every_guess_and_every_split_setting_has_an_option():
    assert Options.model_fields.keys() <= vars(parse(["inspect", "iris"])).keys()
    assert Options.model_fields.keys() | Design.model_fields.keys() <= vars(parse(["run"])).keys()


def test_no_command_serves_the_dashboard(cli, monkeypatch):
    calls = []
    monkeypatch.setitem(
        sys.modules, "stackviz.ui.serving.server", SimpleNamespace(serve=lambda **given: calls.append(given))
    )
    cli("--port 0 --no-browser --shared")
    assert calls == [{"port": 0, "host": None, "browser": False, "workspace": None, "shared": True, "scheduler": None}]


@pytest.mark.parametrize(
    ("line", "workers"), [("", 2), ("--jobs 1", 0), ("--learners lda", 0), ("--scheduler tcp://127.0.0.1:1", 0)]
)
def test_workers_start_early_only_on_spare_cores_and_for_the_default_stack(monkeypatch, line, workers):
    asked = []
    monkeypatch.setattr(LOCAL.backend, "size", lambda: 3)
    monkeypatch.setattr(LOCAL, "warm", asked.append)
    start_workers_early(parse(["run", "iris", *line.split()]))
    assert sum(asked) == workers


def test_inspect(cli):
    found, frame = cli("inspect penguins.csv --target species --json").json, pd.read_csv("penguins.csv")
    assert (found["rows"], found["classes"]) == (len(frame), frame.species.value_counts().to_dict())
    assert {one["name"]: one["missing"] for one in found["columns"]} == frame.isna().sum().to_dict()
    assert "separator semicolon" in cli("inspect generated_machines.csv").out


def test_inspect_takes_corrections(cli):
    Path("odd.txt").write_text("title\n" + "".join(f"{n},5|{n % 3}|{'éo'[n % 2]}\n" for n in range(30)), "cp1252")
    reading = "--encoding cp1252 --separator pipe --no-header --skip-rows 1 --decimal ,"
    found = cli(f"inspect odd.txt --json {reading} --target column_3 --role column_2=category").json
    assert found["classes"] == {"o": 15, "é": 15}
    assert [one["role"] for one in found["columns"]] == ["number", "category", "target"]


def test_run_gives_the_numbers_of_the_same_study_in_python(cli):
    found = cli(
        "run generated_churn.csv --json --learners logistic,tree --set tree.max_depth=2 --meta logistic --set meta.C=.1"
        " --features labels --folds 3 --seed 2 --test-size 0 --blend --balanced --ignore last_remark --group city"
    ).json
    data = sv.load("generated_churn.csv", ignore="last_remark", group="city")
    stack = sv.Stack(["logistic", sv.Learner("tree", max_depth=2)], sv.Learner("logistic", C=0.1), "labels")
    result = sv.Study(data, folds=3, test_size=0, seed=2, n_jobs=1, blend=True, balanced=True).run(stack)
    assert {name: row["cv_log_loss"] for name, row in found["scores"].items()} == result.scores.cv_log_loss.to_dict()
    assert found["scores"]["stack"]["test_accuracy"] is None
    assert (found["notes"], found["verdict"]["outcome"]) == (result.notes, result.verdict.outcome)


def test_run_prints_the_verdict_then_scores_then_notes(cli):
    found, shown = cli(f"run penguins.csv {QUICK} --json").json, cli(f"run penguins.csv {QUICK}")
    assert shown.out.startswith(found["verdict"]["sentence"].partition(" The stack takes")[0])  # times vary
    assert ["stack", f"{found['scores']['stack']['cv_accuracy']:.4f}"] in [
        line.split()[:2] for line in shown.out.splitlines()
    ]
    assert shown.out.endswith(found["notes"][-1] + "\n")
    assert shown.err == ""


def test_options_overrule_the_config(cli):
    Path("it.json").write_text('{"data": "iris", "design": {"folds": 2, "seed": 3, "balanced": true}}')
    found = cli("run --config it.json --no-balanced --seed 0 --learners lda --json").json
    assert [found["design"][name] for name in ("folds", "seed", "balanced")] == [2, 0, False]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("0.3", {"rule": "fixed", "value": 0.3}),
        ("cost=5:2", {"miss": 5, "false_alarm": 2}),
        ("recall=0.9", {"rule": "recall", "share": 0.9}),
        ("mcc", {"rule": "metric", "metric": "mcc"}),
    ],
)
def test_threshold_rules(text, rule):
    assert threshold_of(text) == sv.Threshold(**rule)


def test_save_report_and_predict(cli):
    saving = "--threshold 0.2 --alone --save model --report page.html --ignore last_remark"
    best = cli(f"run generated_churn.csv {QUICK} {saving} --json").json["verdict"]["best"]
    assert sv.load_model("model").stack.names == [best]
    assert "from a probability of 0.200" in Path("page.html").read_text(encoding="utf-8")

    given = pd.read_csv("generated_churn.csv").assign(note="=1+1", balance=-1.5)
    given["monthly_fee"] += 1  # rows that the model was trained on would not be scored
    given.to_csv("new.csv", index=False)
    ran = cli("predict model new.csv")
    found = pd.read_csv(io.StringIO(ran.out))
    pd.testing.assert_frame_equal(found.iloc[:, :-3], given.assign(note="'=1+1"))
    assert found.prediction.tolist() == np.where(found.probability_yes >= 0.2, "yes", "no").tolist()
    assert f"{(found.prediction == found.churn).mean():.4f}" in ran.err


def test_users_text_is_neither_markup_nor_a_terminal_code(cli):
    labels = ["[bold]a[/]", "b:smile:\x1b[2J"]
    pd.DataFrame({"[/x]": np.arange(40) % 7, "y": labels * 20}).to_parquet("odd.parquet")
    shown = cli("inspect odd.parquet").out
    assert all(text in shown for text in ("[/x]", "[bold]a[/]", "b:smile:\\x1b[2J"))
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run", "Name a file"),
        ("run absent.csv", "no file 'absent.csv'"),
        ("run iris --target colour", "colour"),
        ("run iris --learners logistic,oracle", "no learner 'oracle'"),
        ("run iris --folds 1", "from 2 to 20"),
        ("run iris --set oak.depth=2", "oak.depth"),
        ("run iris --set knn.n_neighbors=many", "whole number"),
        ("run iris --threshold 0.5", "two classes"),
        ("run moons --threshold often", "--threshold takes"),
        ("run moons --threshold recall=90", "share"),
        ("run moons --knob rows=many", "knobs"),
        ("run iris --alone", "Add --save"),
        ("run iris --config penguins.csv", "not valid JSON"),
        ("run iris --save absent/model", "folder does not exist"),
        ("run iris --report .", "is a folder"),
        ("run iris --save out --report ./out", "Two outputs"),
        ("run penguins.csv --report ./penguins.csv", "overwrite the input"),
        ("predict model penguins.csv -o link.csv", "overwrite the input"),
        ("predict penguins.csv penguins.csv", "not a model"),
        ("inspect penguins.csv --role year=colour", "roles"),
    ],
)
def test_a_mistake_exits_with_2_before_any_fit_and_changes_no_file(cli, monkeypatch, line, cause):
    Path("link.csv").symlink_to("penguins.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(sv.Study, "run", lambda *_: pytest.fail("The run began."))
    ran = cli(line)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
