"""Formats, encodings, dialects and layouts: each gives the clean table, or names the cause."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from stackviz.data import Options, Upload, limits, load, read
from stackviz.errors import DataError, SettingError
from tests.data.tables import (
    CLEAN,
    HEADER,
    LINES,
    clean_frame,
    is_the_clean_table,
    load_text,
    noted,
    roles,
    text,
    upload,
)


def zipped(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


ROWS = [HEADER.split(","), *clean_frame().to_numpy().tolist()]
SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "runs of spaces": text(*("  " + line.replace(",", " " * (1 + at % 3)) for at, line in enumerate([HEADER, *LINES]))),
    "doubled tabs": text(HEADER, *LINES[:5], LINES[5].replace(",", ",,"), *LINES[6:]).replace(",", "\t"),
    "doubled tabs in the header": text("size,,colour,kind", *LINES).replace(",", "\t"),
    "rows wrapped in quotes": text(
        *(f'"{line}"' for line in CLEAN.replace(",", ";").replace("red", '""red""').split())
    ),
    "arff": text(
        "% Animals, 2024",
        "@RELATION pets",
        "@attribute size real",
        "@attribute 'colour' {red, green, blue}",
        "@ATTRIBUTE kind{cat,dog}",
        "",
        "@data",
        "% twelve",
        *LINES,
        "%",
    ),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": text(*('"' + line.replace(",", '", "') + '"' for line in [HEADER, *LINES])),
    "single quotes": CLEAN.replace("red", "'red'").replace("blue", "'blue'"),
    "title": text("Animals of 2024", "", HEADER, *LINES),
    "padded title": text("Animals,,", ",,", HEADER, *LINES),
    "export details": text("Exported by,Ann", "Date,2024-01-31", HEADER, *LINES),
    "many comments": text(*["# a remark, with commas, and spaces, too"] * 250, HEADER, *LINES),
    "commented header": text("# " + HEADER, *LINES),
    "separator line": text("sep=,", HEADER, *LINES),
    "group names": text("body,,animal", HEADER, *LINES),
    "units": text(HEADER, "cm,,", *LINES),
    "survey questions": text(HEADER, "How big?,Which colour?,What is it?", "QID1,QID2,QID3", *LINES),
    "one row wrapped in quotes": text(HEADER, *LINES[:4], '"9.75,""red"",dog"', *LINES[5:]),
    "markdown": text(*(f"| {line.replace(',', ' | ')} |" for line in [HEADER, "---,---,---", *LINES])),
    "blank rows": text(HEADER, *LINES[:3], "", ",,", "   ", *LINES[3:], ",,", ""),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": text(HEADER, *(line + "," for line in LINES)),
    "trailing separator in the header": text(HEADER + ",", *LINES),
    "repeated header": text(HEADER, *LINES[:6], HEADER, *LINES[6:]),
    "footer": text(HEADER, *LINES, "", "Source: a survey"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(**{"data/a.csv": CLEAN, "README.txt": "hello", "__MACOSX/._a.csv": "x"}),
    "parquet": clean_frame().to_parquet(),
    "excel": workbook(data=ROWS),
    "excel with margins": workbook(data=[["Animals"], [], *([None, *row] for row in ROWS)]),
    "zipped excel": zipped(**{"a.xlsx": workbook(data=ROWS)}),
}
REFUSED = {
    "is empty": "",
    "no rows of data": HEADER,
    "Line 4 has 4 fields": text(HEADER, *LINES[:2], "1,red,dark,cat", *LINES[2:]),
    "A quote opens before 'dog'": text(HEADER, *LINES[:4], '1,red,"dog', *LINES[4:]),
    "swallows the next 8 lines": text(HEADER, *LINES[:3], '"' + LINES[3], *LINES[4:]),
    "not text, Excel or Parquet": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    "sparse ARFF": text("@relation r", "@attribute a real", "@attribute b real", "@data", "{0 1, 1 2}"),
    "JSON": '[{"size": 1, "kind": "cat"}]',
    "only one column": text("size", *"0123456789"),
    "cut short": gzip.compress(CLEAN.encode())[:-12],
    "read as Parquet": clean_frame().to_parquet()[:-30],
    "'a.csv' and 'b.csv'": zipped(**{"a.csv": CLEAN, "b.csv": CLEAN}),
    "another archive": gzip.compress(gzip.compress(CLEAN.encode())),
    "as a workbook": b"\xd0\xcf\x11\xe0" + bytes(600),
}


@pytest.mark.parametrize("form", SAME)
def test_reads_as_the_clean_table(form):
    data = load_text(SAME[form])
    assert roles(data) == {"size": "number", "colour": "category", "kind": "target"}
    assert is_the_clean_table(data)


@pytest.mark.parametrize("cause", REFUSED)
def test_refusal_names_the_cause(cause):
    with pytest.raises(DataError, match=cause):
        load_text(REFUSED[cause])


def test_reading_has_every_guess():
    reading = read(upload(gzip.compress(text("Title", SAME["decimal commas"]).encode("utf-16")))).reading
    assert (reading.compression, reading.encoding.lower(), reading.separator) == ("gzip", "utf-16", ";")
    assert (reading.header, reading.skip_rows) == (True, 1)


def test_guesses_can_be_corrected():
    odd = text("one:two:three", HEADER, *LINES).replace(",", ":").replace("red", "rød").encode("cp850")
    data = load_text(odd, encoding="cp850", separator=":", skip_rows=2, header=False)
    assert data.frame.iloc[0].tolist() == [5.5, "rød", "cat"]
    assert list(data.frame) == ["column_1", "column_2", "column_3"]


def test_legacy_encoding_is_found_however_late_its_first_accent():
    content = text(HEADER, *LINES * 1500, "1,Müller aus Köln,cat").encode("cp1252")
    raw = read(upload(content))
    assert raw.frame["colour"].iloc[-1] == "Müller aus Köln"
    assert noted(raw.notes, "choose another encoding")


def test_a_guessed_encoding_is_shown_at_work():
    assert noted(load_text(CLEAN.replace("red", "Müller").encode("cp1252")).notes, "as in 'Müller'")


def test_a_late_byte_that_is_not_utf8_is_refused():
    content = text(HEADER, "1,Köln,cat", *LINES * 1500).encode() + "1,Köln,cat".encode("cp1252")
    with pytest.raises(DataError, match="not utf-8 text"):
        load_text(content)


def test_wrong_encodings():
    with pytest.raises(DataError, match="not utf-8 text"):
        load_text(CLEAN.replace("red", "rød").encode("cp1252"), encoding="utf-8")
    with pytest.raises(SettingError, match="no encoding 'klingon'"):
        load_text(CLEAN, encoding="klingon")


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        (LINES, False),
        ([line.split(",", 1)[1] for line in LINES], False),
        ([line.split(",", 1)[1] for line in [HEADER, *LINES]], True),
        (["?,red,cat", *LINES], False),
        (["message,spam", *(f"call me at {at},{['ham', 'spam'][at % 2]}" for at in range(12))], True),
        (["n/a,red,None", *LINES], False),
        ([f"{'ab'[at % 2]},title {at},story {at}" for at in range(12)], False),
        (["0,1,2", *(f"{at}.5,{at % 5},{at % 2}" for at in range(12))], True),
        (["400,402,kind", *(f"{at}.5,{at % 5},{'ab'[at % 2]}" for at in range(12))], True),
    ],
)
def test_header_is_recognised(lines, header):
    raw = read(upload(text(*lines)))
    assert (raw.reading.header, len(raw.frame)) == (header, len(lines) - header)


def test_r_row_names():
    data = load_text(text(HEADER, *(f'"{at}",{line}' for at, line in enumerate(LINES, 1))))
    assert roles(data) == {"column_1": "ignored", "size": "number", "colour": "category", "kind": "target"}


def test_a_header_of_many_measurements_may_leave_the_classes_in_front_unnamed():
    header = ",".join(f"band{band}" for band in range(10))
    rows = [",".join(["ab"[at % 2], *(f"{at}.{band}5" for band in range(10))]) for at in range(12)]
    data = load_text(text(header, *rows))
    assert (data.target, data.features.band0[1], data.features.band9[1]) == ("column_1", 1.05, 1.95)


def test_a_category_in_front_of_a_few_measurements_is_no_row_name():
    data = load_text(text("plan,width", *(f"{'ab'[at % 2]},{at}.5,{at}.25" for at in range(12))))
    assert data.frame.iloc[1].to_dict() == {"plan": "b", "width": 1.5, "column_3": 1.25}
    assert any("one name short" in note for note in data.notes)


def test_doubled_tabs_in_a_first_row_of_data():
    data = load_text(text(LINES[0].replace(",", ",,"), *LINES[1:]).replace(",", "\t"))
    assert is_the_clean_table(data)


def test_stray_quotes_in_tab_separated_sentences_are_text():
    sentences = ['"' * (at in (3, 4, 9)) + f"see you at {at} then" for at in range(12)]
    raw = read(upload(text(*(f"{'ab'[at % 2]}\t{sentence}" for at, sentence in enumerate(sentences)))))
    assert (raw.frame["column_2"].tolist(), raw.reading.quote) == (sentences, "")


def test_one_decimal_comma_a_row_does_not_beat_spaces():
    data = load_text(text("a b c d", *(f"{at},25 it's 2{at % 9}/12/2021 {'ab'[at % 2]}" for at in range(12))))
    assert data.frame.iloc[1].tolist() == [1.25, "it's", datetime(2021, 12, 21), "b"]


def test_spaces_before_commas_are_padding():
    data = load_text(text("a,b,c,d", *(f"{at}.5 ,1{at},{at % 5} ,{at % 2}" for at in range(12))))
    assert data.frame.iloc[1].tolist() == [1.5, 11, 1, 1]


def test_empty_and_repeated_names():
    raw = read(upload(text("a,,a,a_2,y", *(f"{at},1,2,3,x" for at in range(12)))))
    assert list(raw.frame) == ["a", "column_2", "a_3", "a_2", "y"]


def test_commas_in_a_table_of_spaces_are_not_separators():
    lines = [f"{at},5 {at % 3}{',5' * (at % 2)} red big {'ab'[at % 2]}" for at in range(12)]
    assert load_text(text(*lines)).frame.iloc[1].tolist() == [1.5, 1.5, "red", "big", "b"]


def test_sentences_are_not_cut_at_spaces():
    lines = [f"{'spam' if at % 3 else 'ham'}\tplease call me back at {at} today" for at in range(12)]
    assert roles(load_text(text(*lines))) == {"column_1": "target", "column_2": "text"}


def test_rows_left_out_are_counted_and_leave_gaps():
    data = load_text(
        text("kind,size,legs", "cat,1", ",,", *(f"{'cd'[at % 2]},{at % 5},4" for at in range(10)), "Total,21,40")
    )
    assert data.frame.index.tolist() == [0, *range(2, 12)]
    assert noted(data.notes, "Too few fields", "1 line: 2")
    assert noted(data.notes, "1 row with nothing")
    assert noted(data.notes, "1 row of totals")


def test_sheets():
    other = [["when", "kind"], *([datetime(2024, 1, day), day % 2] for day in range(1, 13))]
    content = workbook(cover=[["About these data"]], data=ROWS, other=other)
    reading = read(upload(content)).reading
    assert (reading.sheet, reading.sheets) == ("data", ("cover", "data", "other"))
    data = load_text(content, sheet="other")
    assert (data.features["when"].iloc[1], data.classes) == (datetime(2024, 1, 2), (0, 1))
    with pytest.raises(SettingError, match="no sheet 'third'"):
        load_text(content, sheet="third")


@pytest.mark.parametrize("name", ["animals.xls", "animals.ods"])
def test_other_workbook_formats(name):
    assert is_the_clean_table(load(Path(__file__).with_name(name)))


def test_paths_are_opened_and_upload_names_are_not(tmp_path):
    path = tmp_path / "iris"
    path.write_text(CLEAN)
    assert is_the_clean_table(load(path))
    assert is_the_clean_table(load(Upload("iris", CLEAN.encode())))
    with pytest.raises(DataError, match="is empty"):
        load(Upload(str(path), b""))
    with pytest.raises(DataError, match="no file"):
        load(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="cannot be opened"):
        load(tmp_path)


@pytest.mark.parametrize("form", ["tabs", "runs of spaces", "parquet", "excel"])
@pytest.mark.parametrize(("limit", "value", "word"), [("MAX_ROWS", 11, "rows"), ("MAX_COLUMNS", 2, "columns")])
def test_shape_limits(monkeypatch, form, limit, value, word):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(DataError, match=word):
        read(upload(SAME[form]), Options())


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(a=content), bytes])
def test_size_limit_counts_unpacked_bytes(monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_BYTES", 5000)
    with pytest.raises(DataError, match="more than the limit"):
        load_text(pack(CLEAN.encode() * 100))


def test_a_far_stray_cell_is_refused_before_the_sheet_is_loaded():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1000000"] = "size", "stray"
    book.save(buffer)
    with pytest.raises(DataError, match="cells"):
        load_text(buffer.getvalue())
