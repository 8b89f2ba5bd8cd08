"""The target: guessing it, its classes, and the rows without a label."""

import numpy as np
import pandas as pd
import pytest

from stackviz.data import Schema, load
from stackviz.errors import DataError, SettingError
from tests.data.tables import load_text, noted, text, with_labels


def frame_with(labels):
    return pd.DataFrame({"x": np.sin(np.arange(len(labels))), "y": labels})


@pytest.mark.parametrize(
    ("labels", "classes", "rows"),
    [
        (["10", "2", "2.0"], (2, 10), 24),
        (["0.5", "1"], (0.5, 1.0), 24),
        (["01", "02"], ("01", "02"), 24),
        (["1.1", "1.10"], ("1.1", "1.10"), 24),
        (["True", "False"], (False, True), 24),
        (["None", "Mild", "NA", ""], ("Mild", "NA", "None"), 18),
        (["a", "b", "?", " "], ("a", "b"), 12),
        (["0", "1", "NA"], (0, 1), 16),
        (["Yes", "Yes", "YES", " yes", "No", "No"], ("No", "Yes"), 24),
        (["<=50K", "<=50K", "<=50K.", ">50K"], ("<=50K", ">50K"), 24),
        (["hid", "hId", "had"], ("hId", "had", "hid"), 24),
        (["a", "A", "b"], ("A", "a", "b"), 24),
        (["M", "M", "m", "F"], ("F", "M"), 24),
    ],
)
def test_labels_of_a_file(labels, classes, rows):
    data = with_labels(labels)
    assert (repr(data.classes), len(data)) == (repr(classes), rows)


def test_what_happens_to_labels_is_said():
    assert noted(with_labels(["Yes", "Yes", "yes", "No"]).notes, "merged", "'Yes' = 'yes'")
    assert noted(with_labels(["Yes", "Yes ", "No"]).notes, "merged", "'Yes'")
    assert noted(with_labels(["hid", "hId"]).notes, "separate classes", "'hId'")
    assert noted(with_labels(["a", "b", ""]).notes, "8 rows with no label")
    assert noted(with_labels(["a", "b", "NA"]).notes, "'NA' as a class")


def test_no_label_can_be_corrected():
    assert with_labels(["a", "b", "NA"], no_label="NA").classes == ("a", "b")
    assert with_labels(["!", "?", ""], no_label=[]).classes == ("!", "?")


@pytest.mark.parametrize("labels", [[10, 2], [1.0, 0.0], [True, False], ["10", "2"], [" b", " a"], [2**60 + 1, 3]])
def test_labels_of_a_frame_keep_their_type(labels):
    data = load(frame_with(labels * 6))
    assert repr(data.classes) == repr(tuple(np.unique(labels).tolist()))
    assert [data.classes[code] for code in data.y] == labels * 6
    assert repr(Schema.model_validate_json(data.schema.model_dump_json()).classes) == repr(data.classes)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([1, "a"] * 6, ("1", "a")),
        (pd.cut([1, 3] * 6, [0, 2, 4]), ("(0, 2]", "(2, 4]")),
        (pd.to_datetime(["2024-01-01", "2024-02-01"] * 6), ("2024-01-01", "2024-02-01")),
        (pd.Categorical([3, 1] * 6, categories=[3, 2, 1]), (1, 3)),
        (pd.array([1, 2, None] * 6, dtype="Int64"), (1, 2)),
    ],
)
def test_other_label_types(labels, classes):
    assert load(frame_with(labels), "y").classes == classes


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.linspace(0, 1, 50), "continuous"),
        (np.arange(1005) % 201, "200 classes"),
        ([f"name {at}" for at in range(50)], "50 different values"),
        (["a"] * 12, "only one class"),
        (["a", "b"] * 4, "Too few rows"),
        ([None] * 12, "no labels"),
    ],
)
def test_unusable_targets(labels, cause):
    with pytest.raises(DataError, match=cause):
        load(frame_with(labels), "y", task="classification")


