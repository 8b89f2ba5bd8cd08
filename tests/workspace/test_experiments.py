"""Saving, reopening, annotating and deleting."""

import shutil
import stat
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from stackviz.data import Upload
from stackviz.learners import resolved
from stackviz.study import Spec
from stackviz.workspace import UNDO_DAYS, StoredSource, Workspace


@pytest.mark.parametrize(
    ("options", "design", "stack"),
    [
        ({}, {}, {}),
        ({"group": "family"}, {"test_size": 0, "balanced": True, "metric": "log_loss"}, {"meta": "mlr"}),
        ({"time": "seen", "ignore": "family"}, {"blend": True}, {"meta": "lda", "passthrough": True}),
        ({"positive": "well"}, {"folds": "loo", "test_size": 0.85}, {"features": "labels", "final": "average"}),
    ],
)
def test_a_result_comes_back_whole_after_a_restart(bench, options, design, stack):
    result, spec, source = bench.run(study=bench.study(options, **design), **stack)
    saved = bench.workspace.save(result, spec, source)
    shutil.rmtree(bench.workspace.folder / "stackviz-cache")

    workspace = bench.restarted().workspace
    opened = workspace.open(saved.id)
    assert workspace.experiments() == [saved]
    assert (saved.spec, saved.name, saved.data_name) == (spec, str(spec.stack), "patients.csv")
    assert saved.score == result.scores.loc["stack", f"cv_{saved.metric}"]
    assert workspace.upload(source) == bench.upload
    for name in ("design", "stack", "positive", "notes", "elapsed", "versions"):
        assert getattr(opened, name) == getattr(result, name)
    assert (opened.data.schema, opened.data.fingerprint) == (result.data.schema, saved.fingerprint)
    assert (opened.plan.fits, opened.plan.key) == (result.plan.fits, saved.plan_key)
    assert str(opened.verdict) == str(result.verdict)
    pd.testing.assert_frame_equal(opened.data.frame, result.data.frame)
    pd.testing.assert_frame_equal(opened.scores, result.scores, check_exact=True)
    for ours, theirs in zip(opened.meta_fits, result.meta_fits, strict=True):
        np.testing.assert_array_equal(ours.predictions, theirs.predictions, strict=True)
        np.testing.assert_array_equal(ours.weights, theirs.weights)


@pytest.mark.parametrize("labels", [(False, True), (3, 10), (0.5, 1.0), ("1", "01")])
def test_labels_and_index_keep_their_types(bench, labels):
    frame = pd.DataFrame({"x": np.arange(30) % 7 / 2, "y": labels * 15}, index=[f"row {n}" for n in range(30)])
    result = sv.Study(sv.load(frame, "y"), folds=2, n_jobs=1).run(sv.Stack(["lda"]))
    saved = bench.workspace.save(result, Spec(stack=result.stack), bench.workspace.add_upload(bench.upload))
    opened = bench.workspace.open(saved.id)
    assert repr(opened.data.classes) == repr(result.data.classes)
    pd.testing.assert_frame_equal(opened.probabilities("stack"), result.probabilities("stack"))


def test_an_opened_experiment_needs_no_fit_even_without_the_cache(bench):
    saved = bench.save()
    shutil.rmtree(bench.workspace.folder / "stackviz-cache")
    bench = bench.restarted()
    bench.workspace.open(saved.id)
    study = bench.study()
    study.run(saved.spec.stack.but(meta="mlr"))
    assert study.fit_count == 0


def test_a_known_experiment_needs_no_fit_after_a_restart(bench):
    stack, study = bench.save().spec.stack, bench.restarted().study()
    study.run(stack)
    assert study.fit_count == 0


def test_fits_of_older_learners_are_shown_but_not_reused(bench, monkeypatch):
    saved = bench.save()
    monkeypatch.setattr(resolved, "REVISION", resolved.REVISION + 1)
    bench = bench.restarted()
    assert bench.workspace.open(saved.id).learners == ["lda", "tree"]
    study = bench.study()
    study.run(saved.spec.stack)
    assert study.fit_count == 2 * len(study.plan.fits)


def test_other_libraries_make_another_experiment(bench):
    result, spec, source = bench.run()
    old = bench.workspace.save(replace(result, versions={"scikit-learn": "0.1"}), spec, source)
    assert bench.workspace.save(result, spec, source).id != old.id
    assert bench.workspace.open(old.id).versions == {"scikit-learn": "0.1"}


def test_saving_again_gives_the_same_experiment_back(bench):
    first = bench.save()
    changed = bench.workspace.update(first.id, name="Mine", note="Try a forest", starred=True)
    assert changed == replace(first, name="Mine", note="Try a forest", starred=True)
    bench.workspace.delete([first.id])
    files = bench.files()
    assert bench.restarted().save() == changed
    assert bench.files() == files
    assert bench.workspace.update(first.id, name=" ", starred=False) == replace(first, note="Try a forest")
    with pytest.raises(sv.StackvizError, match="10,000 characters"):
        bench.workspace.update(first.id, note="x" * 10_001)


def test_experiments_share_their_data_plan_and_fits(bench):
    first = bench.save()
    bench.save(meta="mlr")
    bench.save(["lda", "tree", "knn"])
    result, (_, spec, source) = bench.workspace.open(first.id), bench.run()
    bench.workspace.save(result.judged_by("brier"), spec.but(design=spec.design.but(metric="brier")), source)
    assert len(bench.workspace.experiments()) == 3
    assert [len(bench.files(kind)) for kind in ("upload", "data", "plan", "fits")] == [1, 1, 1, 3 + 3]


