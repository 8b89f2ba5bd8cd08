"""A study with no estimator behind it: whatever can be asked of one result's stored fits."""

from collections.abc import Iterable
from dataclasses import replace
from time import perf_counter
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.analysis.search import Search, search
from stackviz.analysis.threshold import Threshold, threshold_value
from stackviz.analysis.verdict import in_sample
from stackviz.arrays import Floats, Ints, thinned
from stackviz.data import Dataset
from stackviz.data.notes import listed, quoted
from stackviz.engine.cache import FitCache
from stackviz.engine.fitter import Fitter
from stackviz.engine.meta_learners import CombinerMeta, ResolvedStack, resolve_meta
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.threads import one_thread
from stackviz.errors import SettingError
from stackviz.learners.catalogue import BUILT_IN
from stackviz.learners.combiners import combiners_for
from stackviz.learners.entry import Shape
from stackviz.learners.stack import Learner, Stack
from stackviz.learners.stored import is_stored, stored_learner
from stackviz.model.background import Background
from stackviz.model.stack import as_features
from stackviz.study.blend import blend_model
from stackviz.study.model import StackModel
from stackviz.study.study import Study
from stackviz.task import Classification

MAX_TRAINING_CELLS = 40_000_000  # of the table that a saved combiner trains on
ONLY_PREDICTIONS = "Only the predictions of these learners are here, not the learners themselves."


