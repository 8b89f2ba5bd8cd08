"""The guess of groups and time order."""

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from tests.data.dependent_tables import CASES, spells, visits

STACK = sv.Stack(["lda", "knn", "tree"])


def case(name, task="classification"):
    return CASES[name][0](np.random.default_rng(100), task)


def accuracy(data):
    return sv.Study(data, n_jobs=1).run(STACK).scores.cv_accuracy["stack"]


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("name", CASES)
def test_only_columns_that_would_leak_change_the_split(name, task):
    _, group, time = CASES[name]
    data = sv.load(case(name, task), target="target", task=task)
    assert (data.schema.group, data.schema.time) == (group, time)
    noted = {note.kind: note.columns[0] for note in data.notes_of("group", "time")}
    assert noted == {kind: column for kind, column in {"group": group, "time": time}.items() if column}


@pytest.mark.parametrize(("name", "off"), [("named", {"group": False}), ("spells", {"time": False})])
def test_noise_scores_like_noise_unless_the_guess_is_turned_off(name, off):
    frame = case(name)
    assert accuracy(sv.load(frame, target="target")) < 0.68
    assert accuracy(sv.load(frame, target="target", **off)) > 0.78


def test_a_guessed_time_stays_a_feature_and_a_guessed_group_does_not():
    features = sv.load(case("panel"), target="target").features
    assert "seen" in features
    assert "patient" not in features


def test_each_guess_is_turned_off_alone():
    frame = case("panel")
    assert sv.load(frame, target="target", time=False).schema.group == "patient"
    assert sv.load(frame, target="target", group=False).schema.time == "seen"


def test_ignoring_the_patient_does_not_bring_the_leak_back():
    assert sv.load(case("named"), target="target", ignore="patient").schema.group == "patient"


def test_a_column_that_was_made_a_feature_is_no_group():
    assert sv.load(case("named"), target="target", roles={"patient": "category"}).schema.group is None


def test_a_patient_wins_over_their_sessions():
    who, frame = visits(np.random.default_rng(0), "classification")
    frame = frame.assign(session=[f"S{row // 2}" for row in frame.index], patient=who)
    assert sv.load(frame, target="target").schema.group == "patient"


def test_a_table_pasted_twice_is_not_taken_for_a_series():
    assert sv.load(pd.concat([case("dates that do not matter")] * 2), target="target").schema.time is None


def test_rows_with_no_guessed_time_are_kept_and_never_scored():
    days, frame = spells(np.random.default_rng(0), "classification")
    frame = frame.assign(day=days.where(frame.index % 20 != 7))
    study = sv.Study(sv.load(frame, target="target"), n_jobs=1)
    assert len(study.data) == len(frame)
    assert set(study.fold_ids[frame.day.isna()]) == {-2}


@pytest.mark.parametrize("name", ["named", "spells", "panel"])
def test_given_folds_overrule_a_guess_with_a_note(name):
    frame = case(name)
    folds = np.arange(len(frame)) % 3
    study = sv.Study(sv.load(frame, target="target"), folds=folds, n_jobs=1)
    assert study.fold_ids.tolist() == folds.tolist()
    assert "used as they are" in study.plan.notes[0]


def test_items_with_no_identifier_are_grouped_by_one_of_their_measurements():
    item, frame = visits(np.random.default_rng(0), "classification", n_people=200, n_visits=4, blur=0, noise=0.3)
    data = sv.load(frame.assign(rater=list("abcd") * 200), target="target")
    assert data.groups.tolist() == item.tolist()
    assert data.schema.group in data.features


def test_a_column_that_names_the_classes_is_a_possible_leak_and_no_group():
    rng = np.random.default_rng(0)
    kind = rng.integers(11, size=990)
    table = pd.DataFrame(rng.normal(size=(11, 6))[kind] + rng.normal(0, 0.5, (990, 6))).add_prefix("x")
    data = sv.load(table.assign(code=[f"c{one}" for one in kind], kind=kind), "kind")
    assert data.schema.group is None
    assert data.alarms[0].columns == ("code",)


def test_leave_one_out_gives_way_to_a_guessed_time_but_not_to_a_chosen_one():
    frame = case("spells")[:300]
    study = sv.Study(sv.load(frame, target="target"), folds="loo", n_jobs=1)
    assert study.fold_ids.equals(study.but(folds=5).fold_ids)
    assert "turn the split by time off" in study.plan.notes[0]
    with pytest.raises(sv.SettingError, match="Leave one out"):
        _ = sv.Study(sv.load(frame, target="target", time="day"), folds="loo").plan


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_few_guessed_groups_give_fewer_folds(task):
    frame = case("six subjects", task)
    study = sv.Study(sv.load(frame, target="target"), folds=10, n_jobs=1)
    assert study.fold_ids.groupby(frame.subject).nunique().max() == 1
    assert (frame.subject.groupby(study.fold_ids).nunique().drop(-1) == 1).all()
    assert "not 10" in study.plan.notes[0]
    stack = sv.Stack(["knn", "tree"])
    assert np.isfinite(study.run(stack).verdict.score)
    assert len(study.fit(stack).predict(frame)) == 600
