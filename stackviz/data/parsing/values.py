"""One column's cells to typed values. Training rows and new rows both come through here.

Given a `Style`, a function works out the column's notation from its cells. Given a `Notation`, it only applies it.
"""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stackviz.arrays import Bools, Floats, Ints
from stackviz.data.notes import Note, count, joined, listed, quoted
from stackviz.data.options import Kind
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing import dates, numbers
from stackviz.data.parsing.durations import infer_duration, parse_durations
from stackviz.data.parsing.notation import Notation, Style
from stackviz.data.parsing.spellings import gap_marks, match, match_values, sort_out, tally

_PLAIN = Notation(unit="")
_OPEN_ENDS = np.datetime64("0002-01-01"), np.datetime64("9000-01-01")
_SHOWN_CELLS = 3


@dataclass(frozen=True)
class Typed:
    """A column's values.

    Attributes:
        kind: Their type.
        values: One for each cell.
        notation: How numbers or dates were read.
        remarks: Sentences and their details, for `Findings`.
        unread: Marks the cells that hold something, but nothing that fits.
    """

    kind: Kind
    values: Any
    notation: Notation = _PLAIN
    remarks: dict[str, str] = field(default_factory=dict)
    unread: Bools | None = None

    def remarks_on(self, cells: pa.Array, rows: Ints) -> dict[str, str]:
        """The remarks, with one that names the unread `cells`. `rows` are their places in the table, from 0."""
        if self.unread is None or not self.unread.any():
            return self.remarks
        places = np.flatnonzero(self.unread)
        shown = places[:_SHOWN_CELLS]
        examples = zip(cells.take(shown).to_pylist(), rows[shown], strict=True)
        named = [f"{quoted(value)} in row {row + 1:,}" for value, row in examples]
        detail = f"{count(len(places), 'cell')}: {joined(named + [''] * (len(places) - len(named)), _SHOWN_CELLS)}"
        if self.kind == "category":
            return self.remarks | {"Categories that the training table lacks count as missing in {}.": detail}
        sentence = f"Cells that are not {self.kind}s, or not written like the rest, count as missing in {{}}."
        return self.remarks | {sentence: detail}


def as_kind(kind: Kind, cells: pa.Array, rules: Style | Notation) -> Typed:
    """The cells as numbers, dates, categories or text."""
    if kind == "number":
        return as_numbers(cells, rules)
    if kind == "date":
        return as_dates(cells, rules)
    return as_categories(cells) if kind == "category" else as_text(cells)


def as_numbers(cells: pa.Array, rules: Style | Notation) -> Typed:
    """Floats, with NaN for gaps, for cells that do not fit, and for what float32 cannot hold."""
    if cell.is_date(cells):
        cells = cell.tidy(cells)
    typed = _machine_numbers(cells, rules) or _written_numbers(cells, rules)
    huge = np.abs(typed.values) > numbers.LARGEST
    if not huge.any():
        return typed
    detail = f"{count(int(huge.sum()), 'cell')}: {listed(np.unique(typed.values[huge]).tolist(), _SHOWN_CELLS)}"
    remarks = typed.remarks | {"Infinite or huge values count as missing in {}.": detail}
    return replace(typed, values=np.where(huge, np.nan, typed.values), remarks=remarks)


def as_dates(cells: pa.Array, rules: Style | Notation) -> Typed:
    """Moments, with NaT for gaps, for cells that do not fit, and for placeholders such as 9999-12-31."""
    typed = _machine_dates(cells, rules) or _written_dates(cells, rules)
    open_ended = (typed.values < _OPEN_ENDS[0]) | (typed.values >= _OPEN_ENDS[1])
    if open_ended.any():
        detail = f"{count(int(open_ended.sum()), 'cell')}: {typed.values[open_ended][0].astype('datetime64[D]')}"
        remarks = typed.remarks | {"Dates that stand for 'never' count as missing in {}.": detail}
        typed = replace(typed, values=np.where(open_ended, np.datetime64("NaT", "us"), typed.values), remarks=remarks)
    if isinstance(rules, Notation):
        return typed
    return replace(typed, notation=typed.notation.model_copy(update={"last_year": dates.last_year_for(typed.values)}))


def as_text(cells: pa.Array) -> Typed:
    """Tidy text, missing where it marks a gap."""
    return Typed("text", pd.array(cell.words(cells), dtype="str"))


def as_categories(cells: pa.Array, known: tuple[str, ...] | None = None) -> Typed:
    """Categories in sorted order. Given the `known` ones of a training table, unseen ones follow them."""
    distinct, codes = cell.encode(cells)
    text: list[str] = cell.tidy(distinct).fill_null("").to_pylist()
    gaps = gap_marks(set(text)) if known is None else cell.GAPS.difference(known)
    spellings = [None if spelling in gaps else spelling for spelling in text]
    remarks = {}
    if known is None:
        counts = {value: rows for value, rows in tally(spellings, np.bincount(codes).tolist()).items() if value}
        same, _ = sort_out(counts)
        # Of "none" and "None" the second must stay, or new rows would take it for a gap.
        merged = {value for variants in same for value in sorted(variants, key=lambda one: one not in cell.GAPS)[1:]}
        known = tuple(sorted(counts.keys() - merged))
        if same:
            remarks["Values that differ only by case or spacing were merged in {}."] = listed(same[0])

    places = np.array(match_values(spellings, known), dtype=np.int64)
    strangers = {at: value for at, value in enumerate(spellings) if value is not None and places[at] < 0}
    unseen = sorted(set(strangers.values()))
    if unseen:
        places[list(strangers)] = len(known) + np.array(match(strangers.values(), unseen))
    values = pd.Categorical.from_codes(places[codes], pd.Index([*known, *unseen], dtype="str"))
    return Typed("category", values, remarks=remarks, unread=values.codes >= len(known))


