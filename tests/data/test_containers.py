"""Typed sources, files that declare their columns, new rows read by a model's guidance, and files that swell."""

import csv
import gzip
import io
import pickle
import random
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import parquet

from stackviz.data import Options, limits, read
from stackviz.data.reading import isolation
from stackviz.data.reading.isolation import read_upload
from stackviz.data.reading.raw import Expected, Reading
from stackviz.errors import DataError
from stackviz.export.tables import table_file
from tests.data.tables import CLEAN, text, upload
from tests.data.test_files import workbook, zipped

COLUMNS = {"debt": [3.5, 1.0], "town": ["Ely", "Rye"]}
RECORDS = [{"debt": 3.5, "town": "Ely"}, {"town": "Rye", "debt": 1.0}]


def columns_of(raw):
    return raw.frame.to_dict("list")


def read_new(content, names, levels=(), **trained):
    return read(upload(content), expected=Expected(names, Reading(format="text", **trained), frozenset(levels)))


@pytest.mark.parametrize(
    "source",
    [
        COLUMNS,
        RECORDS,
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
        pd.DataFrame(COLUMNS).to_records(index=False),
        list(pd.DataFrame(COLUMNS).itertuples(index=False)),
    ],
    ids=lambda source: type(source).__name__,
)
def test_tables_in_memory_keep_their_names(source):
    assert columns_of(read(source)) == COLUMNS


def test_one_record_and_uneven_columns():
    assert columns_of(read(RECORDS[0])) == {"debt": [3.5], "town": ["Ely"]}
    with pytest.raises(DataError, match="one length"):
        read({"a": [1], "b": [1, 2]})


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_stata_and_spss_labels(write, tmp_path):
    labels = {"vote": {1: "yes", 2: "no"}, "trust": {1: "none", 5: "full"}}
    frame = pd.DataFrame({"vote": [1, 2, 1], "trust": [1, 3, 5], "town": ["Sète", "Ely", "Rye"]})
    write(frame, tmp_path / "all", variable_value_labels=labels)
    raw = read(tmp_path / "all")
    assert columns_of(raw) == {"vote": ["yes", "no", "yes"], "trust": [1, 3, 5], "town": ["Sète", "Ely", "Rye"]}

    write(frame[:1], tmp_path / "one", variable_value_labels=labels)
    new = read(tmp_path / "one", expected=Expected(tuple(frame), raw.reading.choices()))
    assert columns_of(new) == {"vote": ["yes"], "trust": [1], "town": ["Sète"]}
    with pytest.raises(DataError, match="cut short"):
        read(upload((tmp_path / "all").read_bytes()[:200]))


def test_arff_declarations():
    top = ["@relation r", "@attribute 'zone, postal' {1,2}", "@attribute n INTEGER [0,9]", "@attribute note string"]
    raw = read(upload(text(*top, "@outputs n", "@data", *["1,2,a"] * 300, r"2,3,'it\'s, late'")))
    assert raw.kinds == {"zone, postal": "category", "n": "number", "note": "text"}
    assert (raw.target, len(raw.frame), raw.frame["note"].iloc[-1]) == ("n", 301, "it's, late")


@pytest.mark.parametrize(
    "header",
    [["won\tzone\tsize\twho", "no yes\td\tcontinuous\tstring", "class\t\t\tmeta"], ["cD#won\tD#zone\tC#size\tmS#who"]],
)
def test_orange_declarations(header):
    raw = read(upload(text(*header, "yes\t1\t2.5\tAnn", "no\t2\t3.5\tBo")))
    assert raw.kinds == {"won": "category", "zone": "category", "size": "number", "who": "text"}
    assert (raw.target, raw.roles, raw.frame["zone"].tolist()) == ("won", {"who": "ignored"}, ["1", "2"])


def test_letters_and_hashes_are_not_orange():
    raw = read(upload(text("C#level,cap", "c,d", "c,m", "s,s", "t,t")), Options(header=True))
    assert columns_of(raw) == {"C#level": list("ccst"), "cap": list("dmst")}


