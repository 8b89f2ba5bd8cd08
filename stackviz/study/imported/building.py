"""From a table with a known layout to a `Result`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.arrays import Bools, Floats, Ints, normalised, thinned
from stackviz.data import Dataset, Label, Options, RawTable, Schema, interpret
from stackviz.data.names import unique_names
from stackviz.data.notes import count, listed, quoted
from stackviz.engine.design import Design
from stackviz.engine.train import Fit
from stackviz.errors import DataError
from stackviz.learners.stack import RESERVED, Stack
from stackviz.learners.stored import stored_learner
from stackviz.study.imported import checks, names
from stackviz.study.imported.layout import ROUNDING, Layout, numbers_in, read_truth
from stackviz.study.imported.plan import imported_plan, is_test_fold, is_unscored, marks_in
from stackviz.study.stored import StoredStudy

MAX_SUM_ERROR = 0.05  # of a row's probabilities, which may have been rounded


def build(raw: RawTable, layout: Layout, positive: Label | None, meta: Any, design: Design) -> Result:
    """The result of combining all the models of a table by `meta`.

    Raises:
        DataError: If a prediction is missing, or a probability is none.
    """
    folds = marks_in(raw.frame[layout.fold]) if layout.fold else None
    is_test = np.zeros(len(raw.frame), dtype=bool) if folds is None else is_test_fold(folds)
    if layout.test:
        is_test = is_test | np.asarray(marks_in(raw.frame[layout.test]).isin(["1", "true", "yes", "test", "holdout"]))
    is_unused = np.zeros(len(raw.frame), dtype=bool) if folds is None else is_unscored(folds)
    has_truth = read_truth(raw, layout.target, layout.task).is_known

    data, rows = _dataset(raw, layout, positive, np.flatnonzero(has_truth & ~is_unused))
    to_blend = np.flatnonzero(~has_truth & ~is_unused & (is_test | ~is_test.any()))
    notes = _notes_on_rows(int(is_unused.sum()), int((~has_truth & ~is_unused).sum()) - len(to_blend), len(to_blend))

    given = {name: _given(raw, layout, name, np.concatenate([rows, to_blend])) for name in layout.models}
    is_of_first = _are_of_first_class(data, {name: own[: len(rows)] for name, own in given.items()})
    notes += _notes_on_classes(data, is_of_first)
    titles = dict(zip(given, unique_names([*RESERVED, *given])[0][len(RESERVED) :], strict=True))
    unlabelled = _unlabelled(raw, layout, to_blend, {name: own[len(rows) :] for name, own in given.items()})
    predictions = {
        titles[name]: _as_outputs(given.pop(name)[: len(rows)], data, is_of_first.get(name)) for name in titles
    }

    notes += checks.doubts(data, predictions, is_test[rows])
    data = replace(data, notes=(*raw.notes, *data.notes, *notes), unlabelled=unlabelled)
    plan = imported_plan(data, None if folds is None else folds[rows], is_test[rows], len(titles), design.seed)
    learners = [
        stored_learner(title, reads=list(layout.models[name]), of_first_class=is_of_first.get(name, False))
        for name, title in titles.items()
    ]
    stack = Stack(learners, meta)
    fits = {name: (Fit(own, np.nan, np.nan),) for name, own in predictions.items()}
    design = design.but(folds=len(plan.outer), test_size=min(round(float(is_test[rows].mean()), 2), 0.9))
    uncombined = Result(data, design, stack, plan, fits, meta_fits=(), positive=data.positive)
    return StoredStudy(uncombined).run(stack)


def _dataset(raw: RawTable, layout: Layout, positive: Label | None, rows: Ints) -> tuple[Dataset, Ints]:
    """The truth and the columns that are no predictions, and the places in `raw` of the rows that it keeps."""
    if not len(rows):
        raise DataError(f"No row has a truth in {quoted(layout.target)}.")
    kept = [*filter(None, [layout.identifier, layout.group, layout.weight]), *layout.features, layout.target]
    filler = unique_names([*kept, "filler"])[0][-1]  # a dataset to train on needs a feature, and this one does not
    frame = raw.frame[kept].take(rows).set_axis(rows).assign(**{filler: "0"})
    options = Options(
        target=layout.target,
        task=layout.task,
        positive=positive,
        group=layout.group or False,
        time=False,
        weight=layout.weight,
        ignore=(layout.identifier,) if layout.identifier else (),
    )
    data = interpret(RawTable(raw.name, frame, raw.reading), options.but(roles={filler: "number"}))
    rows = data.frame.index.to_numpy()
    columns = tuple(column for column in data.schema.columns if column.name != filler)
    schema = Schema.model_validate(data.schema.model_dump() | {"columns": columns})
    frame = data.frame.drop(columns=filler).set_axis(raw.frame.index[rows])
    notes = tuple(note for note in data.notes if note not in data.alarms)  # no model here was trained on them
    return Dataset(raw.name, frame, schema, notes, options), rows


def _notes_on_rows(n_unscored: int, n_without_truth: int, n_to_blend: int) -> list[str]:
    notes = []
    if n_unscored:
        notes.append(f"Left out {count(n_unscored, 'row')} of fold -2, which no model has predicted.")
    if n_without_truth:
        notes.append(f"Left out {count(n_without_truth, 'row')} with no truth, outside the test rows.")
    if n_to_blend:
        notes.append(f"Kept {count(n_to_blend, 'test row')} with no truth, to be blended.")
    return notes


def _given(raw: RawTable, layout: Layout, model: str, rows: Ints) -> Floats:
    """A model's (n_rows, n_columns) numbers, checked."""
    numbers = np.column_stack([numbers_in(raw, column)[rows] for column in layout.models[model]])

    def refuse(is_wrong: Bools, fault: str, mend: str) -> None:
        if is_wrong.any():
            wrong = rows[np.flatnonzero(is_wrong.reshape(len(rows), -1).any(axis=1))]
            labels = raw.frame[layout.identifier] if layout.identifier else raw.frame.index.to_series()
            where = f"{layout.identifier or 'row'} {listed(labels.take(wrong).tolist(), 3)}"
            raise DataError(f"The model {quoted(model)} has {fault} in {count(len(wrong), 'row')} ({where}). {mend}")

    if np.isnan(numbers).all():
        raise DataError(f"The model {quoted(model)} has no numbers. Give its probabilities or amounts, not labels.")
    refuse(~np.isfinite(numbers), "no prediction", "Every model must predict every row, test rows included.")
    if layout.classes:
        is_outside = (numbers < -ROUNDING) | (numbers > 1 + ROUNDING)
        refuse(is_outside, "numbers outside 0 to 1", "Give probabilities, not scores, logits or percentages.")
    if numbers.shape[1] > 1:
        is_off = np.abs(numbers @ np.ones(numbers.shape[1]) - 1) > MAX_SUM_ERROR
        refuse(is_off, "probabilities that do not sum to 1", "Check that it has one column for each class.")
    return numbers


