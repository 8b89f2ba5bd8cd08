"""Limits on time and memory, a temporary folder that fails, and what a run reports while it goes on."""

import errno
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import psutil
import pytest
from sklearn.metrics import root_mean_squared_error

import stackviz as sv
from stackviz.engine import allowance, estimate
from stackviz.engine.allowance import Allowance, AllowanceError
from stackviz.engine.cache import FitCache
from stackviz.engine.fitter import Fitter, _Reporter
from stackviz.engine.pool import LocalBackend
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import Scheduler, WorkItem
from stackviz.engine.table import Table
from stackviz.engine.train import Fit
from stackviz.task import Regression
from tests.engine.tables import Troubled, blobs, study_of, wait_for


@pytest.fixture(scope="module")
def pool():
    return Scheduler(LocalBackend())


def call(scheduler, function, table=None):
    table = table or study_of(blobs()).table
    return Runner(1, scheduler).gather([WorkItem(None, function, "mine", ())], table, sv.Progress())[0]


def large_table(seed):
    return study_of(blobs(2000, columns=20, seed=seed)).table


def total(_member, table):
    return float(np.asarray(table.X).sum())


def test_a_cleaned_or_full_temporary_folder_stops_no_run(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    pool = Scheduler(LocalBackend())
    tables = [large_table(seed) for seed in range(3)]
    for table in tables[:2]:
        assert call(pool, total, table) == total(None, table)
        (folder,) = tmp_path.glob("stackviz-tables-*")
        shutil.rmtree(folder)

    def fill_the_disk(_table, path):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(joblib, "dump", fill_the_disk)
    assert call(pool, total, tables[2]) == total(None, tables[2])
    assert not list(tmp_path.glob("*/*"))


def test_workers_hold_accelerate_to_one_thread(pool):
    assert call(pool, lambda *_: os.environ["VECLIB_MAXIMUM_THREADS"]) == "1"


def test_an_error_that_cannot_be_pickled_still_gives_its_text(pool):
    class OddError(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def fail(*_):
        raise OddError("this", "that")

    with pytest.raises(sv.LearnerError, match="this and that"):
        call(pool, fail)


def test_a_trial_that_hangs_is_stopped_and_raises_the_estimate(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(estimate, "SECONDS_WORTH_A_TRIAL", 0)
    monkeypatch.setattr(estimate, "MAX_TRIAL_SECONDS", 1.0)
    monkeypatch.setattr(estimate, "MAX_WAIT_SECONDS", 60)
    stuck = Troubled(tmp_path, hang=True)
    study = study_of(blobs(), folds=3, scheduler=pool)
    for _ in range(2):
        assert study.estimate(sv.Stack([stuck])) > 0.5 * len(study.plan.fits)
    (worker,) = stuck.started()
    assert not psutil.pid_exists(worker)


def test_a_trial_can_be_cancelled_even_with_one_job(tmp_path, monkeypatch):
    monkeypatch.setattr(estimate, "SECONDS_WORTH_A_TRIAL", 0)
    monkeypatch.setattr(estimate, "MAX_TRIAL_SECONDS", 60)
    monkeypatch.setattr(estimate, "MAX_WAIT_SECONDS", 60)
    stuck = Troubled(tmp_path, hang=True)
    progress = sv.Progress()
    with ThreadPoolExecutor(1) as threads:
        asked = threads.submit(study_of(blobs(), n_jobs=1).estimate, sv.Stack([stuck]), progress=progress)
        (worker,) = wait_for(stuck.started)
        progress.cancel()
        assert isinstance(asked.exception(10), sv.CancelledError)
    wait_for(lambda: not psutil.pid_exists(worker))


def test_a_visitor_whose_time_is_up_is_stopped_and_others_go_on(pool, tmp_path):
    limited = pool.within(Allowance(seconds_per_hour=0.6))
    stuck = Troubled(tmp_path, hang=True)
    with pytest.raises(AllowanceError, match=r"0\.01 minutes of computing an hour"):
        study_of(blobs(), scheduler=limited).run(sv.Stack([stuck]))
    assert study_of(blobs(), folds=2, scheduler=pool).run(sv.Stack(["lda"])).learners == ["lda"]


def test_time_comes_back_evenly_and_cannot_be_saved_up(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(allowance, "monotonic", lambda: clock[0])
    own = Allowance(seconds_per_hour=600)
    own.spend(600)
    with pytest.raises(AllowanceError):
        own.check()
    clock[0] = 900
    assert own.seconds_left == 150
    clock[0] = 99_000
    assert own.seconds_left == 600


def test_a_fit_that_outgrows_the_visitors_memory_is_stopped(pool):
    def grow(*_):
        ballast = b"x" * 150_000_000
        time.sleep(60)
        return len(ballast)

    limited = pool.within(Allowance(memory_bytes=100 * 2**20))
    with pytest.raises(AllowanceError, match="100 MB of memory"):
        call(limited, grow)
    assert call(limited, lambda *_: "small") == "small"


def test_a_run_known_to_need_more_than_the_visitors_memory_is_refused_at_once(pool):
    study = study_of(blobs(5000), scheduler=pool.within(Allowance(memory_bytes=1e8)))
    with pytest.raises(sv.SettingError, match=r"gives each visitor 0\.1 GB"):
        study.run(sv.Stack([sv.Learner("forest", n_estimators=5000)]))


def test_progress_counts_the_fits_of_each_fold():
    progress = sv.Progress()
    study_of(blobs(), folds=4).run(sv.Stack(["lda", "tree"]), progress)
    # A fold's stack needs a fit without each of the three other folds, and one on all three.
    assert progress.fold_fits == {(learner, fold): (4, 4) for learner in ("lda", "tree") for fold in range(4)}
    assert progress.fits == {"lda": (11, 11), "tree": (11, 11)}


def test_live_scores_of_a_regression_are_errors_in_the_targets_unit():
    study = study_of(blobs(), folds=3)
    y, guesses = np.random.default_rng(0).normal(size=(2, 120))
    table = Table(study.table.X, y, Regression())
    names = Fitter(table, study.plan, FitCache()).names(study.resolve(sv.Stack(["lda"])).learners[0])
    progress = sv.Progress()
    reporter = _Reporter(table, study.plan, {"mine": names}, progress)
    for name, rows in zip(names, study.plan.predicted, strict=True):
        reporter.add(name, Fit(guesses[rows, None], 0, 0))
    assert progress.fold_metric == "rmse"
    for fold in range(3):
        held = study.fold_ids.to_numpy() == fold
        assert progress.fold_scores["mine", fold] == pytest.approx(root_mean_squared_error(y[held], guesses[held]))
