"""Recognising the layout of a table of predictions from names and values, unless the user says."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from stackviz.analysis.held_out import WEIGHT
from stackviz.arrays import Floats, thinned
from stackviz.data import RawTable
from stackviz.data.meaning.target_guess import guess_target
from stackviz.data.meaning.targets import MAX_NUMBERS_AS_CLASSES, Target
from stackviz.data.notes import listed, quoted
from stackviz.data.parsing.cells import to_cells
from stackviz.errors import DataError
from stackviz.learners.stack import STACK
from stackviz.study.imported import names
from stackviz.study.imported.layout import ROUNDING, Column, Corrections, JoinedTable, Layout, numbers_in, read_truth
from stackviz.task import TaskName

N_JUDGED_ROWS = 5000
MAX_ERROR = 1.5  # of a column that counts as predictions of a number, in standard deviations of the truth
MAX_BIAS = 0.5  # of such a column, in the same unit


def recognise(raw: RawTable, corrections: Corrections) -> Layout:
    """The layout of one table.

    Raises:
        DataError: If a correction names no column of it, or it has no truth or no predictions.
    """
    frame = raw.frame
    free = _unclaimed(frame, corrections)

    def claim(given: Column, fits: Callable[[str], bool]) -> str | None:
        if given is not None:
            return given or None
        found = next(filter(fits, free), None)
        if found:
            free.remove(found)
        return found

    fold = claim(corrections.fold, names.names_a_fold)
    test = claim(corrections.test, lambda name: names.names_a_test_mark(name) and frame[name].nunique() <= 3)
    identifier = claim(corrections.identifier, lambda name: names.names_a_row(name) and _names_rows(frame[name]))
    is_export = fold is not None and list(frame.columns[-2:-1]) == [fold] and any(map(_is_of_stack, frame.columns))
    weight = claim(corrections.weight, lambda name: is_export and name == WEIGHT)
    target = corrections.target or (frame.columns[-1] if is_export else _guess_truth(raw, free, corrections.task))
    left_out = [name for name in free if is_export and _is_of_stack(name)]
    free = [name for name in free if name != target and name not in left_out]

    candidates = list(corrections.models or free)
    task = corrections.task or ("regression" if is_export and STACK in frame else None)
    truth = _truth_for(raw, target, task, candidates)
    is_sure = is_export or corrections.models is not None
    models = _models(raw, truth, candidates, is_sure)
    if task is None and not truth.classes:
        _refuse_labels(raw, truth, models)
    used = {column for own in models.values() for column in own}
    return Layout(
        target=target,
        task="classification" if truth.classes else "regression",
        classes=truth.classes,
        models=models,
        fold=fold,
        test=test,
        identifier=identifier,
        group=corrections.group,
        weight=weight,
        features=tuple(name for name in free if name not in used),
        left_out=tuple(left_out),
    )


def _unclaimed(frame: pd.DataFrame, corrections: Corrections) -> list[str]:
    roles = corrections.model_dump(exclude={"task", "positive", "models"}).values()
    claimed = [*filter(None, roles), *(corrections.models or ())]
    if unknown := [name for name in claimed if name not in frame]:
        raise DataError(f"There is no column {quoted(unknown[0])}. The columns are {listed(frame.columns, 12)}.")
    if twice := [name for name in claimed if claimed.count(name) > 1]:
        raise DataError(f"{quoted(twice[0])} is given two roles. Choose one.")
    return [name for name in frame.columns if name not in claimed]


def _is_of_stack(column: str) -> bool:
    return column == STACK or column.startswith(f"{STACK}:")


def _names_rows(values: pd.Series) -> bool:
    """Test rows may be numbered afresh, so each name may come twice."""
    return bool(values.value_counts().max() <= 2)


def _guess_truth(raw: RawTable, free: Sequence[str], task: TaskName | None) -> str:
    plain = [name for name in free if not names.names_a_prediction(name)]
    if named := list(filter(names.names_the_truth, plain)):
        return named[0]
    rows = thinned(np.arange(len(raw.frame)), N_JUDGED_ROWS)
    numbers = {name: numbers_in(raw, name, rows) for name in plain}
    plain = [name for name in plain if not _are_probabilities(numbers[name])]
    if not plain:
        raise DataError(
            "No column looks like the truth. Add the true classes or numbers, or say which column has them."
        )
    columns = {name: to_cells(raw.frame[name].take(rows)) for name in plain}
    return _spread_widest(numbers) or guess_target(columns, task)[0]


def _spread_widest(numbers: dict[str, Floats]) -> str | None:
    """Of number columns that follow one another on one scale, the one that varies most: predictions are shrunk."""
    table = pd.DataFrame(numbers)
    table = table.loc[:, table.nunique() > 2]
    if table.empty or any(map(_are_probabilities, numbers.values())):
        return None
    followers = {name: sum(_follows(numbers[other], numbers[name]) for other in table) for name in table}
    most = max(followers.values())
    return str(table[[name for name in table if followers[name] == most]].std().idxmax()) if most > 1 else None


def _truth_for(raw: RawTable, target: str, task: TaskName | None, candidates: Sequence[str]) -> Target:
    """Ratings from 1 to 5 are classes only if some model has a column for each."""
    truth = read_truth(raw, target, task)
    are_numbers = len(truth.classes) > 2 and not any(isinstance(label, str) for label in truth.classes)
    groups = names.by_class(candidates, truth.classes).values()
    if task is None and are_numbers and not any(len(own) == len(truth.classes) for own in groups):
        return read_truth(raw, target, "regression")
    if task is None and not truth.classes and any(":" in name for name in candidates):
        labels = raw.frame[target].dropna().unique()
        if any(len(own) == len(labels) for own in names.by_class(candidates, labels).values()):
            return read_truth(raw, target, "classification")
    return truth


def _models(raw: RawTable, truth: Target, candidates: Sequence[str], is_sure: bool) -> dict[str, tuple[str, ...]]:
    """Each model's columns, in table order. Unless `is_sure`, columns that do not look like predictions are passed."""
    places = thinned(np.arange(len(truth.y)), N_JUDGED_ROWS)
    rows = np.flatnonzero(truth.is_known)[places]
    numbers = {name: numbers_in(raw, name, rows) for name in candidates}
    n_classes = len(truth.classes)
    models = {}
    for model, own in names.by_class(candidates, truth.classes).items():
        columns = tuple(own[code] for code in sorted(own))
        sums_to_one = np.nanmedian(np.abs(np.nan_to_num(sum(numbers[name] for name in columns)) - 1)) < 0.02
        if len(own) == n_classes and (sums_to_one or n_classes > 2 or ":" in columns[0]):
            models[model] = columns
        elif n_classes > 2 and len(own) > 1 and all(_are_probabilities(numbers[name]) for name in columns):
            lacking = [label for code, label in enumerate(truth.classes) if code not in own]
            raise DataError(f"The model {quoted(model)} has no column for the class {listed(lacking)}.")
    from_models = raw.from_models if isinstance(raw, JoinedTable) else ()
    has_probabilities = any(map(_are_probabilities, numbers.values()))
    grouped = {column for own in models.values() for column in own}
    for name in [name for name in candidates if name not in grouped]:
        if n_classes > 2 and is_sure:
            raise DataError(_needs_a_column_for_each(truth, f"{quoted(name)} is not one of such a set."))
        is_like = _are_probabilities(numbers[name]) if n_classes else _follows(numbers[name], truth.y[places])
        is_named = (names.names_a_prediction(name) or name in from_models) and not np.isnan(numbers[name]).all()
        if n_classes and has_probabilities and np.isin(numbers[name], (0, 1)).all():
            is_named = False  # a model's labels, beside its probabilities
        if n_classes <= 2 and (is_sure or is_like or is_named):
            models[name] = (name,)
    if not models and n_classes > 2:
        raise DataError(_needs_a_column_for_each(truth, "There is no such set."))
    if not models:
        what = "probabilities" if n_classes else "predictions"
        raise DataError(f"No column looks like {what} of {quoted(truth.name)}. Say which columns hold the models.")
    return dict(sorted(models.items(), key=lambda item: candidates.index(item[1][0])))