def _are_of_first_class(data: Dataset, given: dict[str, Floats]) -> dict[str, bool]:
    """For each model with one column for two classes, whether that is the first class's probability.

    A name that ends in a class in words settles it. Otherwise it is the second, as in scikit-learn, unless the
    columns taken together clearly run against that.
    """
    single = [name for name, own in given.items() if data.classes and own.shape[1] == 1]
    named = {}
    if any(isinstance(label, str) for label in data.classes):
        groups = names.by_class(single, data.classes).values()
        named = {name: code == 0 for own in groups for code, name in own.items()}
    rows = thinned(np.arange(len(data)), checks.N_JUDGED_ROWS)
    z_scores = [checks.correlation_z(given[name][rows, 0], data.y[rows]) for name in single if name not in named]
    runs_against = bool(z_scores) and bool(np.median(z_scores) < -checks.CLEARLY)
    return {name: named.get(name, runs_against) for name in single}


def _notes_on_classes(data: Dataset, is_of_first: dict[str, bool]) -> list[str]:
    notes = []
    for label, is_first in zip(data.classes, (True, False), strict=False):
        if models := [name for name, own in is_of_first.items() if own == is_first]:
            notes.append(f"Read {listed(models, 3)} as the probability of {quoted(label)}.")
    return notes


def _as_outputs(numbers: Floats, data: Dataset, is_of_first: bool | None) -> Floats:
    if not data.classes:
        return numbers
    numbers = numbers.clip(0, 1)
    if numbers.shape[1] == 1:
        return np.hstack([numbers, 1 - numbers] if is_of_first else [1 - numbers, numbers])
    is_exact = np.abs(numbers @ np.ones(numbers.shape[1]) - 1).max() < ROUNDING  # scaling would reorder near ties
    return numbers if is_exact else normalised(numbers)


def _unlabelled(raw: RawTable, layout: Layout, rows: Ints, given: dict[str, Floats]) -> pd.DataFrame | None:
    """The rows to blend: the identifier as it was written, and the models' columns."""
    if not len(rows):
        return None
    columns: dict[str, Any] = {}
    if layout.identifier:
        columns[layout.identifier] = raw.frame[layout.identifier].take(rows).to_numpy()
    for model, numbers in given.items():
        columns.update(zip(layout.models[model], numbers.T, strict=True))
    return pd.DataFrame(columns, index=raw.frame.index[rows])
