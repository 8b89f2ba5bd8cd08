"""What a run returns: its predictions, with every table of this package as a method."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from html import escape
from typing import Any

import pandas as pd

from stackviz.analysis import contribution, curves, diversity, held_out, mistakes, residuals, scores, segments
from stackviz.analysis.coverage import LEVELS, interval_coverage
from stackviz.analysis.diversity import Ambiguity
from stackviz.analysis.intervals import Interval
from stackviz.analysis.next_step import Step, next_step
from stackviz.analysis.predictions import Predictions, Rows, remembered
from stackviz.analysis.threshold import Decision, Threshold, threshold
from stackviz.analysis.trace import Trace, trace
from stackviz.analysis.verdict import Verdict, verdict
from stackviz.learners.stack import STACK


class Result(Predictions):
    """One stack on one study. It never changes, and every stack score in it is nested unless it `is_imported`.

    Throughout, `name` is a learner's name or "stack"; `rows` is "cv", "test" or "train"; and `metric` is a metric's
    key, by default the result's own. `rival=True` adds the "best single learner", which each fold picks without
    sight of its own rows. A table that is for the other task raises `SettingError`.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "naive_bayes"]))
    >>> result.verdict.advice in ("stack", "single")
    True
    >>> list(result.fold_scores(rival=True))
    ['lda', 'naive_bayes', 'best single learner', 'stack']
    >>> list(result.out_of_fold())[:2]
    ['lda:setosa', 'lda:versicolor']
    >>> result.predictions("lda").iloc[0]
    'setosa'
    >>> result.judged_by("log_loss").metric.title
    'Log loss'
    """

    # The answer

    @property
    def verdict(self) -> Verdict:
        """Whether to use the stack or one learner, with the evidence. `str()` gives it in words."""
        return verdict(self)

    @property
    def next_step(self) -> Step | None:
        """The most useful change to the stack, or None."""
        return next_step(self)

    def judged_by(self, metric: Any = None, positive: Any = None) -> "Result":
        """The same predictions under another metric (a key or a scorer), or with another class as the positive one."""
        source = self.metric_named(metric).source
        code = self.positive if positive is None else self.class_code(positive)
        if source == self.metric.source and code == self.positive:
            return self
        return self._judged_by(source, code)

    # Scores

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each learner and "stack"; columns `cv_`, `test_` and `train_<metric>`, and times."""
        return self.score_table()

    def score_table(self, metrics: Sequence[str] | None = None, rival: bool = False) -> pd.DataFrame:
        """`scores` for some of the metrics, which is quicker.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> list(result.score_table(["log_loss"]))
        ['cv_log_loss', 'test_log_loss', 'train_log_loss', 'fit_seconds', 'predict_seconds']
        """
        return scores.score_table(self, metrics, rival)

    def interval(self, name: str = STACK, rows: Rows = "cv") -> Interval:
        """A score as `value`, `low` and `high`. Near a bound of the metric the interval is not symmetric."""
        return scores.interval(self, name, rows)

    def fold_scores(self, metric: str | None = None, rival: bool = False) -> pd.DataFrame:
        """A row for each outer fold, a column for each learner and the stack."""
        return scores.fold_scores(self, metric, rival)

    def differences(self, rival: bool = False) -> pd.DataFrame:
        """Each learner, their plain combinations and the stack: `gain`, `low` and `high` over the best learner.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> list(result.differences().index)
        ['lda', 'knn', 'plain average', 'majority vote', 'stack']
        """
        return scores.differences(self, rival)

    def baseline(self, metric: str | None = None) -> float:
        """The score of a guess that ignores the columns: the class shares, or the mean."""
        return scores.baseline(self, metric)

    def baseline_title(self, metric: str | None = None) -> str:
        """That guess in words, such as "always guessing the mean"."""
        return scores.baseline_title(self, metric)

    def times(self) -> pd.DataFrame:
        """`fit_seconds` to train each for use on one core, and `predict_seconds` for 1,000 rows."""
        return scores.times(self)

    # Held-out predictions, on the data's index. A row that is never scored is missing.

    def predictions(self, name: str = STACK) -> pd.Series:
        """Each row's class or number, as predicted while the row was held out."""
        return held_out.predictions(self, name)

    def probabilities(self, name: str = STACK) -> pd.DataFrame:
        """Each row's held-out probabilities, a column for each class. For classification.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> result.probabilities("knn").shape
        (150, 3)
        """
        return held_out.probabilities(self, name)

    def out_of_fold(self) -> pd.DataFrame:
        """Every model's held-out predictions, then `fold` (as `study.fold_ids`), then the target.

        A model has a column `<name>:<class>` for each class or, for regression, the one column `<name>`.
        """
        return held_out.out_of_fold(self)

    # Diversity

    def error_correlation(self) -> pd.DataFrame:
        """For each pair of learners, the correlation of being wrong or, for regression, of the residuals."""
        return self.diversity("correlation")

    def diversity(self, measure: str = "correlation") -> pd.DataFrame:
        """For each pair: "correlation", "residual", "disagreement", "double_fault" or, for classes, "q".

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> result.diversity("disagreement").shape
        (2, 2)
        """
        return diversity.diversity(self, measure)

    def agreement(self, first: str, second: str) -> pd.DataFrame:
        """How many rows each of two learners gets right and wrong; for regression, close and far."""
        return diversity.agreement(self, first, second)

    def pair_gains(self) -> pd.DataFrame:
        """For each pair: its error correlation, and what its plain average gains over the better of the two."""
        return diversity.pair_gains(self)

    def ambiguity(self) -> Ambiguity:
        """How much of the learners' squared error their disagreement cancels in a plain average."""
        return diversity.ambiguity(self)

    # Contribution

    def weights(self) -> pd.DataFrame:
        """The meta learner's weight on each learner, a row for each outer fold. Empty if it has none.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> result.weights().shape
        (3, 2)
        """
        return contribution.weights(self)

    def drop_one(self) -> pd.DataFrame:
        """`loss`, `low` and `high`: how much worse the stack is without each learner. Negative: it does harm.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> list(result.drop_one().index)
        ['lda', 'knn']
        """
        return contribution.drop_one(self)

    # Mistakes

    def confusion(self, name: str = STACK, rows: Rows = "cv", shares: bool = False) -> pd.DataFrame:
        """True classes down, predicted across; with `shares`, as shares of each true class. For classification.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> result.confusion(shares=True).loc["setosa"].tolist()
        [1.0, 0.0, 0.0]
        """
        return mistakes.confusion(self, name, rows, shares)

    def class_report(self, name: str = STACK, rows: Rows = "cv") -> pd.DataFrame:
        """Precision, recall, F1 and the number of rows of each class. For classification."""
        return mistakes.class_report(self, name, rows)

    def cell_rows(self, true: Any, predicted: Any, name: str = STACK, rows: Rows = "cv") -> pd.DataFrame:
        """The rows of class `true` that were given class `predicted`, the most confident first. For classification."""
        return mistakes.cell_rows(self, true, predicted, name, rows)

    def residuals(self, name: str = STACK, rows: Rows = "cv") -> pd.DataFrame:
        """`actual`, `predicted` and `residual` (actual minus predicted) of each row. For regression.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("penguins", target="body_mass_g"), folds=3).run(sv.Stack(["linear", "knn"]))
        >>> result.residuals(rows="test").shape
        (86, 3)
        """
        return residuals.residuals(self, name, rows)

    def residual_bands(self, name: str = STACK, rows: Rows = "cv") -> pd.DataFrame:
        """Up to 20 bands of the prediction, each with its means and its residuals' quantiles. For regression."""
        return residuals.residual_bands(self, name, rows)

    def changed_rows(self) -> pd.DataFrame:
        """Rows that the stack "rescued" or left "broken", against the best learner of their fold.

        For regression they are "helped" or "hurt", with the `gain` in absolute error, the largest change first.
        """
        return mistakes.changed_rows(self)

    def mistake_map(self) -> pd.DataFrame:
        """Who was wrong on each row that anyone was, hardest first. For regression, who made a large error."""
        return mistakes.mistake_map(self)

    def suspect_rows(self) -> pd.DataFrame:
        """Rows whose target may be wrong, since every learner firmly rejects it."""
        return mistakes.suspect_rows(self)

    def trace(self, row: Hashable) -> Trace:
        """The way through the stack of the row with this index label, with the meta learner's arithmetic.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> result.trace(0).decision
        'setosa'
        """
        return trace(self, row)

    def segments(self, column: str, threshold: float | None = None) -> pd.DataFrame:
        """Scores for each level or range of any column, ignored ones included.

        The columns are `rows`; the scores of the `stack` and of the `best` single learner; and the paired `gain`
        with its `low` and `high`. Of two classes it also counts the `positives`, and those `found` at `threshold`.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("penguins"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> list(result.segments("island").index)
        ['Biscoe', 'Dream', 'Torgersen']
        """
        return segments.segments(self, column, threshold)

    def weak_segments(self, threshold: float | None = None) -> pd.DataFrame:
        """Up to five segments where the stack fails more often than noise can explain, the surest first.

        Each row has the `column` and `segment`, the `kind` of failure, its `rows` and `failures`, their `rate` there
        and `elsewhere`, and a `sentence`. Of two classes, a row is positive from `threshold` if one is given.
        """
        return segments.weak_segments(self, threshold)

    # Curves and thresholds

    def curve(self, kind: str = "roc", rows: Rows = "cv") -> pd.DataFrame:
        """`learner`, `x` and `y` of "roc", "precision_recall", "gains" or "calibration". For classification.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("breast_cancer"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> result.curve("roc").groupby("learner").y.last().tolist()
        [1.0, 1.0, 1.0]
        """
        return curves.curve(self, kind, rows)

    def coverage(self, levels: Sequence[float] = LEVELS) -> pd.DataFrame:
        """How often prediction intervals hold the truth, and their median width, at each level. For regression.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("penguins", target="body_mass_g"), folds=3).run(sv.Stack(["linear", "knn"]))
        >>> list(result.coverage([0.9]))
        ['cv_coverage', 'cv_width', 'test_coverage', 'test_width']
        """
        return interval_coverage(self, levels)

    def threshold(self, rule: Threshold) -> Decision:
        """Choose the stack's threshold by a rule, and measure what that rule achieves. For two classes.

        >>> import stackviz as sv
        >>> result = sv.Study(sv.load("breast_cancer"), folds=3).run(sv.Stack(["lda", "knn"]))
        >>> result.threshold(sv.Threshold(rule="cost", miss=20)).value < 0.5
        True
        """
        return threshold(self, rule)

    @remembered
    def _judged_by(self, metric: Any, positive: int) -> "Result":
        return replace(self, design=self.design.but(metric=metric), positive=positive)

    def _summary(self) -> pd.DataFrame:
        table = self.score_table([self.metric.key], rival=self.verdict.stacked)
        if not self.is_imported:
            return table
        cross_validated = f"cv_{self.metric.key}"
        columns = [f"test_{self.metric.key}", cross_validated] if self.has_test else [cross_validated]
        return table[columns].rename(columns={cross_validated: f"{cross_validated} (not nested)"})

    def __repr__(self) -> str:
        paragraphs = (str(self.verdict), self._summary().round(4).to_string(), self.verdict.hindsight)
        return "\n\n".join(paragraphs).rstrip()

    def _repr_html_(self) -> str:
        answer = f"<p><b>{escape(self.verdict.headline)}.</b> {escape(self.verdict.explanation)}</p>"
        table = self._summary().to_html(float_format="{:,.4f}".format, na_rep="")
        notes = "".join(f"<li>{escape(note)}</li>" for note in (self.verdict.hindsight, *self.notes) if note)
        return f"{answer}{table}<ul>{notes}</ul>"
