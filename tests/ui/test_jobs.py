from threading import Event

import pytest

import stackviz as sv
from stackviz.jobs import MAX_KEPT, MAX_RUNNING, Jobs


def until_cancelled(job):
    job.progress.stop.wait(30)
    job.progress.check()


def test_the_same_work_is_started_once_and_found_again():
    jobs, release, calls = Jobs(), Event(), []
    first, second = (jobs.start("key", "", lambda job: (calls.append(1), release.wait(30))[1]) for _ in range(2))
    release.set()
    assert first.wait(30)
    assert first is second is jobs.get("key")
    assert (calls, first.answer) == ([1], True)


def test_a_cause_is_kept_and_a_crash_is_not_spelled_out():
    refused = Jobs().start(1, "", lambda job: sv.Stack([]))
    crashed = Jobs().start(1, "", lambda job: {}["/a/private/path"])
    assert all(job.wait(30) for job in (refused, crashed))
    assert refused.error == "A stack needs at least one base learner."
    assert "KeyError" in crashed.error
    assert "private" not in crashed.error


def test_running_and_finished_jobs_are_bounded_and_closing_cancels():
    jobs = Jobs()
    for key in range(MAX_KEPT + 5):
        assert jobs.start(key, "", lambda job: 1).wait(30)
    assert jobs.get(0) is None
    running = [jobs.start(("long", key), "", until_cancelled) for key in range(MAX_RUNNING)]
    with pytest.raises(sv.SettingError, match="running already"):
        jobs.start("one more", "", until_cancelled)
    jobs.close()
    assert all(job.cancelled for job in running)
