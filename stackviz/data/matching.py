"""Which column of a new table stands for which column of the training table."""

from collections.abc import Callable, Sequence

import pandas as pd

from stackviz.data.meaning.labels import match_labels
from stackviz.data.names import words_of
from stackviz.data.notes import count, listed, quoted
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing.spellings import fold, squeeze
from stackviz.data.parsing.values import as_categories, as_kind
from stackviz.data.reading.raw import RawTable
from stackviz.data.schema import Schema
from stackviz.errors import DataError

_JUDGED_ROWS = 200


def find_columns(schema: Schema, raw: RawTable) -> dict[str, int]:
    """The position in the new table of every feature, and of each other training column that is there."""
    given: list[str] = raw.frame.columns.tolist()
    features = [column.name for column in schema.features]
    numbered = raw.reading.format == "frame" and given == [str(at) for at in range(len(given))]
    if not raw.reading.header or (numbered and not set(features) <= set(given)):
        return _by_position(schema, raw.frame)

    positions = {name: at for at, name in enumerate(given)}
    places = {column.name: positions[column.name] for column in schema.columns if column.name in positions}
    spellings: tuple[Callable[[str], str], ...] = (squeeze, fold, _letters_and_digits)
    for spelling in spellings:
        if len(places) < min(len(schema.columns), len(given)):
            places |= _by_spelling(schema, given, places, spelling)
    if missing := [name for name in features if name not in places]:
        raise DataError(
            f"The new rows lack {count(len(missing), 'column')} that the model needs: "
            f"{listed(missing, 20)}. They have {listed(given, 10)}."
        )
    return places


def _letters_and_digits(name: str) -> str:
    return "".join(words_of(fold(name))) or name


def _by_spelling(
    schema: Schema, given: Sequence[str], places: dict[str, int], spelling: Callable[[str], str]
) -> dict[str, int]:
    """More places, among the columns that have none yet, for the names that are equal in this spelling."""
    taken = set(places.values())
    spare: dict[str, list[int]] = {}
    for at, name in enumerate(given):
        if at not in taken:
            spare.setdefault(spelling(name), []).append(at)
    wanted: dict[str, list[str]] = {}
    for column in schema.columns:
        if column.name not in places:
            wanted.setdefault(spelling(column.name), []).append(column.name)

    found = {}
    for key in wanted.keys() & spare.keys():
        if len(wanted[key]) == len(spare[key]) == 1:
            found[wanted[key][0]] = spare[key][0]
        elif any(column.name in wanted[key] for column in schema.features):
            raise DataError(
                f"It is unclear how {listed(given[at] for at in spare[key])} in the new rows should match "
                f"the model's {listed(wanted[key])}. Name the columns exactly as in the training table."
            )
    return found


def _by_position(schema: Schema, frame: pd.DataFrame) -> dict[str, int]:
    """All the training columns or only the features, each with or without the target."""
    names = [column.name for column in schema.columns]
    features = {column.name for column in schema.features}
    kept = (set(names), set(names) - {schema.target}, features | {schema.target}, features)
    layouts = dict.fromkeys(tuple(name for name in names if name in some) for some in kept)
    possible = [layout for layout in layouts if len(layout) == frame.shape[1]]
    if not possible:
        raise DataError(
            f"The new rows have {count(frame.shape[1], 'column')} and no names. Without names they need the "
            f"training table's {len(names)} columns in order, with or without the target: {listed(names, 10)}."
        )
    if len(possible) > 1 and len(fitting := [one for one in possible if _could_be(schema, one, frame)]) == 1:
        possible = fitting
    if len(possible) > 1:
        lacking_target, holding_target = possible
        aside = [name for name in lacking_target if name not in holding_target]
        raise DataError(
            f"The new rows have no names, and their columns could line up in two ways: without the target "
            f"{quoted(schema.target)}, or without {listed(aside)}. Add a row that names the columns."
        )
    (layout,) = possible
    without_target = layout[:-1]
    may_be_shifted = layout[-1] == schema.target and not _could_be(schema, without_target, frame)
    if may_be_shifted and _could_be(schema, without_target, frame.iloc[:, 1:]):
        raise DataError(
            "The new rows have no names, and their columns could line up in two ways: with the target "
            f"{quoted(schema.target)} last, or with an extra column first. Add a row that names the columns."
        )
    return {name: at for at, name in enumerate(layout)}


def _could_be(schema: Schema, layout: Sequence[str], frame: pd.DataFrame) -> bool:
    """Whether, lined up so, most cells of every column are such as the training table held."""
    for at, name in enumerate(layout):
        column = schema.column(name)
        cells = cell.to_cells(frame.iloc[:_JUDGED_ROWS, at])
        if column.role == "target" and schema.classes and not schema.edges:
            labels = cell.words(cells).drop_null().to_pylist()
            n_unfit = match_labels(labels, schema.classes).count(-1)
        else:
            if column.role == "category":
                typed = as_categories(cells, column.categories)
            else:
                typed = as_kind("number" if column.role == "target" else column.kind, cells, column)
            n_unfit = 0 if typed.unread is None else int(typed.unread.sum())
        if n_unfit > len(cells) / 2:
            return False
    return True