class StoredStudy(Study):
    """Runs, sweeps and searches stacks of a result's learners from their stored predictions, and trains none of them.

    It is the way to go on from `from_predictions`. Whatever needs a trained learner raises `SettingError`.

    >>> import numpy as np
    >>> import stackviz as sv
    >>> rng = np.random.default_rng(0)
    >>> y = rng.normal(size=500)
    >>> predictions = {"net": y + rng.normal(size=500), "trees": y + rng.normal(size=500), "poor": rng.normal(size=500)}
    >>> study = StoredStudy(sv.from_predictions(predictions, y))
    >>> study.run(study.stack(["net", "trees"], meta="mean")).learners
    ['net', 'trees']
    >>> study.search().smallest.names
    ['net', 'trees']
    """

    def __init__(self, result: Result) -> None:
        if not isinstance(result, Result):
            raise SettingError(f"A stored study takes a result; got {type(result).__name__}.")
        self.result = result
        self.data = result.data
        self.design = result.design
        self.metric = result.metric
        self.plan = result.plan
        self.table = result.table
        self.runner = Runner(n_jobs=1)
        self.cache = FitCache()
        self._fitter = Fitter(self.table, self.plan, self.cache)

    @property
    def default_stack(self) -> Stack:
        """The result's own stack."""
        return self.result.stack

    def stack(self, learners: Iterable[str] | None = None, **changes: Any) -> Stack:
        """The result's stack over the learners of these names, with any other argument of `Stack` changed."""
        if isinstance(learners, str):
            learners = [learners]
        names = self.result.learners if learners is None else learners
        return self.default_stack.but(learners=[self._learner(name) for name in names], **changes)

    def but(self, data: Dataset | None = None, **changes: Any) -> Self:
        """The same study under another `metric` or `margin`. Its rows and folds cannot change."""
        design = self.design.but(**changes)
        if data is not None or design.but(metric=self.design.metric, margin=self.design.margin) != self.design:
            raise SettingError(f"{ONLY_PREDICTIONS} So the rows, the folds and the seed cannot change.")
        return self if design == self.design else type(self)(replace(self.result, design=design))

    def run(self, stack: Stack | None = None, progress: Progress | None = None, skip_failed: bool = False) -> Result:
        """Score a stack of the stored learners. Only its meta learner is trained."""
        start = perf_counter()
        stack = stack or self.default_stack
        if stack == self.result.stack and self.result.meta_fits:
            return replace(self.result, stack=stack)
        resolved = self.resolve(stack)
        fits = {name: self.result.fits[name] for name in stack.names}
        meta_fits = self._fitter.meta_fits(resolved, list(fits.values()), self.runner, progress or Progress())
        return replace(self.result, stack=stack, fits=fits, meta_fits=meta_fits, elapsed=perf_counter() - start)

    def estimate(self, stack: Stack | None = None, measured: bool = True, progress: Progress | None = None) -> float:
        """Seconds that `run` would take to train the meta learner."""
        stack = stack or self.default_stack
        if stack == self.result.stack:
            return 0.0
        shape = Shape(len(self.plan.final.inner_rows), self.data.features.shape[1], self.data.task.n_outputs)
        return len(self.plan.all_folds) * self.resolve(stack).meta.seconds(len(stack.learners), shape)

    def resolve(self, stack: Stack) -> ResolvedStack:
        """The stack's meta learner, ready to train, once its learners are known to be stored ones."""
        if not isinstance(stack, Stack):
            raise SettingError(f"Expected a Stack, such as study.stack(['a', 'b']); got {stack!r}.")
        for learner in stack.learners:
            if learner != self._learner(learner.label):
                raise SettingError(f"{ONLY_PREDICTIONS} So the settings of {quoted(learner.title)} cannot change.")
        if self.result.is_imported and not isinstance(stack.meta, str):
            offered = ", ".join(combiner.title for combiner in combiners_for(self.data.task).values())
            raise SettingError(
                f"{stack.meta_title(self.data.task)} could learn from a leak, since scores on imported predictions "
                f"cannot be nested. Choose a combiner: {offered}."
            )
        if self.result.is_imported and stack.final != "refit":
            raise SettingError(f"{ONLY_PREDICTIONS} So there are no fold models to average.")
        if is_stored(stack.meta):
            raise SettingError("Your own meta learner is not here to be trained again. Choose another meta learner.")
        return ResolvedStack((), resolve_meta(stack, self.design.seed, self.data.task), stack.features, stack.final)

    def search(self, learners: Iterable[Any] | None = None, progress: Progress | None = None) -> Search:
        """Score the subsets of these learners, given by name, and choose a subset and a meta learner.

        By default they are all but those that look in-sample, which would win any search.
        """
        if learners is None:
            suspects = in_sample(self.result)
            learners = [name for name in self.result.learners if name not in suspects] or suspects
        given = learners.learners if isinstance(learners, Stack) else learners
        names = [one.label if isinstance(one, Learner) else one for one in given]
        everyone = Stack(self.stack(names).learners, meta="mean")
        if self.result.is_imported:  # the search reads the meta learner's fits only for their times
            fits = {name: self.result.fits[name] for name in everyone.names}
            return search(replace(self.result, stack=everyone, fits=fits, meta_fits=()), progress or Progress())
        return search(self.run(everyone, progress), progress or Progress())

    @one_thread()
    def fit(
        self, stack: Stack | None = None, threshold: float | Threshold | None = None, progress: Progress | None = None
    ) -> StackModel:
        """The combiner trained on all rows with a truth, as a model of tables that hold the learners' predictions."""
        if not self.result.is_imported:
            self._refuse("A model for new rows")
        stack = stack or self.default_stack
        self.resolve(stack)
        if isinstance(threshold, Threshold):
            threshold = threshold_value(self.run(stack, progress), threshold)
        task = self.data.task
        rows = thinned(np.arange(len(self.data)), MAX_TRAINING_CELLS // (len(stack.learners) * task.n_outputs))
        predictions = [as_features(self.result.fits[name][0].predictions[rows], stack.features) for name in stack.names]
        combiner = CombinerMeta(stack.meta_name).train(self.table, rows, predictions).combiner
        model = blend_model(
            {learner.label: learner.settings["reads"] for learner in stack.learners},
            combiner.frozen,
            replace(task, positive=self.result.positive) if isinstance(task, Classification) else task,
            self.data.target,
            features=stack.features,
            threshold=threshold,
            of_first_class=[learner.label for learner in stack.learners if learner.settings["of_first_class"]],
        )
        model.background_ = Background.of(model.schema_, self._columns_read(stack, rows), rows)
        return model

    def _columns_read(self, stack: Stack, rows: Ints) -> pd.DataFrame:
        """These rows as the stack's model takes them: a column for each of its learners' predictions."""
        columns: dict[str, Floats] = {}
        for learner in stack.learners:
            names = learner.settings["reads"]
            predictions = self.result.fits[learner.label][0].predictions[rows]
            outputs = predictions if learner.settings["of_first_class"] else predictions[:, -len(names) :]
            columns.update(zip(names, outputs.T, strict=False))
        return pd.DataFrame(columns)

    def find(self, *arguments: Any, **named: Any) -> NoReturn:
        """Refused: it would train other learners."""
        self._refuse("A search for other learners")

    def lesson(self, *arguments: Any, **named: Any) -> NoReturn:
        """Refused: a ready-made study trains learners in other ways."""
        self._refuse("This study")

    def importance(self, *arguments: Any, **named: Any) -> NoReturn:
        """Refused: it asks the learners about shuffled rows."""
        self._refuse("The importance of columns")

    def regions(self, *arguments: Any, **named: Any) -> NoReturn:
        """Refused: it trains the learners on two columns."""
        self._refuse("A map of the predictions")

    def fitted_curves(self, *arguments: Any, **named: Any) -> NoReturn:
        """Refused: it trains the learners on one column."""
        self._refuse("A chart of fitted curves")

    def _refuse(self, what: str) -> NoReturn:
        raise SettingError(f"{what} needs trained learners. {ONLY_PREDICTIONS}")

    def _learner(self, name: str) -> Learner:
        if name not in self.result.fits:
            raise SettingError(
                f"There are no predictions of {quoted(name)}, only of {listed(self.result.learners, 12)}."
            )
        return self.result.stack.learners[self.result.learners.index(name)]


def without_code(result: Result) -> Result:
    """The result with a name in place of each estimator or scorer of the user's own, so that it can be saved."""
    stack = result.stack
    remarks = list(result.remarks)
    learners = [one if one.key in BUILT_IN or is_stored(one) else stored_learner(one.label) for one in stack.learners]
    meta = stack.meta
    if _holds_code(meta):
        meta = stored_learner(stack.meta_title(result.data.task))
        remarks.append("Your own meta learner is not here. Views that train it again use the weighted pool instead.")
    if not isinstance(result.design.metric, str):
        result = result.judged_by("auto")
        remarks.append(f"Your own scorer is not here, so the metric is {result.metric.name}.")
    named = stack.but(learners=learners, meta=meta)
    return replace(result, stack=named.as_picked(stack.picked) if stack.picked else named, remarks=tuple(remarks))


def _holds_code(meta: str | Learner | Stack) -> bool:
    if isinstance(meta, Stack):
        return any(map(_holds_code, (*meta.learners, meta.meta)))
    return isinstance(meta, Learner) and meta.key not in BUILT_IN and not is_stored(meta)
