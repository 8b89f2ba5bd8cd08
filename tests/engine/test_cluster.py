"""A real Dask scheduler with two worker processes, on loopback."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

import stackviz as sv
from stackviz.engine.cluster import cluster
from tests.engine.tables import QUICK, Troubled, blobs, study_of, wait_for


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    folder = str(tmp_path_factory.mktemp("dask"))
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", local_directory=folder, **quiet) as own,
        Client(own, set_as_default=False) as connected,
    ):
        yield connected
        cluster(own.scheduler_address).backend.client.close()


def on_cluster(client):
    return study_of(blobs(300, 3), folds=3, n_jobs=-1, scheduler=client.scheduler.address)


def test_the_numbers_equal_a_local_runs_and_each_worker_gets_the_table_once(client):
    study = on_cluster(client)
    for stack in (QUICK, sv.Stack(["knn", "svm"], "logistic")):
        client.amm.run_once()  # as it does every few seconds, dropping the copies that no task is waiting for
        wait_for(lambda: all(len(holders) <= 1 for holders in client.who_has().values()))
        expected = study_of(blobs(300, 3), folds=3).run(stack).probabilities()
        pd.testing.assert_frame_equal(study.run(stack).probabilities(), expected, check_exact=True)
    logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log)).values()
    fetched = [key for log in logs for transfer in log for key in transfer["keys"] if str(key).startswith("Table")]
    assert len(fetched) == 1  # the other worker got it from the client


def test_cancel_drops_the_queue(client, tmp_path):
    stuck, progress = Troubled(tmp_path, hang=True), sv.Progress()
    with ThreadPoolExecutor(1) as threads:
        run = threads.submit(on_cluster(client).run, sv.Stack([stuck]), progress)
        wait_for(lambda: len(stuck.started()) == 2)
        progress.cancel()
        assert isinstance(run.exception(), sv.CancelledError)
    (tmp_path / "release").touch()
    assert on_cluster(client).run(QUICK).learners == QUICK.names
    assert len(stuck.started()) == 2


def test_a_worker_killed_midway_changes_no_number(client, tmp_path):
    stuck = Troubled(tmp_path, hang=True)
    stack = sv.Stack([*QUICK.learners, stuck])
    with ThreadPoolExecutor(1) as threads:
        run = threads.submit(on_cluster(client).run, stack)
        psutil.Process(wait_for(stuck.started)[0]).kill()
        (tmp_path / "release").touch()
        predictions = run.result().probabilities()
    assert len(stuck.started()) == 7 + 1
    expected = study_of(blobs(300, 3), folds=3).run(stack).probabilities()
    pd.testing.assert_frame_equal(predictions, expected, check_exact=True)


def test_a_lost_connection_is_made_anew(client):
    cluster(client.scheduler.address).backend.client.close()
    assert on_cluster(client).run(QUICK).learners == QUICK.names
