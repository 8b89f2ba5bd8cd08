"""Whatever is picked by its score is scored by picking again inside each fold, and says so when it is run."""

import numpy as np
import pytest

import stackviz as sv
from stackviz.study import Spec
from tests.engine.tables import blobs, numbers, study_of

TREES = [sv.Learner("tree", max_features=0.1, random_state=seed) for seed in range(6)]
N_TRIALS, N_ROWS = 15, 90
NOISE = 3 * 0.5 / np.sqrt(N_TRIALS * N_ROWS)  # three standard errors of a mean accuracy


def studies_of_noise():
    for seed in range(N_TRIALS):
        yield study_of(blobs(N_ROWS, seed=seed, apart=0, columns=10), folds=3, test_size=0)


def test_on_noise_a_search_leads_with_chance_while_its_best_subset_is_optimistic():
    figures = []
    for study in studies_of_noise():
        found = study.search(TREES)
        stacks = (found.best, found.smallest, found.stack_of(found.table.learners[0]))
        opened = [study.run(stack).verdict.score for stack in stacks]
        figures.append([found.table.score[0], found.score, found.smallest_interval.value, *opened])
    top, *honest = np.mean(figures, axis=0)
    assert top > 0.5 + NOISE
    assert honest == pytest.approx([0.5] * 5, abs=NOISE)


def test_on_noise_a_sweep_leads_with_chance_while_its_best_cell_is_optimistic():
    figures = []
    for study in studies_of_noise():
        swept = study.sweep(sv.Stack(TREES[:1], "mean"), tree__random_state=range(10))
        best = swept.results[swept.table.score.argmax()]
        figures.append([swept.table.score.max(), swept.score, best.verdict.score])
        assert str(swept).startswith(f"Expect {swept.score:.1%}")
    top, *honest = np.mean(figures, axis=0)
    assert top > 0.5 + NOISE
    assert honest == pytest.approx([0.5, 0.5], abs=NOISE)


def test_a_sweep_with_one_clear_winner_scores_as_that_winner():
    X = np.random.default_rng(0).normal(size=(400, 2))
    study = study_of(numbers(X, (X[:, 0] * X[:, 1] > 0).astype(int)), folds=3)
    swept = study.sweep(sv.Stack([sv.Learner("knn", weights="uniform")], "mean"), knn__n_neighbors=[150, 3])
    assert swept.score == pytest.approx(swept.table.score[1])
    assert swept.score > swept.table.score[0] + 0.05
    assert [result.stack.picked for result in swept.results] == [None, None]


def test_the_record_survives_a_spec_and_ends_with_a_change_or_other_data():
    study = next(studies_of_noise())
    best = study.search(TREES).best
    assert Spec.from_json(Spec(stack=best).to_json()).stack.picked == best.picked
    assert study.run(best).picked == best.picked
    assert "picked" in str(study.run(best).verdict)
    assert study.run(best.but(meta="vote")).picked is None
    assert study_of(blobs(N_ROWS, columns=10)).run(best).picked is None
