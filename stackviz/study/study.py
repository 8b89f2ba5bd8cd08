"""A study, with all that it can be asked."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from stackviz.analysis.search import Search
from stackviz.analysis.threshold import Threshold, threshold_value
from stackviz.analysis.trace import locate
from stackviz.engine.progress import Progress
from stackviz.learners.stack import Learner, Stack
from stackviz.study import budget_search, held_out, inspection, lessons, sweep
from stackviz.study.base import BaseStudy
from stackviz.study.explanation import Explanation
from stackviz.study.importance import importance
from stackviz.study.inspection import FittedCurves, Regions
from stackviz.study.lessons import Finding
from stackviz.study.model import StackModel, model_class
from stackviz.study.sweep import Sweep
from stackviz.study.training_rows import WithoutRows, without_rows


class Study(BaseStudy):
    """One table, split one way. Wherever a method takes `stack`, the default is `default_stack`.

    Args:
        data: What `stackviz.load` returns.
        folds: A count from 2 to 20, "loo", a scikit-learn splitter, or an array like `fold_ids`.
        test_size: The share of rows set aside for testing; 0 for none.
        seed: For the splits, and for every learner without a `random_state`.
        n_jobs: How many workers; -1 for all. The numbers do not depend on it.
        metric: The key of a metric, or a scikit-learn scorer.
        blend: Train the meta learner on one holdout, in place of every fold.
        balanced: Weight every class equally, in the learners and the meta learner.
        copies: Whether equal rows stay "together" on one side of each split, or are split "apart".
        margin: A difference too small to matter.
        scheduler: The address of a Dask cluster.
        cache: Where fits are remembered, such as a workspace's `cache`.

    >>> import stackviz as sv
    >>> sv.Study(sv.load("iris"), folds=3)
    <Study of 'iris': classification, 3 folds and 38 test rows, judged by accuracy>
    """

    def fit(
        self,
        stack: Stack | None = None,
        threshold: float | Threshold | None = None,
        progress: Progress | None = None,
    ) -> StackModel:
        """The stack trained on all rows, test rows included, as a scikit-learn estimator of raw tables.

        Args:
            threshold: For two classes, the probability from which a row is positive, or a rule that chooses it.

        >>> import stackviz as sv
        >>> data = sv.load("iris")
        >>> sv.Study(data, folds=3).fit(sv.Stack(["lda", "knn"])).predict_proba(data.frame.head(5)).shape
        (5, 3)
        """
        stack = stack or self.default_stack
        self.resolve(stack)
        if isinstance(threshold, Threshold):
            threshold = threshold_value(self.run(stack, progress), threshold)
        model = model_class(self.data.task)(stack, self.design, threshold)
        return model.train(self.data, self._fitter, self.runner, progress or Progress())

    def without_rows(self, model: StackModel, progress: Progress | None = None) -> WithoutRows:
        """The model's stack without the learners that hold training rows, and what that costs.

        >>> import stackviz as sv
        >>> study = sv.Study(sv.load("iris"), folds=3)
        >>> study.without_rows(study.fit(sv.Stack(["lda", "knn"]))).stack.names
        ['lda']
        """
        return without_rows(self, model, progress)

    def search(self, learners: Iterable[Any] | None = None, progress: Progress | None = None) -> Search:
        """Score every subset of these learners (greedily beyond 12), and choose a subset and a meta learner.

        >>> import stackviz as sv
        >>> found = sv.Study(sv.load("iris"), folds=3).search(["lda", "knn", "tree"])
        >>> len(found.table)
        7
        """
        return budget_search.search_learners(self, learners, progress or Progress())

    def find(
        self,
        seconds: float = 60,
        progress: Progress | None = None,
        report: Callable[[Search], None] = lambda found: None,
        start: Sequence[Learner] = (),
    ) -> Search:
        """Add learners to the default stack, in order of promise, until the time is up.

        Args:
            seconds: The time budget.
            progress: Cancelling through it ends the search early, with the best so far.
            report: Is given each best so far.
            start: To continue a search, the learners that it has tried: its `everyone.learners`.
        """
        return budget_search.find(self, seconds, progress or Progress(), report, start)

    def sweep(self, stack: Stack | None = None, progress: Progress | None = None, **axes: Sequence[Any]) -> Sweep:
        """Run a stack under every combination of some settings.

        An axis is a choice of the stack or the splits, such as `meta` or `seed`, or `<learner>__<setting>`.

        >>> import stackviz as sv
        >>> study = sv.Study(sv.load("iris"), folds=3)
        >>> len(study.sweep(sv.Stack(["lda", "knn"]), meta=["pool", "vote"], knn__n_neighbors=[1, 9]).table)
        4
        """
        return sweep.sweep(self, stack or self.default_stack, progress or Progress(), axes)

    def lesson(self, key: str, stack: Stack | None = None, progress: Progress | None = None) -> Finding:
        """Run a ready-made comparison, which ends in a sentence. `key` is one of `lessons.LESSONS`.

        >>> import stackviz as sv
        >>> list(sv.Study(sv.load("iris"), folds=3).lesson("features", sv.Stack(["lda", "knn"])).table.index)
        ['labels', 'probabilities']
        """
        return lessons.lesson(self, key, stack or self.default_stack, progress or Progress())

    def importance(
        self, stack: Stack | None = None, metric: str | None = None, progress: Progress | None = None
    ) -> pd.DataFrame:
        """What the whole stack loses when each column is shuffled, and which way it acts.

        Args:
            metric: The key of the metric that the loss is in; by default the study's.

        Returns:
            A row for each column, the largest loss first: the mean `loss` over three shuffles, its `spread` over
            them, the `low` and `high` ends of its interval, and its `direction`, such as "higher raises churn".

        >>> import stackviz as sv
        >>> sv.Study(sv.load("iris"), folds=3).importance(sv.Stack(["lda"])).index[0]
        'petal length (cm)'
        """
        return importance(self, stack, metric, progress)

    def explain(self, row: Hashable, stack: Stack | None = None, progress: Progress | None = None) -> Explanation:
        """Why the row with this index label got its held-out prediction, from the stack of its own fold.

        >>> import stackviz as sv
        >>> why = sv.Study(sv.load("iris"), folds=3).explain(0, sv.Stack(["lda", "knn"]))
        >>> why.subject, why.reasons.index[0]
        ('probability of setosa', 'petal length (cm)')
        """
        progress = progress or Progress()
        result = self.run(stack, progress)
        position, fold = locate(result, row)
        explainer = held_out.fold_explainer(result, fold, self.runner, progress)
        return explainer.explain(self.data.features.take([position]))

    def regions(self, x: str, y: str, stack: Stack | None = None, progress: Progress | None = None) -> Regions:
        """What each learner and the stack predict over a grid, when trained on just two number columns.

        >>> import stackviz as sv
        >>> study = sv.Study(sv.load("iris"), folds=3)
        >>> study.regions("sepal length (cm)", "sepal width (cm)", sv.Stack(["lda"])).decided["stack"].shape
        (90, 90)
        """
        return inspection.regions(self, x, y, stack, progress)

    def fitted_curves(self, x: str, stack: Stack | None = None, progress: Progress | None = None) -> FittedCurves:
        """What each learner and the stack predict along one number column, when trained on it alone.

        For classification that is the probability of the positive class.

        >>> import stackviz as sv
        >>> study = sv.Study(sv.load("penguins", target="body_mass_g"), folds=3)
        >>> list(study.fitted_curves("flipper_length_mm", sv.Stack(["linear", "knn"])).curves)
        ['linear', 'knn', 'stack']
        """
        return inspection.fitted_curves(self, x, stack, progress)

    def useful_columns(self) -> list[str]:
        """The number columns, the most telling first. The first two are the best pair for `regions`.

        >>> import stackviz as sv
        >>> sorted(sv.Study(sv.load("iris")).useful_columns()[:2])
        ['petal length (cm)', 'petal width (cm)']
        """
        return inspection.useful_columns(self)
