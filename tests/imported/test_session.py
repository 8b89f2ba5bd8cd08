"""Imports and shown results in the dashboard's state, across restarts."""

import subprocess
import sys
import time
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, max_error

import stackviz as sv
from stackviz.session.imports import Imports
from stackviz.study.stored import without_code
from tests.imported.models import IDLE, NEEDED, file_for_each, five_models
from tests.session.conftest import User, finish


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    imports = Imports(user.restart())
    for file in file_for_each(five_models(n_rows=200, n_test_rows=20)[0]):
        imports.add(file)
    yield user
    user.session.resources.close()


def test_files_corrections_and_dropped_models_survive_restarts(user):
    Imports(user.session).correct(fold=False)
    Imports(user.restart()).finish()
    session = user.restart()
    assert "No folds were given" in " ".join(session.shown.result.notes)
    session.use(session.stored_study.stack(NEEDED, meta="mlr"))
    assert user.run().result.learners == NEEDED
    session = user.restart()
    assert (session.is_current, session.shown.result.learners) == (True, NEEDED)
    assert session.stored.learners == NEEDED + IDLE
    assert len(session.data.unlabelled) == 20
    assert list(session.datasets()).count(session.source) == len(session.stored_sources()) == 1


def test_a_sweep_of_combiners_is_saved_and_the_rest_is_refused(user):
    session = user.session
    Imports(session).finish()
    swept = finish(session.explore(session.request("sweep", axes={"meta": ["mean", "greedy"]})))
    session = user.restart()
    assert list(finish(session.answer(session.explorations("sweep")[0])).table.score) == list(swept.table.score)
    for refused in (
        lambda: session.edit_stack(meta="logistic"),
        lambda: session.edit_stack(learners=["lda"]),
        lambda: session.edit_design(folds=3),
        lambda: session.explore(session.request("find")),
    ):
        with pytest.raises(sv.StackvizError):
            refused()
    assert session.is_current


def test_deleting_the_dataset_deletes_its_files(user):
    imports = Imports(user.session)
    imports.finish()
    files = imports.draft.files
    user.session.delete_source(user.session.source)
    assert len(files) == 11
    assert [user.session.resources.workspace.kind_of(id) for id in files] == [None] * 11


def test_a_result_is_saved_without_its_code_and_stays_nested(tmp_path):
    class Mine(Ridge):
        pass

    scorer = make_scorer(max_error, greater_is_better=False)
    study = sv.Study(sv.load(sv.load("diabetes").frame), folds=3, metric=scorer, n_jobs=1)
    result = study.run(sv.Stack([Mine(), "knn", "tree"], meta=Mine()))
    user = User(tmp_path)
    session = user.restart()
    session.open(session.resources.workspace.save_predictions(without_code(result), "Mine").id)
    session = user.restart()
    assert session.shown.result.scores.cv_rmse.to_dict() == result.scores.cv_rmse.to_dict()
    assert len(session.shown.result.drop_one()) == 3
    session.use(session.stored_study.stack(["Mine", "tree"], meta="linear"))
    expected = study.run(sv.Stack([Mine(), "tree"], meta="linear"))
    assert user.run().result.outputs("stack") == pytest.approx(expected.outputs("stack"))
    session.resources.close()


SCRIPT = """
import sys, stackviz as sv
study = sv.Study(sv.load("iris"), folds=2, n_jobs=1)
for learners in (["lda"], ["lda", "knn"]):
    print(sv.show(study.run(sv.Stack(learners)), browser=False, workspace=sys.argv[1]), flush=True)
input()
"""


@pytest.mark.parametrize("is_killed", [False, True])
def test_one_server_serves_a_process_and_ends_with_it(tmp_path, is_killed):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SCRIPT, tmp_path], **pipes) as script:
        first, second = (urlsplit(script.stdout.readline().strip()) for _ in range(2))
        assert first.hostname == "127.0.0.1"
        assert first.netloc == second.netloc
        assert first.query != second.query
        assert build_opener(ProxyHandler({})).open(first.geturl()).status == 200
        (server,) = [one for one in psutil.Process(script.pid).children() if str(tmp_path) in one.cmdline()]
        if is_killed:
            script.kill()
        else:
            script.communicate("\n")
    deadline = time.monotonic() + 60
    while _is_alive(server):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
