"""Random tables, written in random dialects, read back equal."""

import csv
import gzip
import io
import random
from datetime import datetime, timedelta

import pandas as pd
import pytest

from tests.data.tables import load_text

WORDS = ["red", "dark blue", "a,b", "x;y", "p|q", 'say "hi"', "it's", "Zürich", "東京", "#1"]
DATE_LAYOUTS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%dT%H:%M:%S"]


def random_column(chance, rows, decimal, gap):
    """The values, and how a file might spell them."""
    kind = chance.choice(["float", "whole", "money", "category", "date"])
    if kind == "category":
        values, spell = chance.choices(chance.sample(WORDS, 3), k=rows), str
    elif kind == "date":
        layout = chance.choice(DATE_LAYOUTS)
        values = [datetime(2020, 1, 1) + timedelta(chance.randrange(2000)) for _ in range(rows)]
        spell = lambda value: value.strftime(layout)  # noqa: E731
    else:
        digits, layout = {"float": (6, "{!r}"), "whole": (0, "{:.0f}"), "money": (2, "{:,.2f}")}[kind]
        values = [round(chance.gauss(0, 3000), digits) for _ in range(rows)]
        marks = str.maketrans(".,", ",." if decimal == "," else ".,")
        spell = lambda value: layout.format(value).translate(marks)  # noqa: E731
    values = [None if chance.random() < 0.08 else value for value in values]
    return values, [gap if value is None else spell(value) for value in values]


@pytest.mark.parametrize("seed", range(60))
def test_random_table_in_a_random_dialect(seed):
    chance = random.Random(seed)
    rows, separator, decimal = chance.randint(25, 60), chance.choice(",;\t| "), chance.choice(".,")
    gap = chance.choice(["?", "NA", "n/a"] + [""] * (separator != " "))
    columns = [random_column(chance, rows, decimal, gap) for _ in range(chance.randint(2, 6))]
    labels = chance.choices(["yes", "no", "None"], k=rows)
    columns.append((labels, labels))
    header = chance.random() < 0.7
    names = [f"{'field' if header else 'column'}_{at + 1}" for at in range(len(columns))]

    file = io.StringIO()
    quoting, line_end = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), chance.choice(["\n", "\r\n", "\r"])
    writer = csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=line_end)
    trailing = [""] * (separator != " " and chance.random() < 0.2)
    if chance.random() < 0.3:
        writer.writerows([["Survey"], []])
    if header:
        writer.writerow(names + trailing)
    for row in zip(*(cells for _, cells in columns), strict=True):
        writer.writerows([[*row, *trailing]] + [[]] * (chance.random() < 0.03))
    content = file.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))

    frame = load_text(gzip.compress(content) if chance.random() < 0.2 else content, target=names[-1]).frame
    found = {name: [None if pd.isna(value) else value for value in frame[name]] for name in frame}
    assert found == {name: values for name, (values, _) in zip(names, columns, strict=True)}
