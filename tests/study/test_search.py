"""Searching subsets, and the catalogue within a budget."""

import time

import numpy as np
import pytest

import stackviz as sv
from stackviz.analysis import subsets
from stackviz.study import budget_search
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


@pytest.mark.parametrize(("most_exhaustive", "tried"), [(12, 15), (3, 4 + 3 + 2 + 1)])
def test_it_finds_the_two_views_that_matter(monkeypatch, most_exhaustive, tried):
    monkeypatch.setattr(subsets, "MAX_EXHAUSTIVE", most_exhaustive)
    frame = blobs(1000, apart=1.5)
    found = study_of(frame, folds=3, test_size=0).search(VIEWS)
    assert len(found.table) == tried
    assert found.smallest.names == ["view 0", "view 1"]
    assert {"view 0", "view 1"} <= set(found.best.names)
    by_the_true_rule = ((frame.x1 > frame.x0) == frame.y).mean()
    assert found.score == pytest.approx(by_the_true_rule, abs=0.015)


def test_on_noise_the_search_scores_chance_while_its_best_subset_flatters():
    trees = [sv.Learner("tree", max_features=0.1, random_state=seed) for seed in range(6)]
    studies = (study_of(blobs(90, seed=seed, apart=0, columns=10), folds=3, test_size=0) for seed in range(15))
    honest, top = np.mean([((found := study.search(trees)).score, found.table.score[0]) for study in studies], axis=0)
    reach = 3 * 0.5 / np.sqrt(15 * 90)
    assert honest == pytest.approx(0.5, abs=reach)
    assert top > 0.5 + reach


def test_a_search_can_be_cancelled():
    study, progress = study_of(blobs()), sv.Progress()
    study.run(sv.Stack(VIEWS))
    progress.cancel()
    with pytest.raises(sv.CancelledError):
        study.search(VIEWS, progress)


def test_finding_returns_the_best_so_far_when_stopped():
    progress, seen = sv.Progress(), []

    def report(found):
        seen.append(found)
        if len(found.everyone.learners) > 1:
            progress.cancel()

    found = study_of(blobs(), folds=2).find(600, progress, report)
    assert found is seen[-1]
    assert 1 < len(found.everyone.learners) < len(budget_search.candidates())


def test_finding_keeps_to_its_budget_past_a_learner_that_never_ends(monkeypatch, tmp_path):
    study, endless = study_of(blobs(), folds=2), Troubled(tmp_path, hang=True)
    monkeypatch.setattr(budget_search, "candidates", lambda: [sv.Learner("lda")])
    study.find(600)  # so that the budget below is not spent on starting a worker
    monkeypatch.setattr(budget_search, "candidates", lambda: [sv.Learner("lda"), sv.Learner(endless)])
    start = time.monotonic()
    found = study.find(2)
    assert endless.started()
    assert time.monotonic() - start < 2 + 1
    assert found.best.names == ["lda"]
