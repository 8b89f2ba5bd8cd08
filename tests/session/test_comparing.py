"""Labels by what differs, one-click rivals, and the conclusion of a comparison."""

import numpy as np
import pytest

import stackviz as sv
from stackviz.session.labels import descriptions, differences
from stackviz.study.rivals import rivals
from tests.session.conftest import QUICK, finish

THREE = sv.Stack(["lda", "naive_bayes", "tree"], meta="mean")


def run(user, stack):
    user.session.use(stack)
    user.run()


def test_experiments_are_labelled_by_what_differs_from_the_first(user):
    session = user.session
    run(user, THREE)
    run(user, THREE.but(learners=["lda", "naive_bayes", "knn"]))
    run(user, THREE.only(["lda", "tree"]))
    run(user, THREE.but(meta="vote"))
    run(user, sv.Stack(["tree"], meta="mean"))
    run(user, THREE.but(learners=["lda", "naive_bayes", sv.Learner("tree", max_depth=2)]))
    session.edit_design(folds=3)
    session.set_role("branch", "ignored")
    run(user, THREE)
    experiments = session.experiments()[::-1]
    first, *others = differences(experiments).values()
    assert first == "1: Plain average over 3 learners, 2 folds"
    assert others == [
        "2: Nearest neighbours in place of Decision tree",
        "3: without Naive Bayes",
        "4: Majority vote",
        "5: Decision tree alone",
        "6: Decision tree with greatest depth 2",
        "7: 3 folds, without branch",
    ]
    assert len(set(descriptions(experiments).values())) == 7
    session.annotate(experiments[1].id, name="mine")
    assert differences(session.experiments()[::-1])[experiments[1].id] == "2: mine"


def test_confirming_a_guess_is_no_difference_and_the_reference_has_a_partner(user):
    session = user.session
    user.run()
    session.set_role("churn", "target")
    session.edit_design(folds=3)
    user.run()
    run(user, QUICK.but(meta="vote"))
    experiments, reference, _, _ = session.side_by_side()
    assert list(differences(experiments).values())[1:] == ["2: 3 folds", "3: Majority vote, 3 folds"]
    assert reference == experiments[1].id


@pytest.mark.parametrize("target", ["churn", "price"])
def test_a_rival_joins_the_comparison_and_leaves_the_controls(user, target):
    session = user.session
    session.set_role(target, "target")
    run(user, QUICK if target == "churn" else sv.Stack(["linear", "tree"]))
    (experiment,) = session.experiments()
    result = session.result_of(experiment)
    session.compare([experiment.id])
    offered = rivals(result)
    for rival in offered.values():
        finish(session.add_rival(experiment, rival))
    session.refresh()
    assert (session.stack, session.shown.experiment) == (result.stack, experiment.id)
    first, *added = user.restart().side_by_side().experiments
    assert first.id == experiment.id
    assert [one.spec.stack for one in added] == list(offered.values())
    alone = user.session.result_of(added[0])
    np.testing.assert_allclose(alone.outputs("stack"), result.outputs(result.verdict.best), rtol=1e-6, atol=1e-6)


def test_imported_predictions_have_rivals_too(user):
    rng = np.random.default_rng(0)
    y = rng.normal(size=300)
    result = sv.from_predictions({name: y + rng.normal(size=300) for name in "abc"}, y)
    experiment = user.session.resources.workspace.save_predictions(result, "blend")
    user.session.open(experiment.id)
    for rival in rivals(result).values():
        finish(user.session.add_rival(experiment, rival))
    compared = user.session.side_by_side().experiments
    assert len(set(differences(compared).values())) == 1 + len(rivals(result)) > 2
    assert user.session.stored.learners == ["a", "b", "c"]


def test_the_conclusion_names_only_what_is_proven():
    study = sv.Study(sv.load("iris"), folds=3, n_jobs=1)
    columns = {"sepal width": "sepal width (cm)", "sepal length": "sepal length (cm)", "all": None, "again": None}
    results = {name: study.run(sv.Stack([sv.Learner("lda", columns=own)])) for name, own in columns.items()}

    def conclusion(*names):
        return sv.compare({name: results[name] for name in names}).conclusion()

    assert conclusion("sepal width", "sepal length", "all").startswith("“all” beats “sepal width” by")
    assert conclusion("all", "sepal width", "sepal length") == "“all” beats “sepal width” and “sepal length”."
    assert conclusion("all", "again", "sepal width") == "None is proven to beat “all”. It beats “sepal width”."
    results["other folds"] = study.but(folds=2).run(results["all"].stack)
    assert "no gain can be measured" in conclusion("all", "other folds")
