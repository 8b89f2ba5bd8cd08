"""Sweeps, studies and searches are saved, reopen with no fit, follow the positive class, and continue."""

import shutil
import time

import pytest
from sklearn.metrics import average_precision_score

from stackviz.study.base import BaseStudy
from tests.session.conftest import finish

AXES = {"meta": ["mean", "lda"], "folds": [2, 3]}


def restarted_without_fits(user, monkeypatch):
    shutil.rmtree(user.folder / "stackviz-cache")
    monkeypatch.delattr(BaseStudy, "run")
    return user.restart()


@pytest.mark.parametrize(
    ("kind", "details"),
    [("sweep", {"axes": AXES}), ("lesson", {"lesson": "leak"}), ("lesson", {"lesson": "seeds"}), ("subsets", {})],
)
def test_an_answer_comes_back_after_a_restart_with_no_fit(user, monkeypatch, kind, details):
    request = user.session.request(kind, **details)
    before = finish(user.session.explore(request))
    user.session.edit_stack(learners=["tree"])
    session = restarted_without_fits(user, monkeypatch)
    after = finish(session.answer(session.explorations(request.topic)[0]))
    assert str(after) == str(before)
    assert after.table.score.tolist() == before.table.score.tolist()


def test_scores_follow_the_positive_class(user):
    session = user.session
    session.choose_metric("average_precision")
    finish(session.explore(session.request("sweep", axes={"meta": ["mean", "lda"]})))
    for label in ("yes", "no"):
        session.edit_options(positive=label)
        swept = finish(session.answer(session.explorations("sweep")[0]))
        result = swept.results[0]
        truth = result.data.frame.churn == label
        said = result.probabilities("stack")[label]
        folds = [result.plan.fold_ids == fold for fold in (0, 1)]
        by_fold = [average_precision_score(truth[rows], said[rows]) for rows in folds]
        assert swept.table.score[0] == pytest.approx(sum(by_fold) / 2, abs=0.002)


def test_a_cell_opens_on_the_table_that_was_swept_and_keeps_that_it_was_picked(user):
    session = user.session
    swept = finish(session.explore(session.request("sweep", axes={"meta": ["mean", "lda"]})))
    session.set_role("tier", "target")
    (exploration,) = session.explorations("sweep")
    session.adopt(exploration, swept.results[swept.metric.best(swept.table.score)])
    session = user.restart()
    assert (session.is_current, session.data.target) == (True, "churn")
    assert session.stack.picked == session.shown.result.stack.picked is not None
    assert session.explorations("sweep") == [exploration]


def test_a_searchs_choice_keeps_that_it_was_picked(user):
    session = user.session
    found = finish(session.explore(session.request("subsets")))
    session.use_from(session.explorations("subsets")[0], found.best)
    assert user.run().result.stack.picked == found.best.picked is not None


def test_a_stopped_sweep_goes_on_with_the_experiments_that_it_lacks(user, monkeypatch):
    run = BaseStudy.run
    ran = []

    def stop_at_the_third(study, stack, progress, *rest):
        ran.append(stack)
        if len(ran) == 3:
            progress.cancel()
            progress.check()
        return run(study, stack, progress, *rest)

    monkeypatch.setattr(BaseStudy, "run", stop_at_the_third)
    job = user.session.explore(user.session.request("sweep", axes=AXES))
    assert job.wait(60)
    session = user.restart()
    (stopped,) = session.explorations("sweep")
    assert (stopped.has_answer, stopped.saved.n_results) == (False, 2)
    assert len(finish(session.continue_exploration(stopped)).table) == 4
    assert len(ran) == 3 + 2


def test_a_stopped_search_is_saved_and_continues(user, monkeypatch):
    def search_until(session, n_learners):
        job = session.explore(session.request("find"), seconds=600)
        while job.running and not (job.answer and len(job.answer.everyone.learners) >= n_learners):
            time.sleep(0.02)
        job.cancel()
        return finish(job)

    first = search_until(user.session, 1).everyone.names
    second = search_until(user.restart(), len(first) + 1)
    assert second.everyone.names[: len(first)] == first != second.everyone.names
    session = restarted_without_fits(user, monkeypatch)
    (saved,) = session.explorations("find")
    assert str(finish(session.answer(saved))) == str(second)
