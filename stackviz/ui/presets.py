"""The set-ups of two classic write-ups on stacking."""

from stackviz.data import Options
from stackviz.engine.design import Design
from stackviz.learners.stack import Learner, Stack
from stackviz.study import Spec

PRESETS = {
    "The iris stack": Spec(
        data="iris",
        design=Design(folds=3, test_size=0.3),
        stack=Stack(["svm", "forest", "knn"], meta="logistic", features="labels", final="average"),
    ),
    "Three trees": Spec(
        data="synthetic",
        options=Options(knobs={"rows": 10_000, "columns": 20}),
        stack=Stack([Learner("tree", max_features="sqrt")] * 3, meta="logistic"),
    ),
}
