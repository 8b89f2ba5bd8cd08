"""Several files as one table: each model's columns joined on an identifier, and the test rows below."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stackviz.data import RawTable
from stackviz.data.notes import count, listed, quoted
from stackviz.errors import DataError
from stackviz.study.imported import names
from stackviz.study.imported.layout import TEST_MARK, Corrections, JoinedTable, numbers_in


def joined(files: Sequence[RawTable], corrections: Corrections) -> tuple[RawTable, Corrections]:
    """One table of all the files, and the corrections with what joining them has settled.

    Raises:
        DataError: If their rows do not line up.
    """
    if len(files) == 1:
        return files[0], corrections
    identifier = _identifier(files, corrections)
    is_test = _hold_test_rows(files, identifier)
    training = [file for file, marked in zip(files, is_test, strict=True) if not marked]
    testing = [file for file, marked in zip(files, is_test, strict=True) if marked]
    if not training:
        raise DataError("Every file is named like test predictions. Add the out-of-fold predictions, with the truth.")
    frame, notes = _side_by_side(training, identifier, corrections.target)
    corrections = corrections.but(identifier=identifier or False)
    if testing:
        test_rows, _ = _side_by_side(testing, identifier, corrections.target, known=frame.columns)
        test_rows = _named_like(test_rows, frame)
        frame = pd.concat([frame, test_rows], ignore_index=True).assign(
            **{TEST_MARK: np.repeat([False, True], [len(frame), len(test_rows)])}
        )
        corrections = corrections.but(test=TEST_MARK)
        notes.append(f"The test rows are those of {listed([file.name for file in testing])}.")
    name = training[0].name if len(training) == 1 else f"Predictions in {len(files)} files"
    from_models = tuple(column for column in frame if column in [names.model_of_file(file.name) for file in training])
    return JoinedTable(name, frame, training[0].reading, tuple(notes), from_models=from_models), corrections


def _identifier(files: Sequence[RawTable], corrections: Corrections) -> str | None:
    if corrections.identifier:
        if lacking := [file.name for file in files if corrections.identifier not in file.frame]:
            raise DataError(f"The identifier {quoted(corrections.identifier)} is not a column of {listed(lacking)}.")
        return corrections.identifier
    shared = [name for name in files[0].frame if all(name in file.frame for file in files)]
    labels = [name for name in shared if files[0].frame[name].is_unique and not _has_fractions(files[0], name)]
    return next(iter([*filter(names.names_a_row, shared), *labels]), None)


def _has_fractions(file: RawTable, column: str) -> bool:
    return bool((numbers_in(file, column) % 1 > 0).any())


def _hold_test_rows(files: Sequence[RawTable], identifier: str | None) -> list[bool]:
    """By their names or, if no name says so, by having other rows of the same columns as the file with the truth."""
    by_name = [names.names_test_rows(file.name) for file in files]
    if any(by_name) or identifier is None:
        return by_name
    first = max(files, key=lambda file: (any(map(names.names_the_truth, file.frame)), len(file.frame.columns)))
    known = _keys(first, identifier)
    return [
        not _keys(file, identifier).isin(known).any() and bool(file.frame.columns.isin(first.frame.columns).all())
        for file in files
    ]


def _keys(file: RawTable, identifier: str) -> pd.Index:
    """As text, so that 7 in a Parquet file meets "7" in a CSV."""
    return pd.Index(file.frame[identifier].astype("str").str.strip().str.removesuffix(".0"))


def _side_by_side(
    files: Sequence[RawTable], identifier: str | None, target: str | None, known: Sequence[str] | pd.Index = ()
) -> tuple[pd.DataFrame, list[str]]:
    """The columns of files that hold the same rows. `known` are the columns of the training rows, for test files."""
    if len(files) > 1:
        if identifier is None:
            raise DataError(
                f"{listed([file.name for file in files])} share no identifier, so their rows cannot be matched. "
                "Add a column such as 'id' to each, or put all the models in one table."
            )
        files = [files[0], *(_in_order_of(files[0], file, identifier) for file in files[1:])]
    columns = {identifier: files[0].frame[identifier]} if identifier else {}
    notes = []
    for file in files:
        others = [other for other in files if other is not file]
        own = [name for name in file.frame if name != identifier]
        differing = {
            name: [one for one in others if name in one.frame and not _are_equal(file, one, name)] for name in own
        }
        if unusable := [name for name in own if names.names_a_fold(name) and differing[name]]:
            notes = ["The files have different folds, so none of them are used."]
        renamed = _models_columns(file, differing, target, known)
        for name in [name for name in own if name not in unusable]:
            if name in renamed and renamed[name] in columns:
                raise DataError(
                    f"{quoted(file.name)} is the second file to hold {quoted(renamed[name])}. Rename or remove one."
                )
            if name not in renamed and name in columns:
                _check_same(file, columns[name], name, differing[name])
            columns.setdefault(renamed.get(name, name), file.frame[name])
    return pd.DataFrame({name: values.reset_index(drop=True) for name, values in columns.items()}), notes


def _models_columns(
    file: RawTable, differing: dict[str, list[RawTable]], target: str | None, known: Sequence[str] | pd.Index
) -> dict[str, str]:
    """New names for the columns that only the file's name tells apart from those of other models.

    Args:
        differing: For each of the file's columns, the other files that have other values under that name.
    """
    model = names.model_of_file(file.name)
    values = [name for name in differing if not names.names_a_fold(name)]
    if not model:
        return {}
    if len(values) == 1 and model in known:
        return {values[0]: model}

    def is_own(name: str) -> bool:
        if len(values) > 1 and (name == target or names.names_the_truth(name)):
            return False
        if names.names_no_model(name) or f"{model}:{name}" in known:
            return True
        # A submission has the truth's name. Then the file without fractions holds the truth.
        is_truth = not _has_fractions(file, name) and all(_has_fractions(other, name) for other in differing[name])
        return bool(differing[name]) and not is_truth

    own = list(filter(is_own, values))
    return {name: model if len(own) == 1 else f"{model}:{name}" for name in own}


def _check_same(file: RawTable, kept: pd.Series, column: str, differing: Sequence[RawTable]) -> None:
    """Refuse a column that an earlier file has given other values."""
    for other in differing:
        if other.frame[column].equals(kept):
            raise DataError(
                f"{quoted(other.name)} and {quoted(file.name)} disagree about {quoted(column)} for the same "
                "identifiers, so their rows do not line up. If it holds predictions, name each file after its model."
            )


def _are_equal(first: RawTable, second: RawTable, column: str) -> bool:
    if np.array_equal(first.frame[column].astype("str").fillna(""), second.frame[column].astype("str").fillna("")):
        return True
    numbers = numbers_in(first, column)
    return not np.isnan(numbers).all() and np.allclose(numbers, numbers_in(second, column), 1e-6, 0, equal_nan=True)


def _in_order_of(first: RawTable, file: RawTable, identifier: str) -> RawTable:
    wanted = _keys(first, identifier)
    keys = _keys(file, identifier)
    for one, own in ((first, wanted), (file, keys)):
        if own.has_duplicates:
            raise DataError(
                f"In {quoted(one.name)}, {quoted(identifier)} repeats {listed(own[own.duplicated()].unique(), 3)}, "
                "so its rows cannot be matched. Each row needs an identifier of its own."
            )
    for one, other, lacking in ((file, first, wanted.difference(keys)), (first, file, keys.difference(wanted))):
        if len(lacking):
            raise DataError(
                f"The rows do not line up: {quoted(one.name)} lacks {count(len(lacking), 'row')} of "
                f"{quoted(other.name)}, with {quoted(identifier)} {listed(lacking, 3)}."
            )
    return replace(file, frame=file.frame.take(keys.get_indexer(wanted)))


def _named_like(test_rows: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """The test columns that the training rows have too, where "xgb_test" stands for "xgb_oof"."""
    by_model = {names.model_of_file(name): name for name in training if name not in test_rows}
    renamed = {
        name: by_model.get(names.model_of_file(name) or name, name) for name in test_rows if name not in training
    }
    test_rows = test_rows.rename(columns=renamed)
    return test_rows[[name for name in training if name in test_rows]]
