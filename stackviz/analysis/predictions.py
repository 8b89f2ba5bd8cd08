"""The stored arrays of one run, and look-ups into them. Every table of a result is built on these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from stackviz.analysis.metrics import Metric, metric_named
from stackviz.analysis.rival import Rival, pick_rival
from stackviz.analysis.scorer import Scorer
from stackviz.arrays import Floats, Ints
from stackviz.data import Dataset
from stackviz.engine.design import Design
from stackviz.engine.meta import Fits, stored_predictions
from stackviz.engine.meta_learners import POOL, MetaLearner, resolve_meta
from stackviz.engine.plan import Plan
from stackviz.engine.table import Table
from stackviz.engine.train import Fit
from stackviz.errors import SettingError
from stackviz.learners.combiners import combiners_for
from stackviz.learners.picked import Picked
from stackviz.learners.resolved import library_versions
from stackviz.learners.stack import AVERAGE, RIVAL, STACK, VOTE, Stack
from stackviz.learners.stored import is_stored
from stackviz.task import TaskName

Rows = Literal["cv", "test", "train"]
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

BASELINE_COMBINERS = {AVERAGE: "mean", VOTE: "vote"}
MIN_SAMPLE_ROWS = 5000
BATCH_ROWS = 2000


def remembered(
    function: Callable[Concatenate[Any, Arguments], Answer],
) -> Callable[Concatenate[Any, Arguments], Answer]:
    """Keep an answer with its result, which never changes. Tables come out as copies, free to edit."""

    @wraps(function)
    def ask(result: "Predictions", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        key = (function, args, tuple(kwargs.items()))
        if key not in result.answers:
            result.answers[key] = function(result, *args, **kwargs)
        kept = result.answers[key]
        answer: Answer = kept.copy(deep=False) if isinstance(kept, pd.DataFrame) else kept
        return answer

    return ask


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """All that one stack predicted on one study.

    Throughout, `name` is a learner's name, `STACK`, `RIVAL`, `AVERAGE` or `VOTE`. `rows` is "cv" for the rows of the
    outer folds, fold by fold; "test"; or "train" for training rows that the final stack has seen.
    """

    data: Dataset
    design: Design
    stack: Stack
    plan: Plan
    fits: Mapping[str, Sequence[Fit]]  # for each learner, in the order of `plan.fits`
    meta_fits: Sequence[Fit]  # in the order of `plan.all_folds`
    positive: int  # the class that curves and thresholds are about
    elapsed: float = 0.0
    remarks: tuple[str, ...] = ()
    failures: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=library_versions)
    answers: dict[Any, Any] = field(default_factory=dict, init=False)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the fields alone. What was worked out from them is worked out again."""
        return {one.name: getattr(self, one.name) for one in fields(self)} | {"answers": {}}

    @property
    def learners(self) -> list[str]:
        """The base learners' names."""
        return list(self.fits)

    @property
    def names(self) -> list[str]:
        """The base learners' names, then "stack"."""
        return [*self.fits, STACK]

    @cached_property
    def titles(self) -> dict[str, str]:
        """What each name is called on screen."""
        combiners = combiners_for(self.data.task)
        baselines = {name: combiners[key].title for name, key in BASELINE_COMBINERS.items()}
        return self.stack.titles | baselines | {RIVAL: "Best learner of each fold", STACK: "Stack"}

    @property
    def classes(self) -> pd.Index:
        """The class labels, in the order of their codes. Regression has none."""
        return pd.Index(self.data.classes, tupleize_cols=False)

    @property
    def is_regression(self) -> bool:
        """Whether the target is a number."""
        return self.data.task == "regression"

    @property
    def has_test(self) -> bool:
        """Whether any rows were set aside as a test set."""
        return len(self.plan.final.scored) > 0

    @property
    def is_imported(self) -> bool:
        """Whether the predictions were made elsewhere. Then nothing is known of training, and no score is nested."""
        return self.plan.fits[0].size == 0

    @property
    def lead_rows(self) -> Rows:
        """The rows that the verdict rests on: "cv", unless those are not nested and there are "test" rows."""
        return "test" if self.is_imported and self.has_test else "cv"

    def rows_title(self, rows: Rows) -> str:
        """What some rows are called inside a sentence."""
        if rows == "cv":
            return "cross-validated (not nested)" if self.is_imported else "cross-validated"
        return "test" if rows == "test" else "training"

    @property
    def picked(self) -> Picked | None:
        """How the stack was picked, if that was by its score on this same data, which is then optimistic."""
        picked = self.stack.picked
        return picked if picked and picked.fingerprint == self.data.fingerprint else None

    @property
    def notes(self) -> list[str]:
        """What was guessed, ignored or left out."""
        left_out = [f"Learner {name!r} failed and is not in this stack: {why}" for name, why in self.failures.items()]
        return [*self.data.notes, *self.plan.notes, *self.remarks, *left_out]

    @cached_property
    def metric(self) -> Metric:
        """The metric that the verdict and every table use unless they are given another."""
        return metric_named(self.design.metric, self.data.task, self.data.y)

    @cached_property
    def table(self) -> Table:
        """The data as a meta learner trains on it."""
        return Table.of(self.data, self.design.balanced)

    @cached_property
    def meta(self) -> MetaLearner:
        """The stack's meta learner, untrained; `pool` if only its predictions are stored."""
        if is_stored(self.stack.meta):
            return POOL
        return resolve_meta(self.stack, self.design.seed, self.data.task)

    @property
    def base_fits(self) -> Fits:
        """Each learner's fits, in the order of `learners`."""
        return list(self.fits.values())

    @cached_property
    def rival(self) -> Rival:
        """The best single learner, as picked without sight of the rows that it is scored on."""
        return pick_rival(self.plan, self.fits, self.table, self.scorer_of(np.arange(len(self.data))))

    def metric_named(self, key: Any) -> Metric:
        """The metric with this key, or of this scorer, made ready for the target. None is the result's own."""
        if key is None or key == self.metric.key:
            return self.metric
        return metric_named(key, self.data.task, self.data.y)

    def scorer(self, rows: Rows = "cv") -> Scorer:
        """The truth about these rows, under the result's metric."""
        return self._scorer(rows)

    def scorer_of(self, rows: Ints, folds: Ints | None = None) -> Scorer:
        """A scorer of any rows, given by their places in the table and listed fold by fold."""
        return Scorer.of(self.metric, self.data, self.plan.units, self.positive, rows, folds)

    def outputs(self, name: str, rows: Rows = "cv") -> Floats:
        """(n_rows, n_outputs) probabilities or numbers, in the order of `scorer(rows)`."""
        return self._outputs(name, rows)

    def guesses(self, name: str, rows: Rows = "cv") -> Any:
        """(n_rows,) codes of the likeliest class, or the predicted numbers."""
        return self._guesses(name, rows)

    def sample(self, cells: int = 300_000) -> tuple[Scorer, Ints]:
        """The cross-validated rows, thinned if need be, for views that score dozens of candidates; and their places."""
        return self.scorer().sample(max(MIN_SAMPLE_ROWS, cells // self.data.task.n_outputs))

    def class_code(self, label: Any) -> int:
        """The code of a class, given as its label or as that label's text."""
        for code, known in enumerate(self.data.classes):
            if known == label or str(known) == label:
                return code
        raise SettingError(f"{label!r} is not a class of {self.data.target!r}.")

    def labelled(self, values: Any) -> Any:
        """Class codes as their labels. Numbers stay as they are."""
        return values if self.is_regression else self.classes[values]

    def require(self, task: TaskName, what: str) -> None:
        """Refuse something that makes sense for one task only. `what` begins the message."""
        if self.data.task != task:
            holds = "numbers" if self.is_regression else "classes"
            raise SettingError(f"{what} is for {task} only, and {self.data.target!r} holds {holds}.")

    @remembered
    def _scorer(self, rows: Rows) -> Scorer:
        parts = [part for _, part in self._sources(rows)]
        folds = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        return self.scorer_of(np.concatenate(parts), folds)

    @remembered
    def _outputs(self, name: str, rows: Rows) -> Floats:
        sources = self._sources(rows)
        if name in self.fits:
            return np.vstack([stored_predictions(self.plan, [self.fits[name]], *source)[0] for source in sources])
        if name == STACK:
            return self._stack_outputs(rows)
        if name == RIVAL:
            picks = self.rival.picks if rows == "cv" else [self.rival.final]
            return np.vstack(
                [
                    pick.predict(stored_predictions(self.plan, [self.fits[pick.name]], *source)[0])
                    for pick, source in zip(picks, sources, strict=True)
                ]
            )
        if name in BASELINE_COMBINERS:
            return self._combined(BASELINE_COMBINERS[name], rows)
        raise SettingError(f"This result has no learner {name!r}. It has: {', '.join(self.names)}.")

    @remembered
    def _guesses(self, name: str, rows: Rows) -> Any:
        return self.data.task.decide(self.outputs(name, rows))

    def _combined(self, key: str, rows: Rows) -> Floats:
        """The learners under a combiner that needs no training, in batches that fit the processor's cache."""
        combiner = combiners_for(self.data.task)[key](self.data.task)
        outputs = [self.outputs(learner, rows) for learner in self.fits]
        batches = gen_batches(len(outputs[0]), BATCH_ROWS)
        return np.vstack([combiner.untrained(np.stack([one[batch] for one in outputs])) for batch in batches])

    def _stack_outputs(self, rows: Rows) -> Floats:
        if rows == "cv":
            return np.vstack([fit.predictions for fit in self.meta_fits[:-1]])
        test, train = np.split(self.meta_fits[-1].predictions, [len(self.plan.final.scored)])
        return test if rows == "test" else train

    def _sources(self, rows: Rows) -> list[tuple[int, Ints]]:
        """For each fold of these rows: the place in the plan of the fit that predicts it, and its rows."""
        final = self.plan.final
        if rows == "cv":
            return [(outer_fold.whole, outer_fold.scored) for outer_fold in self.plan.outer]
        if rows == "train" and self.is_imported:
            raise SettingError("Imported predictions have no training scores: only held-out predictions were given.")
        if rows == "train":
            return [(final.whole, self.plan.replayed)]
        if rows != "test":
            raise SettingError(f"rows must be 'cv', 'test' or 'train'; got {rows!r}.")
        if not self.has_test and self.is_imported:
            raise SettingError("These predictions have no test rows with a truth.")
        if not self.has_test:
            raise SettingError("This study has no test rows. Give it a test_size above 0.")
        return [(final.whole, final.scored)]