@pytest.mark.parametrize(
    ("labels", "wanted", "positive"),
    [
        (["yes", "yes", "no"], None, "yes"),
        (["1", "1", "0"], None, 1),
        (["1", "2", "2"], None, 1),
        (["sick", "sick", "not sick"], None, "sick"),
        (["left", "stayed", "stayed"], None, "left"),
        (["yes", "no"], "No", "no"),
        (["1", "0"], "0", 0),
        (["True", "False"], 0, False),
    ],
)
def test_positive_class(labels, wanted, positive):
    data = with_labels(labels, positive=wanted)
    assert data.classes[data.positive] == positive


def test_unknown_positive_class():
    with pytest.raises(SettingError, match="no class 'maybe'"):
        with_labels(["yes", "no"], positive="maybe")


@pytest.mark.parametrize(
    ("names", "target"),
    [
        ("Class,b,c", "Class"),
        ("a,b,c", "c"),
        ("x,b,y", "y"),
        ("a,b,latitude", "a"),
        ("Attrition_Flag,b,c", "Attrition_Flag"),
        ("class,status,price", "price"),
        ("survived,b,price", "survived"),
        ("is_fraud,b,c", "is_fraud"),
        ("label,status,c", "label"),
        ("survived,class,c", "survived"),
    ],
)
def test_target_guess(names, target):
    rows = np.arange(30)
    data = load(pd.DataFrame(dict(zip(names.split(","), [rows % 2, rows % 3, np.sin(rows)], strict=True))))
    assert data.target == target
    assert noted(data.notes, f"Took {target!r} as the target")


@pytest.mark.parametrize("name", ["churn", "Survived", "is_fraud", "y"])
def test_an_unusable_column_with_a_telling_name_is_not_passed_over(name):
    with pytest.raises(DataError, match=f"{name}.*only one class"):
        load(pd.DataFrame({name: ["no"] * 30, "age": np.arange(30) % 7, "plan": ["a", "b"] * 15}))


def test_other_likely_targets_are_named():
    rows = np.arange(30)
    assert noted(load(pd.DataFrame({"quality": rows / 7, "b": rows % 2})).notes, "Took 'b'", "candidates: 'quality'")
    assert noted(
        load(pd.DataFrame({"class": rows % 3, "churn": rows % 2})).notes, "Took 'churn'", "candidates: 'class'"
    )
    unnamed = load_text(text(*(f"{at % 3},{at}.5,{at % 2}" for at in rows)))
    (note,) = unnamed.notes_of("target")
    assert (note.columns, note.choices[0]) == (("column_3",), "column_1")


@pytest.mark.parametrize(
    ("answers", "last", "target"),
    [("yn?", "yn?", "column_1"), ("12345", "12345", "column_1"), ("12345", "12", "column_5"), ("01", "01", "column_5")],
)
def test_classes_come_first_when_the_other_columns_are_alike(answers, last, target):
    random = np.random.default_rng(0)
    columns = [random.choice(list(values), 60) for values in (["left", "right"], answers, answers, answers, last)]
    assert load_text(text(*map(",".join, zip(*columns, strict=True)))).target == target


@pytest.mark.parametrize(
    ("labels", "mark", "feature_gap", "kept"),
    [
        (["Yes", "No"], "NA", "", False),
        (["EU", "SA"], "NA", "NA", False),
        (["EU", "SA"], "NA", "", True),
        (["Yes", "No"], "None", "None", True),
    ],
)
def test_a_rare_na_is_a_gap_where_the_file_shows_that_it_is(labels, mark, feature_gap, kept):
    data = load_text(
        text("x,y", f"{feature_gap},{labels[0]}", f"1.5,{mark}", *(f"{at}.5,{labels[at % 2]}" for at in range(20)))
    )
    assert (mark in data.classes, len(data)) == (kept, 21 + kept)
    assert noted(data.notes, repr(mark))
