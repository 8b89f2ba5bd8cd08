"""Whose workspace is whose, and how a shared server keeps its visitors within bounds."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

import stackviz as sv
from stackviz.data import Upload
from stackviz.engine.cluster import cluster
from stackviz.ui.serving.hosting import Hosting
from stackviz.ui.serving.visitors import Register
from stackviz.workspace import Workspace

MINUTE, HOUR = 60, 3600


@pytest.fixture
def shared(tmp_path):
    return lambda **terms: Register(Hosting(tmp_path, shared=True, **terms))


def arrive(register, token, seconds_ago=0):
    """A visitor's folder, holding one upload, and something that they keep in memory."""
    visitor = register.visitor(token)
    visitor.workspace.add_upload(Upload(f"{token}.csv", b"a,b"))
    folder, job = visitor.workspace.folder, visitor.kept("job", Mock)
    os.utime(folder, (time.time() - seconds_ago,) * 2)
    return folder, job


def uploads(visitor):
    return [source.name for source in visitor.workspace.sources()]


def test_the_owner_has_the_workspace_itself(tmp_path):
    register = Register(Hosting(tmp_path, scheduler="tcp://127.0.0.1:8786"))
    owner = register.owner
    assert (owner.workspace.folder, owner.shared) == (tmp_path, False)
    assert owner.scheduler is cluster("tcp://127.0.0.1:8786")  # which connects only when it is used


def test_a_visitor_reaches_neither_the_owners_experiment_nor_anothers(bench):
    owners, run = bench.save(), bench.run(meta="mlr")
    register = Register(Hosting(bench.workspace.folder, shared=True))
    ann, bob = register.visitor("ann").workspace, register.visitor("bob").workspace
    ann.add_upload(bench.upload)
    anns = ann.save(*run)
    assert (bob.sources(), bob.experiments()) == ([], [])
    for attempt in (lambda: bob.open(anns.id), lambda: bob.open(owners.id), lambda: bob.upload(anns.source)):
        with pytest.raises(sv.StackvizError, match="workspace"):
            attempt()
    bob.delete_source(anns.source)
    assert (ann.experiments(), bench.workspace.experiments()) == ([anns], [owners])
    assert bob.cache is not ann.cache
    assert "ann" not in ann.folder.name


def test_a_kept_object_is_made_once_however_many_ask(shared):
    visitor, make = shared().visitor("ann"), Mock(side_effect=lambda: time.sleep(0.05) or object())
    with ThreadPoolExecutor(4) as threads:
        found = set(threads.map(lambda _: visitor.kept("table", make), range(4)))
    assert len(found) == make.call_count == 1
    assert isinstance(visitor.kept("outer", lambda: visitor.workspace), Workspace)


def test_one_object_that_fails_to_close_leaves_no_other_open(shared):
    register = shared()
    _, job = arrive(register, "ann")
    register.visitor("ann").kept("broken", lambda: Mock(close=Mock(side_effect=RuntimeError)))
    register.close()
    job.close.assert_called_once()


def test_absence_frees_memory_first_and_then_the_disk(shared):
    register = shared(expiry_hours=2)
    visits = [arrive(register, *visit) for visit in (("here", MINUTE), ("away", HOUR), ("gone", 3 * HOUR))]
    register.sweep()
    assert [(folder.exists(), job.close.called) for folder, job in visits] == [
        (True, False),
        (True, True),
        (False, True),
    ]
    assert uploads(register.visitor("away")) == ["away.csv"]


def test_a_page_that_only_polls_counts_as_present(shared):
    register = shared()
    visitor, (_, job) = register.visitor("ann"), arrive(register, "ann", HOUR)
    visitor.kept("job", Mock)
    register.sweep()
    job.close.assert_not_called()


def test_a_workspace_outlasts_a_restart_but_not_its_expiry(shared):
    arrive(shared(), "ann", HOUR)
    arrive(shared(), "bob", 25 * HOUR)
    assert [uploads(shared().visitor(token)) for token in ("ann", "bob")] == [["ann.csv"], []]


def test_a_newcomer_takes_the_memory_only_of_someone_who_has_left(shared):
    register = shared(active_visitors=2)
    (_, anns), (_, bobs) = arrive(register, "ann"), arrive(register, "bob", 5 * MINUTE)
    arrive(register, "cat")
    assert (anns.close.called, bobs.close.called) == (False, True)
    with pytest.raises(sv.StackvizError, match="as many visitors"):
        register.visitor("dan")


def test_a_newcomer_takes_the_place_only_of_someone_long_gone(shared):
    register = shared(visitors=2)
    (anns, _), (bobs, _) = arrive(register, "ann", 10 * MINUTE), arrive(register, "bob", 2 * HOUR)
    arrive(register, "cat")
    with pytest.raises(sv.StackvizError, match="as many visitors"):
        register.visitor("dan")
    assert (anns.exists(), bobs.exists(), len(list(anns.parent.iterdir()))) == (True, False, 2)


def test_a_visitor_has_a_quota(shared):
    with pytest.raises(sv.StackvizError, match="up to 1 MB"):
        shared(quota_mb=1).visitor("ann").workspace.add_upload(Upload("large", bytes(2**20)))


def test_each_visitor_has_an_allowance_of_their_own(shared):
    register = shared(compute_minutes=2, memory_mb=300)
    ann, bob = register.visitor("ann"), register.visitor("bob")
    ann.scheduler.allowance.spend(1000)
    study = sv.Study(sv.load("iris"), scheduler=ann.scheduler).but(folds=2)
    with pytest.raises(sv.StackvizError, match="2 minutes of computing"):
        study.run(sv.Stack(["lda"]))
    assert (bob.scheduler.allowance.seconds_left, bob.scheduler.allowance.memory_bytes) == (120, 300 * 2**20)


@pytest.mark.parametrize("limit", ["visitors", "active_visitors"])
def test_a_visitor_without_a_cookie_holds_a_place_only_while_their_page_is_open(shared, limit):
    register = shared(**{limit: 2})
    arrive(register, "ann")
    page = Mock(return_value=False)
    for reload in range(5):
        page.return_value = False
        page = Mock(return_value=True)
        register.visitor(f"guest {reload}", page)
    with pytest.raises(sv.StackvizError, match="as many visitors"):
        register.visitor("bob")
    assert uploads(register.visitor("ann")) == ["ann.csv"]
