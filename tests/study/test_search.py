"""Searching subsets, and the catalogue within a budget."""

from itertools import islice

import pytest

import stackviz as sv
from stackviz.analysis import subsets
from stackviz.study import budget_search, portfolio
from tests.engine.tables import Troubled, blobs, study_of

VIEWS = [sv.Learner("lda", f"view {number}", [f"x{number}"]) for number in range(4)]


@pytest.mark.parametrize(
    ("classes", "design"), [(2, {}), (3, {"metric": "log_loss", "balanced": True}), (3, {"metric": "roc_auc"})]
)
def test_every_subsets_score_is_that_of_a_real_mlr_run(classes, design):
    study = study_of(blobs(200, classes).iloc[20:], folds=3, **design)
    found, key = study.search(VIEWS), study.metric.key
    assert len(set(found.table.learners)) == 15
    for row in found.table.itertuples():
        real = study.run(found.stack_of(row.learners)).score_table([key]).loc["stack", f"cv_{key}"]
        assert row.score == pytest.approx(real)
    assert study.fit_count == 4 * 7
    assert (study.metric.sign * found.table.score).round(9).is_monotonic_decreasing
    for row in found.table.itertuples():
        assert row.front == (found.table.fit_seconds[: row.Index] >= row.fit_seconds).all()


@pytest.mark.parametrize(("most_exhaustive", "tried"), [(12, 15), (3, 4 + 3)])
def test_it_finds_the_two_views_that_matter(monkeypatch, most_exhaustive, tried):
    monkeypatch.setattr(subsets, "MAX_EXHAUSTIVE", most_exhaustive)
    frame = blobs(1000, apart=1.5)
    found = study_of(frame, folds=3, test_size=0).search(VIEWS)
    assert len(found.table) == tried
    assert found.smallest.names == ["view 0", "view 1"]
    assert {"view 0", "view 1"} <= set(found.best.names)
    by_the_true_rule = ((frame.x1 > frame.x0) == frame.y).mean()
    assert found.score == pytest.approx(by_the_true_rule, abs=0.015)


def test_a_search_can_be_cancelled():
    study, progress = study_of(blobs()), sv.Progress()
    study.run(sv.Stack(VIEWS))
    progress.cancel()
    with pytest.raises(sv.CancelledError):
        study.search(VIEWS, progress)


def test_a_search_of_regressors_scores_each_subset_as_a_real_run():
    study = sv.Study(sv.load("friedman", knobs={"rows": 200}), folds=3, n_jobs=1)
    found = study.search(["linear", "knn", "tree"])
    for row in found.table.itertuples():
        assert row.score == pytest.approx(study.run(found.stack_of(row.learners)).scores.cv_rmse["stack"])
    assert found.table.score.round(9).is_monotonic_increasing


def test_finding_starts_from_the_default_stack_and_continues_where_it_was_stopped():
    study = study_of(blobs(), folds=2, blend=True)
    default = study.default_stack.learners

    def find_until(count, start=()):
        progress, seen = sv.Progress(), []

        def report(found):
            seen.append(found)
            if len(found.everyone.learners) > count:
                progress.cancel()

        found = study.find(600, progress, report, start)
        assert found is seen[-1]
        return found

    first = find_until(len(default))
    tried = first.everyone.learners
    assert tried[: len(default)] == default
    assert study.search(tried).best == first.best
    assert find_until(len(tried), tried).everyone.learners[: len(tried)] == tried


def test_the_candidates_never_run_out_and_their_titles_say_what_they_are():
    for name in ("iris", "diabetes"):
        learners = list(islice(portfolio.candidates(sv.load(name).task), 120))
        assert len(learners) == 120
        assert all("(" in learner.title for learner in learners if learner.settings)


def test_finding_keeps_to_its_budget_past_a_learner_that_never_ends(monkeypatch, tmp_path):
    study, endless = study_of(blobs(), folds=2), Troubled(tmp_path, hang=True)
    monkeypatch.setattr(budget_search, "_queue", lambda *_: [sv.Learner("lda")])
    study.find(600)  # so that the budget below is not spent on starting a worker
    monkeypatch.setattr(budget_search, "_queue", lambda *_: [sv.Learner("lda"), sv.Learner(endless)])
    found = study.find(3)
    assert endless.started()
    assert found.best.names == ["lda"]
