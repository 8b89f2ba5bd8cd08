"""The target: guessing it, its classes, and the rows without a label."""

import numpy as np
import pandas as pd
import pytest

from stackviz.data import Schema, load
from stackviz.errors import DataError, SettingError
from tests.data.tables import noted, with_labels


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
        load(frame_with(labels), "y")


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
    [("Class,b,c", "Class"), ("a,b,c", "b"), ("a,b,y", "b"), ("is_fraud,b,c", "is_fraud"), ("label,status,c", "label")],
)
def test_target_guess(names, target):
    rows = np.arange(30)
    data = load(pd.DataFrame(dict(zip(names.split(","), [rows % 2, rows % 3, np.sin(rows)], strict=True))))
    assert data.target == target
    assert noted(data.notes, f"Took {target!r} as the target")
