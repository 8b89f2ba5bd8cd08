"""Properties of every plan, on seeded random tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.tree import DecisionTreeClassifier

import stackviz as sv
from stackviz.engine.plan import inner_splits, unpacked
from tests.engine.tables import QUICK, blobs, numbers, study_of

SEEDS = range(30)


def random_case(seed):
    """A table with skewed classes, and a design for it."""
    rng = np.random.default_rng(seed)
    rows, classes = int(rng.integers(150, 1500)), int(rng.integers(2, 6))
    y = rng.choice(classes, rows, p=rng.dirichlet(np.full(classes, 3)))
    design = {"folds": int(rng.integers(2, 8)), "test_size": rng.choice([0, 0.2, 0.4]), "blend": seed % 3 == 0}
    return rng, numbers(rng.normal(size=(rows, 2)), y), design | {"seed": seed}


def every_split(study):
    """Each pair of rows learned from and rows then predicted, at both levels and for the model that is kept."""
    plan = study.plan
    for outer_fold in plan.all_folds:
        yield unpacked(plan.fits[outer_fold.whole].train), outer_fold.scored
        yield outer_fold.inner_rows, outer_fold.scored
        for place, held in outer_fold.inner:
            yield unpacked(plan.fits[place].train), np.concatenate([held, outer_fold.scored])
    yield from inner_splits(study.data, study.design, with_test=True)


def assert_kept_together(study, units):
    for known, asked in every_split(study):
        assert len(known)
        assert not set(units[known]) & set(units[asked])


@pytest.mark.parametrize("seed", SEEDS)
def test_folds_and_test_set_are_stratified_and_nothing_trains_on_the_test_set(seed):
    _, frame, design = random_case(seed)
    study = study_of(frame, **design)
    assert_kept_together(study, np.arange(len(frame)))
    counts = pd.crosstab(frame.y, study.fold_ids)
    tested = counts.pop(-1) if design["test_size"] else 0
    assert np.abs(tested - design["test_size"] * frame.y.value_counts()).max() <= 1
    assert list(counts) == list(range(design["folds"]))
    assert np.ptp(counts, axis=1).max() <= 1
    assert np.ptp(counts.sum()) <= 1
    assert all((study.plan.fold_ids[unpacked(rows.train)] >= 0).all() for rows in study.plan.fits)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_group_is_on_both_sides_of_any_split(seed):
    rng, frame, design = random_case(seed)
    count = int(rng.integers(25, 120))
    groups = rng.choice(count, len(frame), p=rng.dirichlet(np.full(count, 2)))
    study = study_of(frame.assign(g=groups), group="g", **design)
    assert_kept_together(study, groups)
    sizes = study.fold_ids[study.fold_ids >= 0].value_counts()
    assert len(sizes) == design["folds"]
    assert np.ptp(sizes) <= 2 * np.bincount(groups).max()


def test_leave_one_out_leaves_out_whole_groups():
    groups = np.arange(60) // 3
    study = study_of(blobs(60).assign(g=groups), group="g", folds="loo")
    assert_kept_together(study, groups)
    assert {len(held) for outer_fold in study.plan.all_folds for _, held in outer_fold.inner} == {3}


@pytest.mark.parametrize("seed", SEEDS)
def test_in_time_order_no_model_sees_the_moment_that_it_predicts(seed):
    rng, frame, design = random_case(seed)
    times = rng.integers(int(rng.integers(12, 400)), size=len(frame))
    study = study_of(frame.assign(t=times), time="t", **design)
    for known, asked in every_split(study):
        assert times[known].max() < times[asked].min(initial=times.max() + 1)
    assert set(study.fold_ids) == {-2, *range(design["folds"])} | ({-1} if design["test_size"] else set())


def test_in_time_order_the_earliest_rows_enter_no_score():
    study = study_of(blobs(210).assign(t=np.arange(210.0)), time="t", test_size=0)
    result = study.run(QUICK)
    assert result.probabilities().isna().all(axis=1).tolist() == [True] * 60 + [False] * 150
    assert result.confusion().to_numpy().sum() == 150


def test_blending_trains_each_meta_learner_on_the_next_fold_alone():
    study = study_of(blobs(), folds=4, blend=True)
    assert [set(study.plan.fold_ids[outer_fold.inner_rows]) for outer_fold in study.plan.all_folds] == [
        {1},
        {2},
        {3},
        {0},
        {0},
    ]


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_copies_stay_on_one_side_of_every_split(seed):
    rng, frame, design = random_case(seed)
    origin = rng.permutation(np.repeat(frame.index, rng.integers(1, 5, len(frame))))
    study = study_of(frame.loc[origin].reset_index(drop=True), **design)
    assert_kept_together(study, origin)
    assert "Copies stay on one side" in " ".join(study.plan.notes)


def test_a_table_pasted_three_times_scores_like_the_original():
    def accuracy(times, copies):
        tables = (pd.concat([blobs(300, seed=seed)] * times, ignore_index=True) for seed in range(8))
        stack = sv.Stack([DecisionTreeClassifier()], "mean")
        results = (study_of(table, folds=3, test_size=0, copies=copies).run(stack) for table in tables)
        return np.mean([result.fold_scores()["stack"].mean() for result in results])

    once = accuracy(1, "auto")
    assert accuracy(3, "auto") == pytest.approx(once, abs=0.03)
    assert accuracy(3, "apart") > once + 0.15


def test_natural_repeats_leave_the_folds_balanced():
    rng = np.random.default_rng(0)
    discrete = numbers(rng.integers(4, size=(600, 3)), rng.integers(2, size=600))
    common = blobs(600)
    common.iloc[:300, :4] = 0.0
    for frame in (discrete, common):
        counts = pd.crosstab(frame.y, study_of(frame, test_size=0).fold_ids)
        assert np.ptp(counts, axis=1).max() <= 1


@pytest.mark.parametrize("seed", SEEDS)
def test_with_groups_and_time_no_model_sees_the_group_or_the_moment(seed):
    rng, frame, design = random_case(seed)
    groups = rng.integers(60, size=len(frame))
    lifetime = rng.choice([5, 100, 5000])
    times = rng.integers(300, size=60)[groups] + rng.integers(lifetime, size=len(frame))
    study = study_of(frame.assign(g=groups, t=times), group="g", time="t", **design)
    assert_kept_together(study, groups)
    for known, asked in every_split(study):
        assert times[known].max() < times[asked].min(initial=times.max() + 1)
    assert study.but(folds=study.fold_ids).plan.fit_keys == study.plan.fit_keys


def units_of(frame):
    return study_of(frame, group=False, test_size=0).plan.units


@pytest.mark.parametrize(("n_copied", "n_copies", "n_columns"), [(20, 25, 5), (5, 100, 2), (2, 250, 3), (200, 4, 1)])
def test_copies_are_found_whatever_their_number_and_labels(n_copied, n_copies, n_columns):
    rng = np.random.default_rng(0)
    origin = np.concatenate([np.arange(500), np.repeat(np.arange(n_copied), n_copies)])
    frame = numbers(rng.normal(size=(500, n_columns))[origin], rng.integers(2, size=len(origin)))
    assert units_of(frame).tolist() == origin.tolist()


def test_a_pasted_table_of_many_coarse_columns_holds_copies():
    rng = np.random.default_rng(0)
    frame = numbers(rng.integers(3, size=(300, 9)), rng.integers(2, size=300))
    first, second = units_of(pd.concat([frame] * 2, ignore_index=True)).reshape(2, -1)
    assert first.tolist() == second.tolist()


COARSE = {
    "binary": lambda rng: rng.integers(2, size=(400, 7)),
    "a few collisions": lambda rng: rng.integers(10, size=(800, 4)),
    "mostly zero": lambda rng: rng.random((800, 20)) < 0.05,
    "one column": lambda rng: rng.integers(18, 80, size=(500, 1)),
    "one-hot": lambda rng: np.hstack([np.eye(8)[rng.integers(8, size=600)] for _ in range(3)]),
    "redundant": lambda rng: rng.integers(12, size=(600, 2))[:, [0, 0, 0, 1, 1]] * [1, 2, 3, 1, 5],
}


@pytest.mark.parametrize("name", COARSE)
def test_rows_that_repeat_by_chance_are_split_freely_whatever_their_labels(name):
    values = COARSE[name](np.random.default_rng(0)).astype(float)
    frame = numbers(values, values[:, 0] > values[:, 0].mean())
    assert frame.duplicated().any()
    assert len(set(units_of(frame))) == len(frame)


def test_one_common_row_is_shared_out_while_copies_stay_together():
    frame = pd.concat([blobs(200)] * 3, ignore_index=True)
    frame.iloc[400:, :4] = 0.0
    first, second, common = units_of(frame).reshape(3, -1)
    assert first.tolist() == second.tolist()
    assert len(set(common)) == 200


@pytest.mark.parametrize("splitter", [KFold(4, shuffle=True, random_state=1), StratifiedKFold(3), GroupKFold(4)])
def test_a_splitter_gives_the_folds(splitter):
    frame = blobs(120)
    groups = np.arange(120) // 4 if isinstance(splitter, GroupKFold) else None
    study = study_of(frame, folds=splitter) if groups is None else study_of(frame.assign(g=groups), "g", folds=splitter)
    for fold, (_, held) in enumerate(splitter.split(frame, frame.y, groups)):
        assert np.flatnonzero(study.fold_ids == fold).tolist() == sorted(held)


def test_given_folds_that_part_copies_get_a_note():
    study = study_of(pd.concat([blobs(61)] * 2, ignore_index=True), folds=np.arange(122) % 2)
    assert "copies of a row on both sides" in study.plan.notes[0]


@pytest.mark.parametrize("folds", [3, np.arange(120) % 4 - 1], ids=["drawn", "given"])
def test_a_model_keeps_the_folds_with_the_test_rows_as_one_more(folds):
    study = study_of(blobs(120), folds=folds)
    splits = inner_splits(study.data, study.design, with_test=True)
    for (train, held), fold in zip(splits, [0, 1, 2, -1], strict=True):
        assert held.tolist() == np.flatnonzero(study.fold_ids == fold).tolist()
        assert train.tolist() == np.flatnonzero(study.fold_ids != fold).tolist()


def with_test_table(train, test, **roles):
    return sv.Study(sv.load(train, "y", test=test, **roles), n_jobs=1)


@pytest.mark.parametrize("roles", [{}, {"group": "g"}, {"time": "t"}, {"group": "g", "time": "t"}], ids=str)
def test_a_test_table_is_the_test_set(roles):
    frame = blobs(300).assign(g=np.arange(300) // 5 * 3, t=np.arange(300) / 2)
    study = with_test_table(frame[:240], frame[240:], **roles)
    assert (study.fold_ids == -1).tolist() == [False] * 240 + [True] * 60
    assert max(unpacked(rows.train).max() for rows in study.plan.fits) == 239
    assert_kept_together(study, frame.g.to_numpy() if "group" in roles else np.arange(300))
    assert not any("optimistic" in note for note in study.plan.notes)
    assert study.but(folds=study.fold_ids.to_numpy()[:240]).plan.fit_keys == study.plan.fit_keys


@pytest.mark.parametrize(("roles", "message"), [({"group": "g"}, "shares groups"), ({"time": "g"}, "not all later")])
def test_a_test_table_that_overlaps_gets_a_note_and_is_no_fold_of_the_model(roles, message):
    frame = blobs(300).assign(g=np.arange(300) % 40)
    study = with_test_table(frame[:240], frame[240:], **roles)
    assert any(message in note for note in study.plan.notes)
    for train, held in inner_splits(study.data, study.design, with_test=True):
        assert not set(frame.g[train]) & set(frame.g[held])


@pytest.mark.parametrize("rare", [1, 2, 3, 4])
@pytest.mark.parametrize(("common", "design"), [(1, {}), (2, {"folds": 2}), (2, {"blend": True, "balanced": True})])
def test_a_class_of_very_few_rows_runs_with_a_note(rare, common, design):
    frame = blobs(60, common)
    frame.loc[: rare - 1, "y"] = 9
    study = study_of(frame, **design)
    result = study.run(QUICK)
    np.testing.assert_allclose(result.probabilities().sum(axis=1), 1)
    assert str(result.verdict).endswith(".")
    assert rare >= 3 or (study.fold_ids[:rare] >= 0).all()
    trained = (study.fold_ids[:rare] >= 0).sum()
    assert any(f"9 ({trained})" in note for note in result.notes) == (trained < study.design.folds)


def skewed():
    frame = blobs(1200)
    return frame.drop(frame.index[frame.y == 1][60:])


def test_balanced_weights_are_scikit_learns_within_each_fit():
    study = study_of(skewed(), balanced=True, test_size=0)
    predictions = study.run(sv.Stack([("own", LogisticRegression())])).probabilities("own")
    peer, split = LogisticRegression(class_weight="balanced"), PredefinedSplit(study.fold_ids)
    expected = cross_val_predict(peer, study.data.features, study.data.y, cv=split, method="predict_proba")
    np.testing.assert_allclose(predictions, expected, atol=1e-6)


@pytest.mark.parametrize("meta", ["pool", "mlr", "logistic"])
def test_balanced_weights_reach_the_meta_learner_and_learners_that_take_none(meta):
    stack = sv.Stack(["lda", sv.Learner("knn", n_neighbors=40)], meta)
    plain, balanced = (study_of(skewed(), balanced=on).run(stack) for on in (False, True))
    assert plain.metric.key == "roc_auc"
    for name in plain.names:
        assert plain.class_report(name).recall[1] < 0.4 < 0.55 < balanced.class_report(name).recall[1]


def test_a_learner_with_its_own_columns_sees_no_others():
    frame = blobs()
    study = study_of(frame)
    limited = study.run(sv.Stack([sv.Learner("knn", columns=["x0", "x2"])]))
    narrow = study_of(frame[["x0", "x2", "y"]], folds=study.fold_ids).run(sv.Stack(["knn"]))
    pd.testing.assert_frame_equal(limited.probabilities(), narrow.probabilities())


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"folds": 21}, "from 2 to 20"),
        ({"folds": [0, 1, 2]}, "3 entries"),
        ({"folds": np.arange(400) % 2 * 2}, "no gap"),
        ({"folds": "loo", "test_size": 0}, "up to 300"),
        ({"folds": "loo", "blend": True}, "neither blending"),
        ({"folds": 10, "group": "g"}, "at least 10 groups"),
        ({"folds": np.arange(400) % 2, "group": "g"}, "both sides"),
        ({"folds": np.arange(400) % 2, "time": "g"}, "as time does"),
        ({"folds": 10, "time": "g"}, "different times"),
        ({"folds": TimeSeriesSplit()}, "name the time column"),
        ({"folds": ShuffleSplit(random_state=0)}, "at most once"),
        ({"folds": LeaveOneOut()}, "more than 20 folds"),
        ({"folds": GroupKFold()}, "Name the group column"),
        ({"folds": KFold(3), "group": "g"}, "both sides"),
        ({"group": "g", "time": "x0", "folds": 10}, "too few groups"),
        ({"test_size": 1.0}, "share from 0 to 0.9"),
    ],
)
def test_splits_that_cannot_be_made_are_refused_with_the_reason(design, message):
    with pytest.raises(sv.StackvizError, match=message):
        study_of(blobs(400).assign(g=np.arange(400) // 50), **design)
