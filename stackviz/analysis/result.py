"""What a run returns: its predictions, with every table of this package as a method."""

from dataclasses import replace
from html import escape
from typing import Any

import pandas as pd

from stackviz.analysis import contribution, curves, diversity, mistakes, scores, threshold, verdict
from stackviz.analysis.contribution import Step
from stackviz.analysis.predictions import Predictions, remembered
from stackviz.analysis.verdict import Verdict
from stackviz.analysis.verdict import verdict as verdict_of


class Result(Predictions):
    """One stack on one study. It never changes, and every stack score in it is nested."""

    score_table = scores.score_table
    fold_scores = scores.fold_scores
    baseline = scores.baseline
    times = scores.times
    probabilities = scores.probabilities
    confusion = scores.confusion
    class_report = scores.class_report

    differences = verdict.differences

    error_correlation = diversity.error_correlation
    agreement = diversity.agreement
    pair_gains = diversity.pair_gains
    diversity = diversity.diversity

    weights = contribution.weights
    drop_one = contribution.drop_one

    cell_rows = mistakes.cell_rows
    changed_rows = mistakes.changed_rows
    mistake_map = mistakes.mistake_map
    suspect_rows = mistakes.suspect_rows
    trace = mistakes.trace

    curve = curves.curve
    threshold = threshold.threshold

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each learner and "stack"; columns `cv_`, `test_` and `train_<metric>`, and times."""
        return self.score_table()

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self)

    @property
    def next_step(self) -> Step | None:
        return contribution.next_step(self)

    def judged_by(self, metric: str | None = None, positive: Any = None) -> "Result":
        """The same predictions under another metric, or with another class as the positive one."""
        key = self.metric_named(metric).key
        code = self.positive if positive is None else self.class_code(positive)
        return self if (key, code) == (self.metric.key, self.positive) else self._judged_by(key, code)

    @remembered
    def _judged_by(self, metric: str, positive: int) -> "Result":
        return replace(self, design=self.design.but(metric=metric), positive=positive)

    def __repr__(self) -> str:
        return f"{self.verdict}\n\n{self.score_table([self.metric.key]).round(4).to_string()}"

    def _repr_html_(self) -> str:
        table = self.score_table([self.metric.key]).to_html(float_format="{:.3f}".format, na_rep="")
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return f"<p><b>{escape(self.verdict.headline)}:</b> {escape(self.verdict.reason)}</p>{table}<ul>{notes}</ul>"
