import ast
import json
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from stackviz.cli import main
from stackviz.data import Options
from stackviz.engine.design import Design
from stackviz.export.script import command, config, script
from stackviz.learners.registry import load_plugin, unregister
from stackviz.study.spec import Spec

HOSTILE = ['"); raise SystemExit(9) #', "it's {x} \\", "'''\"\"\"", "naïve \u202e"]


@pytest.fixture
def experiment(tmp_path):
    """A spec that sets something of every kind, and its result worked out without the spec."""
    frame = sv.load("moons", knobs={"rows": 120}).frame.set_axis(HOSTILE[:3], axis=1).assign(**{HOSTILE[3]: 1})
    frame.to_csv(path := tmp_path / "it's.csv", index=False, sep=";")
    options = {"target": HOSTILE[2], "ignore": (HOSTILE[3],), "roles": {HOSTILE[1]: "number"}, "separator": ";"}
    design = {"folds": 3, "seed": 4, "test_size": 0.2, "balanced": True, "metric": "log_loss"}
    learners = ["tree", "tree", sv.Learner("knn", name="a\n" + HOSTILE[0], columns=HOSTILE[:1], n_neighbors=3)]
    stack = sv.Stack(learners, meta=sv.Learner("logistic", C=0.5), final="average", passthrough=True)
    rule = sv.Threshold(miss=3)
    spec = Spec(data=path.name, options=Options(**options), design=Design(**design), stack=stack, threshold=rule)
    return spec, sv.Study(sv.load(path, **options), n_jobs=1, **design).run(stack)


def untimed(scores):
    return scores.drop(columns=["fit_seconds", "predict_seconds"])


def test_the_script_gives_the_same_scores_in_a_new_process(experiment, tmp_path):
    spec, result = experiment
    (tmp_path / "it.py").write_text(script(spec) + 'result.scores.to_parquet("scores")\n', encoding="utf-8")
    ran = subprocess.run([sys.executable, "it.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    pd.testing.assert_frame_equal(untimed(pd.read_parquet(tmp_path / "scores")), untimed(result.scores))
    assert result.threshold(spec.threshold).table.to_string() in ran.stdout


def test_the_config_gives_the_same_scores(experiment, tmp_path, capsys):
    spec, result = experiment
    (path := tmp_path / "it.json").write_text(config(spec))
    assert Spec.from_json(path.read_text()) == spec
    assert main(["run", "--config", str(path), "--json", "--jobs", "1"]) == 0
    printed = json.loads(capsys.readouterr().out)
    pd.testing.assert_frame_equal(untimed(pd.DataFrame(printed["scores"]).T), untimed(result.scores))
    assert printed["threshold"]["value"] == result.threshold(spec.threshold).value


PLUGIN = """
from sklearn.linear_model import HuberRegressor, PoissonRegressor
import stackviz as sv
sv.register("huber", HuberRegressor())
sv.register("poisson", PoissonRegressor())
"""


@pytest.fixture
def regression(tmp_path):
    """A spec with a test file, weights, no groups, and a plugin's learner in a second layer; and its result."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=200), "user_id": np.arange(200) // 5, "w": rng.uniform(1, 3, 200)})
    frame["y"] = (frame.x + rng.normal(size=200)).round().clip(-2, 2)
    frame[:150].to_csv(tmp_path / "train.csv", index=False)
    frame[150:].to_csv(tmp_path / "test.csv", index=False)
    (tmp_path / "my-learners.py").write_text(PLUGIN)
    load_plugin(tmp_path / "my-learners.py")
    options = {"target": "y", "task": "regression", "weight": "w", "group": False, "time": False}
    stack = sv.Stack(["linear", "poisson", "tree"], meta=sv.Stack(["huber", sv.Learner("tree", max_depth=2)]))
    data = sv.load(tmp_path / "train.csv", test=tmp_path / "test.csv", **options)
    result = sv.Study(data, folds=3, metric="mae", n_jobs=1).run(stack, skip_failed=True)
    assert list(result.failures) == ["poisson"]  # it refuses a negative target
    design = Design(folds=3, metric="mae")
    yield Spec(data="train.csv", test="test.csv", options=Options(**options), design=design, stack=result.stack), result
    unregister("huber")
    unregister("poisson")
    del sys.modules["my-learners"]


def test_a_regression_s_script_gives_the_same_scores_in_a_new_process(regression, tmp_path):
    spec, result = regression
    (tmp_path / "it.py").write_text(script(spec) + 'result.scores.to_parquet("scores")\n', encoding="utf-8")
    subprocess.run([sys.executable, "it.py"], cwd=tmp_path, capture_output=True, check=True)
    pd.testing.assert_frame_equal(untimed(pd.read_parquet(tmp_path / "scores")), untimed(result.scores))


def test_a_regression_s_command_gives_the_same_scores(regression, tmp_path, monkeypatch, capsys):
    spec, result = regression
    monkeypatch.chdir(tmp_path)
    (tmp_path / "experiment.json").write_text(config(spec))
    _, *arguments = shlex.split(command(spec))
    unregister("huber")
    assert main([*arguments, "--json", "--jobs", "1"]) == 0
    printed = pd.DataFrame(json.loads(capsys.readouterr().out)["scores"]).T
    pd.testing.assert_frame_equal(untimed(printed.loc[result.names]), untimed(result.scores))


def test_a_picked_stack_s_script_gives_the_score_of_picking():
    found = sv.Study(sv.load("moons"), folds=3, n_jobs=1).search(["lda", "tree", "knn"])
    ran = {}
    exec(script(Spec(data="moons", design=Design(folds=3), stack=found.best)), ran)
    assert ran["result"].verdict.score == found.score
    assert "picked from 7 subsets" in str(ran["result"].verdict)


def test_a_sweep_s_script_holds_any_meta_learner():
    metas = ["pool", sv.Learner("tree", max_depth=2), sv.Stack(["lda"])]
    ran = {}
    exec(script(Spec(data="iris", design=Design(folds=2), stack=sv.Stack(["lda", "knn"])), {"meta": metas}), ran)
    assert ran["axes"] == {"meta": metas}
    assert len(ran["sweep"].results) == 3


@pytest.mark.parametrize("text", [*HOSTILE, "a\nimport os", "\x00\r", "'", "\\"])
def test_any_name_is_one_string_literal(text):
    spec = Spec(data=text, options=Options(target=text, roles={text: "text"}))
    constants = [node.value for node in ast.walk(ast.parse(script(spec))) if isinstance(node, ast.Constant)]
    assert constants.count(text) == 3


def test_a_plain_experiment_reads_plainly():
    lines = script(Spec(data="iris", stack=sv.Stack(["svm", "knn"]))).splitlines()
    assert 'data = sv.load("iris")' in lines
    assert 'stack = sv.Stack(["svm", "knn"], meta="pool", features="probabilities", final="refit")' in lines
    assert "stack = study.default_stack" in script(Spec(data="iris"))
