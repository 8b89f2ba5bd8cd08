"""Every learner, on awkward tables."""

import numpy as np
import pytest

import stackviz as sv
from stackviz.learners.catalogue import CATALOGUE, installed
from stackviz.learners.combiners import COMBINERS
from stackviz.learners.entry import Shape
from stackviz.learners.families import CLASSIFIERS
from stackviz.learners.resolved import resolve_learner, seeded
from stackviz.task import Classification
from tests.engine.tables import blobs, mixed, numbers, study_of


def small(key):
    """With fewer trees, to be quick."""
    return sv.Learner(key, **{name: 8 for name in ("n_estimators", "max_iter") if name in CATALOGUE[key].defaults})


@pytest.fixture(scope="module")
def study():
    return sv.Study(mixed(360), folds=2, blend=True, n_jobs=1)


@pytest.mark.parametrize("key", installed("classification"))
def test_it_learns_from_mixed_columns_with_gaps(study, key):
    result = study.run(sv.Stack([small(key)]))
    said = result.probabilities(key)
    assert list(said) == ["ant", "bee", "cat"]
    np.testing.assert_allclose(said.sum(axis=1), 1, atol=1e-6)
    assert (said.idxmax(axis=1) == study.data.frame.y).mean() > 0.5  # chance is a third


@pytest.mark.parametrize("key", [*COMBINERS, *installed("classification")])
def test_it_serves_as_the_meta_learner(key):
    stack = sv.Stack(["lda", "naive_bayes"], key if key in COMBINERS else small(key))
    for apart, features in ((4, "probabilities"), (40, "labels")):  # at 40 no learner ever errs
        result = study_of(blobs(200, 3, apart=apart), folds=2).run(stack.but(features=features))
        assert np.trace(result.confusion(rows="test")) > 0.85 * 50


def awkward_tables():
    rng = np.random.default_rng(0)
    lonely = numbers(rng.normal(size=(12, 2)), [0] * 6 + [1] * 5 + [2])
    wide = blobs(16, columns=60)
    flat = numbers(np.eye(20)[:, :1], np.arange(20) % 2)  # constant in every fit that lacks the first row
    extreme = blobs(30).assign(x1=lambda frame: frame.x1 * 1e37, x2=[1.0, 2.0] + [np.nan] * 28)
    return {"lonely": lonely, "wide": wide, "flat": flat, "extreme": extreme}


@pytest.mark.parametrize("table", awkward_tables())
def test_every_learner_gives_probabilities_on_an_awkward_table(table):
    study = study_of(awkward_tables()[table], folds=2, blend=True, balanced=table == "lonely", copies="apart")
    result = study.run(sv.Stack(map(small, installed("classification"))))
    for name in result.names:
        np.testing.assert_allclose(result.probabilities(name).sum(axis=1), 1, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("entry", [entry for entry in CLASSIFIERS if entry.installed], ids=lambda entry: entry.key)
def test_its_defaults_and_variants_are_valid_and_its_cost_grows_with_the_table(entry):
    assert sv.Learner(entry.key, **entry.defaults).settings.keys() <= {"max_features"}
    variants = (sv.Learner(entry.key, **settings) for settings in ({}, *entry.variants.values()))
    members = [resolve_learner(learner, 0, Classification((0, 1))) for learner in variants]
    assert len({member.identity for member in members}) == len(members)
    for member in members:
        assert 0 < member.seconds(Shape(100, 5, 2)) < member.seconds(Shape(10_000, 5, 2))


def test_with_no_column_that_varies_a_learner_gives_the_class_shares():
    study = study_of(numbers(np.eye(40)[:, :1], [0] * 30 + [1] * 10), folds=np.repeat([[-1, 0, 1, 0, 1]], 8, 0).ravel())
    said = study.run(sv.Stack(["adaboost"])).probabilities("adaboost")
    np.testing.assert_allclose(said[study.fold_ids == -1], [[0.75, 0.25]] * 8)


def test_a_learner_added_twice_gets_a_new_name_and_the_next_seed():
    stack = seeded(sv.Stack(["forest", "forest", sv.Learner("forest", random_state=8)]), 7)
    assert stack.names == ["forest", "forest_2", "forest_3"]
    assert [
        resolve_learner(learner, 7, Classification((0, 1))).estimator.random_state for learner in stack.learners
    ] == [7, 8, 9]


def test_a_stack_survives_being_written_as_settings():
    learners = [sv.Learner("svm", "wide", ["a", "b"], C=2), "tree"]
    stack = sv.Stack(learners, sv.Learner("knn", n_neighbors=3), "labels", "average", passthrough=True)
    assert sv.Stack.from_dict(stack.to_dict()) == stack


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sv.Stack(["oak"]), "no learner 'oak'"),
        (lambda: sv.Stack([]), "at least one"),
        (lambda: sv.Stack(["knn"], "median"), "no meta learner 'median'"),
        (lambda: sv.Stack(["knn"], "mlr", passthrough=True), "Passthrough needs"),
        (lambda: sv.Stack([("a", "knn"), ("a", "svm")]), "'a' is taken"),
        (lambda: sv.Stack([("stack", "knn")]), "'stack' is taken"),
        (lambda: sv.Learner("knn", k=3), "no setting 'k'"),
        (lambda: sv.Learner("knn", n_neighbors=2.5), "whole number from 1"),
        (lambda: sv.Learner("svm", kernel="round"), "must be one of"),
        (lambda: study_of(blobs()).run(sv.Stack([sv.Learner("knn", columns="y")])), "not a feature column"),
    ],
)
def test_a_wrong_stack_is_refused_with_the_rule(make, message):
    with pytest.raises(sv.SettingError, match=message):
        make()