def _refuse_labels(raw: RawTable, truth: Target, models: dict[str, tuple[str, ...]]) -> None:
    """Predictions that only ever take the truth's few values are classes, which cannot be averaged as numbers."""
    values = np.unique(truth.y)
    if len(values) <= MAX_NUMBERS_AS_CLASSES and all(np.isin(numbers_in(raw, name), values).all() for name in models):
        raise DataError(
            f"The models seem to predict the classes of {quoted(truth.name)}. Give a column of probabilities for each "
            "model and class or, if these are amounts, choose the task regression."
        )


def _needs_a_column_for_each(truth: Target, finding: str) -> str:
    return (
        f"{quoted(truth.name)} has {len(truth.classes)} classes, so each model needs a column of probabilities for "
        f"each, named like {quoted(f'forest:{truth.classes[0]}')}. {finding}"
    )


def _are_probabilities(values: Floats) -> bool:
    """A column of only 0 and 1 is far more often a feature or the truth."""
    known = values[~np.isnan(values)]
    return bool(len(known) and (known % 1).any() and known.min() >= -ROUNDING and known.max() <= 1 + ROUNDING)


def _follows(values: Floats, truth: Floats) -> bool:
    """Whether the values are on the truth's scale, and not much further from it than its mean is."""
    errors = (values - truth)[~np.isnan(values - truth)]
    if not len(errors):
        return False
    spread = np.nanstd(truth)
    return bool(abs(errors.mean()) <= MAX_BIAS * spread and np.sqrt(np.mean(errors**2)) <= MAX_ERROR * spread)
