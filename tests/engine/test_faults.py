"""Real worker processes that die, hang or are shared, and caches that are damaged or full."""

import gc
import os
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context

import pandas as pd
import psutil
import pytest
from sklearn.linear_model import LogisticRegression

import stackviz as sv
from stackviz.engine import costs
from stackviz.engine.cache import FitCache
from stackviz.engine.pool import LOCAL, LocalBackend
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import Scheduler, WorkItem
from stackviz.folders import remove_table_folders
from tests.engine.tables import QUICK, Troubled, blobs, mixed, study_of, wait_for


class TwoWorkers(LocalBackend):
    def size(self):
        return 2


@pytest.fixture(scope="module")
def pool():
    return Scheduler(TwoWorkers())


@pytest.fixture
def threads():
    with ThreadPoolExecutor(5) as executor:
        yield executor


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    "data", [lambda: mixed(90), lambda: sv.load(blobs(1500, columns=25), "y")], ids=["sent", "mapped"]
)
def test_one_and_two_workers_give_the_same_numbers(pool, data):
    stack = sv.Stack(["logistic", "knn", sv.Learner("extra_trees", n_estimators=3)])
    alone, shared = (sv.Study(data(), 2, **where).run(stack) for where in ({"n_jobs": 1}, {"scheduler": pool}))
    for name in alone.names:
        pd.testing.assert_frame_equal(alone.probabilities(name), shared.probabilities(name), check_exact=True)


def test_five_visitors_at_once_all_get_their_own_answers(pool, threads):
    def answer(seed, **where):
        return study_of(blobs(seed=seed), folds=3, **where).run(QUICK).probabilities()

    together = [threads.submit(answer, seed, n_jobs=1 + seed % 2, scheduler=pool) for seed in range(5)]
    for seed, future in enumerate(together):
        pd.testing.assert_frame_equal(future.result(), answer(seed), check_exact=True)


def test_a_small_run_takes_turns_with_a_long_one(pool, threads, tmp_path):
    slow, progress = Troubled(tmp_path, pause=0.03), sv.Progress()
    study = study_of(blobs(), folds=20, n_jobs=2, scheduler=pool)
    long = threads.submit(study.run, sv.Stack([slow]), progress)
    wait_for(slow.started)
    study_of(blobs(), folds=3, n_jobs=2, scheduler=pool).run(sv.Stack(["lda"]))
    begun = len(slow.started())
    progress.cancel()
    assert begun < len(study.plan.fits) / 2
    assert isinstance(long.exception(), sv.CancelledError)


def test_a_learner_that_fails_is_named_or_left_out_with_a_note(pool):
    study, stack = study_of(blobs(), scheduler=pool), sv.Stack(["lda", ("bad", LogisticRegression(C=-1))])
    with pytest.raises(sv.LearnerError, match=r"'bad' failed: The 'C' parameter"):
        study.run(stack)
    result = study.run(stack, skip_failed=True)
    assert result.learners == result.stack.names == ["lda"]
    assert "'bad' failed and is not in this stack" in result.notes[-1]
    assert study.fit_count == 16


def test_a_fit_whose_worker_dies_is_tried_once_more(pool, tmp_path):
    frail = Troubled(tmp_path, deaths=1)
    result = study_of(blobs(), folds=3, scheduler=pool).run(sv.Stack([("frail", frail)]))
    assert result.learners == ["frail"]
    assert len(frail.started()) == 7 + 1


def test_a_fit_whose_worker_dies_twice_is_reported_and_finished_fits_are_kept(pool, tmp_path):
    deadly, study = Troubled(tmp_path, deaths=99), study_of(blobs(), folds=3, scheduler=pool)
    with pytest.raises(sv.LearnerError, match=r"'deadly' failed: Its worker process died twice"):
        study.run(sv.Stack([("deadly", deadly), "lda"]))
    assert len(deadly.started()) == 2
    assert study.fit_count == 7
    study.run(sv.Stack(["lda"]))
    assert study.fit_count == 7


def grow(_member, _table, size):
    """Make this worker hold more memory, and keep it busy so that the other worker takes the next call."""
    sys.ballast = b"x" * size
    time.sleep(1.1 * bool(size))
    return os.getpid()


def test_a_worker_that_holds_much_memory_stays_warm(pool):
    def workers(size):
        work_items = [WorkItem(None, grow, "grow", (size,)) for _ in range(2)]
        return set(Runner(2, pool).gather(work_items, study_of(blobs()).table, sv.Progress()))

    workers(0)
    grown = workers(400_000_000)
    workers(0)
    assert not any(map(is_gone, grown))


def test_cancel_ends_a_running_fit_within_a_second_and_harms_nobody(pool, threads, tmp_path_factory):
    mine, theirs = (Troubled(tmp_path_factory.mktemp("fits"), hang=True) for _ in range(2))
    progress = sv.Progress()
    cancelled = threads.submit(study_of(blobs(), folds=3, scheduler=pool).run, sv.Stack([mine]), progress)
    other = threads.submit(study_of(blobs(), folds=3, scheduler=pool).run, sv.Stack([theirs]))
    (worker,), _ = wait_for(mine.started), wait_for(theirs.started)
    start = time.monotonic()
    progress.cancel()
    assert isinstance(cancelled.exception(), sv.CancelledError)
    wait_for(lambda: is_gone(worker))
    assert time.monotonic() - start < 1
    (theirs.folder / "release").touch()
    assert other.result().learners == ["Troubled"]
    assert (len(mine.started()), len(theirs.started())) == (1, 7)