@pytest.mark.parametrize(
    ("header", "firsts", "shifted"),
    [
        ("a,b", ["1", "2", "5", "9"], True),
        ("a,b", ['"7"', '"2"', '"9"', '"4"'], True),
        ("a,b", ["Ohio", "Utah", "Iowa", "Maine"], True),
        ("a,b", ["1.5", "2.5", "3.7", "4.1"], False),
        ("a,b", ["710", "205", "933", "48"], False),
        ("a,b", ["red", "red", "blue", "blue"], False),
        ("id,b", ["1", "2", "3", "4"], False),
    ],
)
def test_a_header_one_name_short(header, firsts, shifted):
    raw = read(upload(text(header, *(f"{first},{at}.5,{at % 2}" for at, first in enumerate(firsts)))))
    assert list(raw.frame) == (["column_1", *header.split(",")] if shifted else [*header.split(","), "column_3"])


@pytest.mark.parametrize(
    ("content", "title"),
    [
        ('{"a": 1}\n{"a": 2}\n'.encode("utf-16"), "JSON"),
        (b"<!DOCTYPE html>", "HTML"),
        (b"%PDF-1.7\n", "PDF"),
        (pickle.dumps(COLUMNS), "pickle"),
        (gzip.compress(b"X\n\0\0\0\3"), "R data"),
        (b"+1 1:0.5 3:1\n-1 2:0.1 3:4\n", "LIBSVM"),
        (zipped(**{"word/document.xml": "<w/>"}), "Word"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(content, title):
    with pytest.raises(DataError, match=f"{title}.* format"):
        read(upload(content))


def test_a_long_cell_is_read_and_the_csv_module_is_left_alone():
    assert read(upload(text("a,b", f"1,{'ACGT' * 50_000}", "2,x"))).frame["b"].str.len().tolist() == [200_000, 1]
    assert csv.field_size_limit() < 200_000


def test_the_doubtful_word_is_not_kept_with_a_model():
    reading = read(upload(CLEAN.replace("red", "£5").encode("cp1252"))).reading
    assert (reading.doubtful_word, reading.choices().doubtful_word) == ("£5", None)
    assert read(upload(CLEAN.replace("red", "£5"))).reading.doubtful_word is None


@pytest.mark.parametrize("trained", ["windows-1252", "utf-8"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_new_rows_in_any_encoding(trained, encoding):
    raw = read_new("town,x\nSète,0\n".encode(encoding), ("town", "x", "y"), ["Sète"], encoding=trained)
    assert columns_of(raw) == {"town": ["Sète"], "x": ["0"]}


@pytest.mark.parametrize("header", [["Review Text"], []])
def test_one_column_of_new_sentences_is_not_cut(header):
    sentences = ["It was great", "Well, it broke" if header else "It was awful"]
    raw = read_new(text(*header, *sentences), ("review_text", "y"), separator=",", header=bool(header))
    assert raw.frame.iloc[:, 0].tolist() == sentences


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("header", [["a b c"], []])
@pytest.mark.parametrize(("start", "skip_rows"), [("%-- ", 0), ("", 100)])
def test_one_new_row_below_a_long_preamble(separator, header, start, skip_rows):
    table = [line.replace(" ", separator) for line in [*header, "1.5 2 3"]]
    preamble = [f"{start}remark number {at} of the many that stand here" for at in range(100)]
    raw = read_new(
        text(*preamble, *table), ("a", "b", "c", "y"), separator=separator, header=bool(header), skip_rows=skip_rows
    )
    assert raw.frame.to_numpy().tolist() == [["1.5", "2", "3"]]


def test_a_first_row_of_known_levels_is_data():
    assert len(read_new("red,small\nblue,big\n", ("colour", "size", "y"), ["red", "blue"]).frame) == 2


def test_the_sheet_with_the_models_columns():
    content = workbook(about=[["name", "means"], *[["a", "age"], ["b", "debt"]] * 9], rows=[["B", "A"], [1, 2]])
    assert columns_of(read_new(content, ("a", "b", "y"))) == {"B": ["1"], "A": ["2"]}


def repeated_text(kind, rows):
    notes = ["word " * 200] * rows
    if kind == "excel":
        return table_file(pd.DataFrame({"x": range(rows), "note": notes}), kind).content
    file = io.BytesIO()
    parquet.write_table(pa.table({"note": [[note] for note in notes] if kind == "nested" else notes}), file)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["excel", "parquet", "nested"])
def test_the_size_limit_counts_every_copy_of_a_repeated_text(monkeypatch, kind):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    assert len(read(upload(repeated_text(kind, 90))).frame) == 90
    with pytest.raises(DataError, match="unpacks to more than the limit"):
        read(upload(repeated_text(kind, 110)))


def test_short_lines_are_not_padded_without_end():
    with pytest.raises(DataError, match="far fewer"):
        read(upload(text(*[",".join("1" * 20_000)] * 12, *["1,2"] * 20_000)))


def test_an_upload_read_in_a_child_is_the_same():
    packed = upload(gzip.compress(CLEAN.encode()))
    pd.testing.assert_frame_equal(read_upload(packed).frame, read(packed).frame)
    with pytest.raises(DataError, match="cut short"):
        read_upload(upload(packed.content[:-12]))


@pytest.mark.parametrize(
    ("program", "limit", "value", "cause"),
    [
        ("import os; os._exit(3)", "MAX_READING_SECONDS", 60, "crashed its reader"),
        ("import time; time.sleep(60)", "MAX_READING_SECONDS", 0.1, "seconds to read"),
        ("import time; held = b'x' * 2**26; time.sleep(60)", "MAX_READING_MEMORY", 2**25, "memory to read"),
    ],
)
def test_a_failing_child_costs_only_its_upload(monkeypatch, program, limit, value, cause):
    monkeypatch.setattr(isolation, "_CHILD", [sys.executable, "-c", program])
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(DataError, match=cause):
        read_upload(upload(gzip.compress(CLEAN.encode())))
    assert len(read_upload(upload(CLEAN)).frame) == 12  # small text needs no child


def test_columns_lined_up_with_spaces_and_one_tab():
    raw = read(upload(text(*(f'{at}.0   8   307.0   1\t"car {at}"' for at in range(12)))))
    assert raw.frame.iloc[1].tolist() == ["1.0", "8", "307.0", "1", "car 1"]


def test_long_prose_is_not_cut_at_its_commas():
    stories = ["Well, it was a fine day, and so on." * (30 + at) for at in range(12)]
    assert read(upload(text(*(f"{story}\t1" for story in stories)))).frame["column_1"].tolist() == stories


def test_a_markdown_fence_is_no_row():
    assert columns_of(read(upload(text("```csv", "a,b", "1,2", "```")))) == {"a": ["1"], "b": ["2"]}


@pytest.mark.parametrize("seed", range(100))
def test_any_few_new_rows_in_any_container_keep_their_cells(seed):
    chance = random.Random(seed)
    pools = {
        "Fee paid": ["1,5", "2.25", "30"],
        "town": ["Sète", "St Ives", "Ely"],
        "note": ["it's late, again", "fine; thanks", "no word of it"],
        "day": ["2024-01-31 10:00", "2023-12-01 08:30"],
    }
    names = chance.sample(list(pools), chance.randint(1, 4))
    rows = [[chance.choice(pools[name]) for name in names] for _ in range(chance.randint(1, 5))]
    file = io.StringIO()
    writer = csv.writer(
        file, delimiter=chance.choice(",;\t|"), quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    )
    writer.writerows([*chance.choice([[], [["New rows"], []]]), names, *rows])
    content = file.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    raw = read_new(content, (*names, "y"), pools["town"], separator=",", encoding="utf-8")
    assert (list(raw.frame), raw.frame.to_numpy().tolist()) == (names, rows)


def test_the_first_of_two_rows_without_a_header_is_kept():
    assert len(read_new("no,no,no\nyes,red,big\n", ("a", "b", "c", "y"), ["no"]).frame) == 2
