"""Excel and OpenDocument workbooks. Cells become text, so that a sheet reads just like its CSV."""

import io
from dataclasses import replace
from typing import Any

import pyarrow as pa

from stackviz.data import limits
from stackviz.data.notes import listed, quoted
from stackviz.data.options import Options
from stackviz.data.parsing.spellings import find
from stackviz.data.reading.layout import HEAD_ROWS, build_table, find_layout
from stackviz.data.reading.raw import Expected, RawTable, Reading
from stackviz.errors import DataError


def read_workbook(name: str, content: bytes, options: Options, expected: Expected) -> RawTable:
    """The table on the sheet that `options` names, or else on the likeliest one."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in sheets)
        visible = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
        candidates = [find(options.sheet, names, "sheet")] if options.sheet else visible or names
        loaded = [book.get_sheet_by_name(sheet, load_merged_cells=False) for sheet in candidates]
    except calamine.CalamineError as error:
        raise DataError(f"{name!r} cannot be read as a workbook ({error}). Save it again, or as CSV.") from None
    if not loaded:
        raise DataError(f"{name!r} has no sheet with cells.")

    sheet = _choose_sheet(loaded, expected)
    limits.check_shape(sheet.total_height, sheet.total_width)
    if not sheet.height:
        raise DataError(f"The sheet {quoted(sheet.name)} is empty.")

    margin = sheet.start[1] if sheet.start else 0
    rows = [[_spell(value) for value in row[margin:]] for row in sheet.to_python(skip_empty_area=False)]
    layout = find_layout(rows[: HEAD_ROWS + (options.skip_rows or 0)], options, expected)
    body = rows[layout.first_data_row :]
    columns = [pa.array([row[at] or None for row in body], pa.large_string()) for at in range(layout.width)]
    raw = build_table(name, columns, layout, Reading(format="excel", sheet=sheet.name, sheets=names))
    if len(names) == 1 or options.sheet:
        return raw
    others = listed(other for other in names if other != sheet.name)
    return replace(raw, notes=(f"Read the sheet {quoted(sheet.name)}. The workbook also has {others}.", *raw.notes))


def _choose_sheet(sheets: list[Any], expected: Expected) -> Any:
    """The sheet with the model's columns, then that with the training sheet's name, then the first large one."""
    if expected.names:
        trained = expected.reading and expected.reading.sheet
        fits = [(_count_names(sheet, expected), sheet.name == trained and sheet.height > 0) for sheet in sheets]
        sheets = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit == max(fits)]
    # Cover sheets and legends come first as often as last, but are much smaller than the data.
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if sheet.height * sheet.width >= largest / 4)


def _count_names(sheet: Any, expected: Expected) -> int:
    """The most of the model's names in one row that has another below it. Having the target too earns nothing."""
    rows = sheet.to_python(nrows=HEAD_ROWS)[:-1]
    found = max((expected.count_names(map(_spell, row)) for row in rows), default=0)
    return min(found, len(expected.names) - 1)


def _spell(value: object) -> str:
    """Workbooks hold every number as a float, so 3.0 was typed as 3."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