def test_the_list_is_newest_first_and_last_follows_use(bench):
    assert bench.workspace.last() is None
    first, second = bench.save(), bench.save(meta="mlr")
    assert (bench.workspace.experiments(), bench.workspace.last()) == ([second, first], second)
    bench.workspace.open(first.id)
    assert (bench.workspace.experiments(), bench.workspace.last()) == ([second, first], first)


def test_sources_are_uploads_and_the_built_ins_in_use(bench):
    workspace, source = bench.workspace, bench.save().source
    renamed = workspace.add_upload(Upload("../other.csv", bench.upload.content))
    result = sv.Study(sv.load("iris"), folds=2, n_jobs=1).run(sv.Stack(["lda"]))
    iris = workspace.save(result, Spec(data="iris", stack=result.stack), "iris")
    uploads = [StoredSource(renamed, "../other.csv", True, 0), StoredSource(source, "patients.csv", True, 1)]
    assert workspace.sources() == [StoredSource("iris", "iris", False, 1), *uploads]
    workspace.delete([iris.id])
    assert workspace.sources() == uploads
    for unknown in ("iris", str(bench.files()[0]), "../workspace.sqlite"):
        with pytest.raises(sv.StackvizError, match="not in the workspace"):
            workspace.upload(unknown)


def test_deleting_can_be_undone_for_a_time(bench, monkeypatch):
    kept, files = bench.save(), bench.files()
    deleted = bench.save(["lda", "knn"])
    bench.workspace.delete([deleted.id])
    assert (bench.workspace.experiments(), bench.workspace.last()) == ([kept], kept)
    with pytest.raises(sv.StackvizError, match="no such experiment"):
        bench.workspace.open(deleted.id)

    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + (UNDO_DAYS - 1) * 86400)
    bench.restarted().workspace.restore([deleted.id])
    assert bench.workspace.open(deleted.id).learners == ["lda", "knn"]

    bench.workspace.delete([deleted.id])
    monkeypatch.setattr(time, "time", lambda: now + 2 * UNDO_DAYS * 86400)
    with pytest.raises(sv.StackvizError, match="for good"):
        bench.restarted().workspace.restore([deleted.id])
    assert bench.files() == files


def test_deleting_a_dataset_removes_all_that_came_from_it(bench, other_bench):
    def contents():
        return {path: path.read_bytes() for path in bench.workspace.folder.rglob("*") if path.is_file()}

    kept, before = other_bench.save(), contents()
    bench.workspace.update(bench.save().id, note="a private remark")
    bench.workspace.delete([bench.save(meta="mlr").id])
    late = bench.run(study=bench.study({"ignore": "ward"}))  # fits that belong to no experiment

    bench.workspace.delete_source(late[2])
    assert contents().keys() == before.keys()
    assert not any(b"a private remark" in content for content in contents().values())
    assert bench.workspace.experiments() == [kept]
    with pytest.raises(sv.StackvizError, match="not in the workspace"):
        bench.workspace.save(*late)
    study = bench.study()
    study.run(kept.spec.stack)
    assert study.fit_count == 2 * len(study.plan.fits)


@pytest.mark.skipif(sys.platform == "win32", reason="reads POSIX permissions")
def test_only_its_user_can_read_a_workspace(bench, tmp_path):
    bench.save()
    (empty := tmp_path / "empty").mkdir(mode=0o755)
    Workspace(empty)
    paths = [empty, bench.workspace.folder, *bench.workspace.folder.rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}


@pytest.mark.skipif(sys.platform != "linux", reason="sets the data folder as Linux does")
def test_the_default_is_in_the_users_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    Workspace()
    assert (tmp_path / "stackviz" / "workspace.sqlite").exists()


def test_another_metric_or_threshold_is_the_same_experiment_read_another_way(tmp_path):
    workspace, stack = Workspace(tmp_path), sv.Stack(["logistic", "knn"])
    result, spec = sv.Study(sv.load("moons"), n_jobs=1).run(stack), Spec(data="moons", stack=stack)
    first = workspace.save(result, spec, "moons")
    reread = spec.but(design=spec.design.but(metric="brier"), threshold=sv.Threshold(miss=3))
    second = workspace.save(result.judged_by("brier", positive=0), reread, "moons")
    assert [one.id for one in workspace.experiments()] == [first.id]
    assert (second.spec, second.score) == (reread, result.scores.cv_brier["stack"])
    assert (workspace.open(first.id).metric.key, workspace.open(first.id).positive) == ("brier", 0)


def test_a_number_never_changes_and_is_never_given_again(bench):
    first, second, third = (bench.save(meta=meta) for meta in ("mean", "mlr", "vote"))
    bench.workspace.delete([first.id, third.id])
    assert {one.number for one in bench.restarted().workspace.experiments(deleted=True)} == {1, 3}
    bench.workspace.remove_deleted()
    fourth = bench.restarted().save(meta="greedy")
    assert [(one.id, one.number) for one in bench.workspace.experiments()] == [(fourth.id, 4), (second.id, 2)]


def test_a_blank_name_describes_the_stack_even_if_the_spec_left_it_out(bench):
    result, spec, source = bench.run()
    saved = bench.workspace.save(result, spec.but(stack=None), source)
    assert bench.workspace.update(saved.id, name=" ").name == "pool over lda, tree"


@pytest.mark.parametrize("stack", [{"learners": ["lda", "lightgbm"]}, {"meta": "lightgbm"}])
def test_another_version_of_a_booster_makes_another_experiment(bench, monkeypatch, stack):
    lightgbm = pytest.importorskip("lightgbm")
    version = lightgbm.__version__
    run = bench.run(**stack)
    old = bench.workspace.save(*run)
    without = bench.save()
    monkeypatch.setattr(lightgbm, "__version__", "99.0")
    assert bench.workspace.save(*run).id != old.id
    assert bench.workspace.open(old.id).versions["lightgbm"] == version
    assert bench.save().id == without.id
