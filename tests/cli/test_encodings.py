"""On Windows, output to a file or a pipe is in cp1252. Whatever stackviz itself says has to fit in that."""

import io
import sys

import pytest

import stackviz as sv
from stackviz.cli import main


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
@pytest.mark.parametrize("meta", ["vote", "logistic"])
def test_a_verdict_can_be_printed(metric, meta):
    study = sv.Study(sv.load("wine"), folds=3, n_jobs=1, metric=metric)
    result = study.run(sv.Stack(["lda", sv.Learner("tree", max_depth=1), sv.Learner("tree", max_depth=2)], meta))
    said = "\n".join(map(str, (result.verdict, result, *result.notes)))
    assert said.encode("cp1252", "replace").decode("cp1252") == said


def test_the_command_line_prints_no_escapes(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(content := io.BytesIO(), encoding="cp1252"))
    assert main(["run", "wine", "--learners=lda,tree,naive_bayes", "--meta=vote", "--folds=3", "--jobs=1"]) == 0
    assert b"naive_bayes" in content.getvalue()
    assert b"\\u" not in content.getvalue()