def mostly_dates(cells: pa.Array) -> bool:
    """Whether most of the first cells are written like dates."""
    sample = cell.measures(cell.top(cells, 200)).drop_null()[:50].to_pylist()
    return sum(map(dates.looks_like_date, sample)) > len(sample) / 2


def _machine_numbers(cells: pa.Array, rules: Style | Notation) -> Typed | None:
    """The quick way, for cells that are numbers already or are written as a program writes them."""
    decimal = rules.decimal or "."
    if not cell.is_text(cells):
        values: Floats | None = cell.to_numpy(cells.cast(pa.float64(), safe=False))
    elif isinstance(rules, Notation):
        values = None if rules.duration else numbers.plain_numbers(cells, decimal)
    else:
        values = None if "," in (cells[0].as_py() or "") and decimal == "." else numbers.plain_numbers(cells, decimal)
        if values is None and rules.decimal is None:
            decimal = ","
            values = numbers.plain_numbers(cells, decimal)
        may_be_thousands = rules.decimal is None and (decimal == "," or rules.separator not in (None, ","))
        if values is not None and may_be_thousands and numbers.leaves_mark_open(cells, decimal):
            return None
    if values is None:
        return None
    if isinstance(rules, Style):
        other_mark = "thousands" if rules.decimal else numbers.other_mark_among(values)
        return Typed("number", values, _plain_notation(decimal=decimal, other_mark=other_mark))
    if rules.max_fraction is None:
        return Typed("number", values, rules)
    unread = np.abs(values) > rules.max_fraction
    return Typed("number", np.where(unread, np.nan, values), rules, unread=unread)


@cache
def _plain_notation(**marks: Any) -> Notation:
    return Notation(unit="", **marks)


def _written_numbers(cells: pa.Array, rules: Style | Notation) -> Typed:
    distinct, codes = cell.encode(cells)
    text = cell.measures(distinct)
    remarks: dict[str, str] = {}
    if isinstance(rules, Style) and (duration := infer_duration(text)):
        rules = Notation(unit="", duration=duration)
        remarks["Durations and times of day were read as seconds in {}."] = ""
    if isinstance(rules, Notation) and rules.duration:
        values = parse_durations(text, rules.duration)
    else:
        written = numbers.WrittenNumbers(text)
        if isinstance(rules, Style):
            rules, doubt = written.infer(rules)
            remarks = _number_remarks(rules, doubt)
        values = written.values(rules)
    unread = np.isnan(values) & cell.to_numpy(text.is_valid())
    return Typed("number", values[codes], rules, remarks, unread[codes])


def _number_remarks(notation: Notation, doubt: str | None) -> dict[str, str]:
    remarks = {}
    if notation.max_fraction is not None:
        remarks["Percentages were read as fractions (50% as 0.5) in {}."] = ""
    elif notation.unit:
        remarks["The numbers have a unit in {}."] = quoted(notation.unit)
    if doubt:
        mark = "comma" if notation.decimal == "," else "point"
        sentence = f"The decimal mark was taken to be a {mark} in {{}}. If it is not, choose the decimal mark."
        remarks[Note(sentence, "decimal")] = quoted(doubt)
    return remarks


def _machine_dates(cells: pa.Array, rules: Style | Notation) -> Typed | None:
    if (values := dates.plain_dates(cells)) is None:
        return None
    zone = getattr(cells.type, "tz", None) or ""
    if isinstance(rules, Style):
        return Typed("date", values, Notation(dayfirst=rules.dayfirst, zone=zone))
    if zone and not rules.zone:
        values = cell.to_numpy(pc.local_timestamp(cells).cast(pa.timestamp("us"), safe=False))
    # Timestamps without a zone are taken as they are, since that is how `Dataset.frame` holds its own.
    return Typed("date", dates.to_utc(values, rules.zone) if cell.is_text(cells) else values, rules)


def _written_dates(cells: pa.Array, rules: Style | Notation) -> Typed:
    distinct, codes = cell.encode(cells)
    text = cell.measures(distinct)
    written = dates.WrittenDates(text)
    bare = cell.to_numpy(pc.if_else(cell.matches(text, r"^-?\d+(?:\.\d*)?(?:e\+?\d+)?$"), text, None).cast("float64"))
    is_bare = ~np.isnan(bare)
    notation = rules
    if not isinstance(notation, Notation) or notation.last_year is None:
        epoch = dates.infer_epoch(bare) if is_bare.sum() > (len(text) - text.null_count) / 2 else None
        notation = written.infer(rules.dayfirst).model_copy(update={"epoch": epoch})
        if isinstance(rules, Notation):  # a model of 0.1.0 knows no more than the order, and had these fixed rules
            notation = notation.model_copy(update={"last_year": 2068, "zone": "UTC"})
    values = written.values(notation)
    values[is_bare] = dates.numbers_as_dates(bare[is_bare], notation.epoch)

    remarks: dict[str, str] = {}
    if notation.dayfirst is None and (doubt := written.undecided()):
        outcome = "The month was taken" if notation.ambiguous else "Such cells count as missing"
        sentence = f"Is the day or the month first in {{}}? {outcome}; choose the date order to settle it."
        remarks[Note(sentence, "dayfirst")] = quoted(doubt)
    unread = np.isnat(values) & cell.to_numpy(text.is_valid())
    return Typed("date", values[codes], notation, remarks, unread[codes])
