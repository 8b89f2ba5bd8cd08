"""The charts of classification hold the right values."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import confusion_matrix, roc_auc_score

import stackviz as sv
from stackviz.learners.catalogue import BUILT_IN, catalogue_for
from stackviz.plot import style

LINK = '<a href="/x">b</a>'
STACK = sv.Stack(["logistic", (LINK, "tree"), "knn"])


@pytest.fixture(scope="module")
def study():
    X, y = make_classification(200, 4, flip_y=0.15, random_state=0)
    frame = pd.DataFrame(X, columns=[f"{LINK}{i}" for i in range(4)]).assign(y=np.where(y, LINK, "2020-01"))
    return sv.Study(sv.load(frame, "y"), n_jobs=1)


@pytest.fixture(scope="module")
def result(study):
    return study.run(STACK)


def held_out(result):
    folds = result.plan.fold_ids
    return result.data.frame.y[folds >= 0], result.probabilities("stack")[folds >= 0], folds[folds >= 0]


def test_fold_scores_are_plotted_with_the_score_of_guessing(result):
    truth, said, folds = held_out(result)
    figure = sv.plot.fold_scores(result)
    assert figure.data[0].x[-5:] == pytest.approx((said.idxmax(axis=1) == truth).groupby(folds).mean().tolist())
    assert f"commonest class scores {truth.value_counts(normalize=True).max():.1%}" in figure.reading


def test_confusion_has_true_classes_down_and_predicted_across(result):
    truth, said, _ = held_out(result)
    counts, cells = confusion_matrix(truth, said.idxmax(axis=1)), sv.plot.confusion(result).data[-1]
    assert counts[0, 1] != counts[1, 0]
    assert [int(text) for text in cells.text] == [counts[y, x] for x, y in zip(cells.x, cells.y, strict=True)]


def test_the_area_under_the_drawn_curve_is_the_auc(result):
    truth, said, _ = held_out(result)
    positive, line = result.classes[result.positive], sv.plot.curve(result, "roc").data[-1]
    assert np.trapezoid(line.y, line.x) == pytest.approx(roc_auc_score(truth == positive, said[positive]))


def test_a_learner_without_errors_is_shown_as_undefined():
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    data = sv.load(pd.DataFrame({"tell": y + rng.random(80) / 9, "noise": rng.random(80), "y": y}), "y")
    result = sv.Study(data, n_jobs=1).run(sv.Stack(["tree", sv.Learner("knn", columns=["noise"])]))
    assert sv.plot.error_correlation(result).data[-1].text == ("n/a", "n/a", "n/a", "1.00")


def test_a_column_s_bars_count_every_row_by_class():
    frame = pd.DataFrame({"kind": list("aaaabbbc") * 3, "size": np.arange(24.0) ** 2, "y": list("pq") * 12})
    data = sv.load(frame, "y")
    assert [list(bar.y) for bar in sv.plot.column(data, "kind").data] == pd.crosstab(
        frame.y, frame.kind
    ).values.tolist()
    for bar in sv.plot.column(data, "size").data:
        assert list(bar.y) == list(np.histogram(frame["size"][frame.y == bar.name], 16, (0, 23**2))[0])


def test_a_column_without_values_is_drawn_empty():
    data = sv.load(pd.DataFrame({"size": np.arange(24.0) % 7, "blank": np.nan, "y": list("pq") * 12}), "y")
    assert sv.plot.column(data, "blank").layout.title.subtitle.text == "The 0 rows that have a value"


def test_learners_keep_their_colours_and_no_two_share_one():
    names = ["tree", "tree_2", "svm", "mine", "stack"]
    assert len(set(style.colours(names).values())) == len(names)
    for task in ("classification", "regression"):
        keys = [key for key in catalogue_for(task) if key in BUILT_IN]
        assert set(keys) <= set(style.LEARNER_COLOURS)
        assert len(set(style.colours(keys).values())) == len(keys)
    assert style.colours(names)["svm"] == style.colours(["svm", "knn"])["svm"]


@pytest.mark.parametrize("seed", range(20))
def test_shortened_labels_stay_distinct(seed):
    rng = np.random.default_rng(seed)
    labels = {" ".join(rng.choice(["lengthy", "wordiness"], rng.integers(1, 9))) for _ in range(12)}
    shown = style.shortened(labels, 16)
    assert len(set(shown)) == len(labels)
    assert max(map(len, shown)) <= 16 + len(" (12)")


def test_shortening_drops_the_words_that_all_labels_share():
    assert style.shortened([f"A long species name {n} (Genus exemplaris)" for n in (1, 2)]) == ["…1…", "…2…"]
