"""Ready-made set-ups: the one that the dashboard opens on, and those of two classic write-ups."""

from stackviz.data import Options
from stackviz.engine.design import Design
from stackviz.learners.stack import Learner, Stack
from stackviz.study import Spec

# Four familiar learners that finish before a worker could have started, on a real table where their stack pays.
OPENING = Spec(data="digits", stack=Stack(["logistic", "knn", "naive_bayes", "tree"]))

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
