"""The diagram shows the stack's real scores and weights."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score

import stackviz as sv
from tests.engine.tables import QUICK, blobs, study_of

VIEWS = [sv.Learner("lda", f"view {number}", [f"x{number}"]) for number in range(2)]


def written(figure):
    return [text for trace in figure.data if trace.type == "scatter" and trace.mode == "text" for text in trace.text]


def test_each_score_is_written_and_links_are_as_wide_as_the_weights():
    frame = blobs(400, apart=1.5).assign(x1=lambda table: table.x1 + table.x2)
    result = study_of(frame, folds=3, test_size=0).run(sv.Stack(VIEWS))
    figure = sv.plot.stack(result)
    for name in result.names:
        assert f"<b>{accuracy_score(frame.y, result.probabilities(name).idxmax(axis=1)):.1%}</b>" in written(figure)
    first, second = (trace.y[-1] - trace.y[0] for trace in figure.data if trace.name in result.learners)
    weights = result.meta_fits[-1].weights
    assert first / second == pytest.approx(weights[0] / weights[1], rel=0.01)


def test_a_second_layer_and_passthrough_are_drawn():
    stack = QUICK.but(meta=sv.Stack(["logistic", "knn"]), passthrough=True)
    texts = " ".join(written(sv.plot.stack(study_of(blobs(), folds=2).run(stack))))
    assert "Second layer" in texts
    assert "Nearest<br>neighbours" in texts
    assert "original columns" in texts


def test_of_many_learners_the_lightest_share_a_card_and_names_stay_text():
    learners = [sv.Learner("knn", f"<b>{number}", n_neighbors=number) for number in range(1, 21)]
    texts = written(sv.plot.stack(study_of(blobs(), folds=2, blend=True).run(sv.Stack(learners))))
    assert "5 others" in texts
    assert sum(text.startswith("&lt;b&gt;") for text in texts) == 15


def test_it_fills_fold_by_fold():
    progress = sv.Progress(fold_fits={("lda", 0): (3, 3), ("lda", 1): (0, 3)})
    figure = sv.plot.stack_so_far(sv.load("iris"), sv.Stack(["lda"]), progress)
    (folds,) = (trace for trace in figure.data if trace.name == "folds")
    opacities = [float(colour.rpartition(",")[2].rstrip(")")) for colour in folds.marker.color]
    np.testing.assert_allclose(opacities, [1, 0.1])