KILLED = """
import sys
from pathlib import Path
import stackviz as sv
from stackviz.engine.cache import FitCache
from stackviz.engine.pool import LOCAL
from tests.engine.tables import Troubled, blobs, study_of

folder = Path(sys.argv[1])
study = study_of(blobs(2000, columns=20), folds=3, scheduler=LOCAL, cache=FitCache(folder / "fits"))
study.run(sv.Stack(["lda"]))
study.run(sv.Stack(["lda", Troubled(folder, hang=True)]))
"""


def test_a_killed_process_leaves_no_worker_and_no_table_and_its_run_resumes(tmp_path, monkeypatch, request):
    command, env = [sys.executable, "-c", KILLED, tmp_path], os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=env, cwd=request.config.rootpath, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(Troubled(tmp_path).started)
            children = [child.pid for child in psutil.Process(server.pid).children(recursive=True)]
        finally:
            server.kill()
    wait_for(lambda: all(map(is_gone, children)))
    assert list(tmp_path.glob("stackviz-*/*"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    remove_table_folders()
    assert not list(tmp_path.glob("stackviz-*"))
    resumed = study_of(blobs(2000, columns=20), folds=3, cache=FitCache(tmp_path / "fits"))
    resumed.run(sv.Stack(["lda"]))
    assert resumed.fit_count == 0


def run_in_a_child(daemon):
    Runner._spent_alone = 60.0  # enough work to start a pool, wherever one is allowed
    study_of(blobs(), folds=2, n_jobs=2, scheduler=None if daemon else LOCAL).run(sv.Stack(["lda"]))


@pytest.mark.parametrize("daemon", [False, True])
def test_a_study_in_a_multiprocessing_child_runs_and_lets_it_exit(daemon):
    child = get_context("spawn").Process(target=run_in_a_child, args=(daemon,), daemon=daemon)
    child.start()
    child.join(60)
    code = child.exitcode
    child.kill()
    assert code == 0


def test_damaged_cache_entries_are_refitted(tmp_path):
    def run():
        study = study_of(blobs(), cache=FitCache(tmp_path))
        return study.run(QUICK).probabilities(), study.fit_count

    expected, _ = run()
    empty, cut, altered, *_ = tmp_path.glob("*/*")
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:200])
    content = bytearray(altered.read_bytes())
    content[300] ^= 0x10
    altered.write_bytes(content)
    for refitted in (3, 0):
        predictions, count = run()
        assert count == refitted
        pd.testing.assert_frame_equal(predictions, expected, check_exact=True)


def test_a_cache_keeps_to_its_caps_and_never_stores_a_users_estimator(tmp_path):
    study_of(blobs(), cache=FitCache(tmp_path)).run(sv.Stack([LogisticRegression()]))
    assert not list(tmp_path.iterdir())
    tiny = study_of(blobs(), cache=FitCache(tmp_path, disk_bytes=20_000, memory_bytes=100)).run(QUICK)
    assert 0 < len(list(tmp_path.glob("*/*"))) <= 20_000 / 4096
    pd.testing.assert_frame_equal(tiny.probabilities(), study_of(blobs()).run(QUICK).probabilities())


def test_a_run_too_large_for_the_container_is_refused_before_any_fit(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text("1100000000\n")
    (tmp_path / "memory.stat").write_text("anon 1000000000\nfile 50000000\n")
    monkeypatch.setattr(costs, "CGROUP", tmp_path)
    study = study_of(blobs(5000))
    with pytest.raises(sv.SettingError, match=r"0\.1 GB is free.*forest takes the most"):
        study.run(sv.Stack(["lda", sv.Learner("forest", n_estimators=5000)]))
    assert study.fit_count == 0
    assert study.run(sv.Stack(["lda"])).learners == ["lda"]


def test_memory_stays_flat_over_200_experiments(pool):
    data, cache = sv.load(blobs(2000), "y"), FitCache(memory_bytes=500_000)

    def held_after(seeds):
        for seed in seeds:
            study = sv.Study(data, 2, seed=seed, blend=True, scheduler=pool, cache=cache)
            study.run(sv.Stack(["naive_bayes"], "mean")).confusion()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(range(160))
    tracemalloc.start()  # late, since tracing is slow; a leak grows with every experiment
    try:
        early, late = held_after(range(160, 170)), held_after(range(170, 200))
    finally:
        tracemalloc.stop()
    one_table_of_predictions = 2000 * 2 * 8
    assert late - early < 30 * one_table_of_predictions / 4


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_does_not_catch_a_worker_that_is_starting():
    code = """
import os, signal, time
from stackviz.engine.pool import LOCAL
signal.signal(signal.SIGINT, lambda *_: None)
workers = [LOCAL.backend.start_worker(), LOCAL.backend.start_worker()]
for _ in range(40):
    os.killpg(0, signal.SIGINT)
    time.sleep(0.01)
for worker in workers:
    worker.wait_until_ready()  # which raises if it has died
print("ready")
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, start_new_session=True)
    assert (ran.stdout, ran.stderr) == ("ready\n", "")
