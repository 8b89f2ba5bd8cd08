"""The stack to start from, sized to the table. It looks at the table's shape alone, never at its labels."""

from stackviz.data import Dataset
from stackviz.learners.prepare import prepared_width
from stackviz.learners.stack import Learner, Stack

SMALL, MEDIUM, WIDE = 6000, 25_000, 500


def default_stack(data: Dataset) -> tuple[Stack, str]:
    """The stack, and a sentence on why."""
    rows, columns = len(data), prepared_width(data.features)
    deep = Learner("boosting", max_depth=None)
    if columns > WIDE:
        learners = [
            Learner("logistic", C=0.1),
            "naive_bayes",
            *(["svm", "extra_trees"] if rows <= SMALL else ["mlp"]),
        ]
        why = f"{columns:,} columns: boosting and the forest would be slow"
    elif rows <= SMALL:
        learners = ["logistic", "svm", "knn", "naive_bayes", "forest", "extra_trees", "boosting"]
        why = f"{rows:,} rows: seven learners of different kinds"
    elif rows <= MEDIUM:
        learners = [
            "logistic",
            "knn",
            "mlp",
            Learner("extra_trees", n_estimators=50, min_samples_leaf=2),
            deep,
        ]
        why = f"{rows:,} rows: the support vector machine and the forest would be slow"
    else:
        learners = ["logistic", "mlp", deep]
        why = f"{rows:,} rows: only learners whose time grows in step with the table"
    stack = Stack(learners)
    return stack, f"The default stack is {stack}, chosen for {why}."
