"""What single actions keep, and what they leave alone."""

from dataclasses import replace
from threading import Event

import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import stackviz as sv
from stackviz.data import Upload
from stackviz.engine.design import Design
from stackviz.export.script import script
from stackviz.learners.catalogue import catalogue_for
from stackviz.session import Resources, Session
from stackviz.workspace.store import DiskFullError, Store
from tests.session.conftest import QUICK, finish, shop


@pytest.mark.parametrize("name", ["source", "setup", "spec", "shown", "anything_else"])
def test_a_view_cannot_assign_to_the_session(user, name):
    with pytest.raises(AttributeError):
        setattr(user.session, name, None)


def test_a_run_that_ends_while_other_data_is_open_is_there_on_return(user):
    session = user.session
    source = session.source
    job = session.start_run()
    session.choose_source("iris")
    experiment = finish(job).experiment
    session = user.restart()
    session.choose_source(source)
    assert (session.is_current, session.shown.experiment) == (True, experiment)


def test_choices_of_one_task_wait_while_the_table_has_the_other(user):
    session = user.session
    session.use(stack := sv.Stack(["lda", "naive_bayes"], meta="vote", features="labels"))
    session.choose_metric("brier")
    session.edit_design(balanced=True)
    session.use_threshold()
    session.set_role("price", "target")
    assert (session.data.task, session.spec.threshold) == ("regression", None)
    assert session.stack == session.study.default_stack
    session.use(sv.Stack(["linear", "tree"]))
    assert user.run().result.metric.key == "rmse"

    session.set_role("churn", "target")
    assert (session.stack, session.spec.design.metric, session.spec.threshold.miss) == (stack, "brier", 5)


def test_a_threshold_does_not_block_three_classes(user):
    session = user.session
    session.use_threshold()
    session.set_role("tier", "target")
    shown = user.run()
    assert "<html" in sv.report(shown.result, threshold=shown.spec.threshold)
    assert len(session.study.fit(session.stack, session.spec.threshold).classes_) == 3


def test_coming_back_to_an_experiment_does_not_wipe_its_threshold(user):
    session = user.session
    plain = user.run().experiment
    session.edit_design(folds=3)
    tuned = user.run().experiment
    session.edit_threshold(miss=8)
    session.use_threshold()
    session.open(plain)
    session.edit_design(folds=3)
    assert user.run().experiment == tuned
    session.choose_metric("brier")
    session.open(tuned)
    assert session.spec.threshold.miss == 8
    session.drop_threshold()
    assert (session.experiments()[0].spec.threshold, session.rule.draft.miss) == (None, 8)


def test_a_split_that_is_cleared_is_not_guessed_again_and_both_splits_can_hold(user):
    session = user.session
    session.split_by("group", "branch")
    session.split_by("time", "price")
    assert (session.data.schema.group, session.data.schema.time) == ("branch", "price")
    session.split_by("group", None)
    session.set_role("price", "number")
    assert (session.setup.options.group, session.setup.options.time) == (False, False)


def test_a_refused_upload_is_unlisted_and_goes_unless_it_is_corrected(user):
    session = user.session
    files = set((user.folder / "stackviz-files").iterdir())
    session.upload(Upload("empty.csv", b"a,b\n"))
    assert "empty.csv" not in session.datasets().values()
    session.choose_source("iris")
    assert set((user.folder / "stackviz-files").iterdir()) == files

    session.upload(Upload("odd.csv", shop().content.replace(b",", b"~").replace(b".", b"")))
    session.edit_options(separator="~")
    assert "odd.csv" in user.restart().datasets().values()


def test_only_the_users_own_choices_go_from_a_preset_to_an_upload(user):
    session = user.session
    session.use_preset("The iris stack")
    session.edit_design(seed=4)
    session.upload(shop(1))
    assert (session.spec.design, session.stack) == (Design(seed=4), session.study.default_stack)


def test_a_deleted_experiment_stays_deleted_and_no_other_takes_its_place(user):
    session = user.session
    first = user.run().experiment
    session.edit_design(folds=3)
    second = user.run().experiment
    session.delete(second)
    session = user.restart()
    assert (session.shown, session.missing.deleted.number) == (None, 2)
    session.open(first)
    session.follow_link(second)
    assert (session.shown, session.missing.id) == (None, second)
    session.restore(second)
    assert (session.shown.experiment, session.spec.design.folds) == (second, 3)


def test_the_script_leaves_out_a_learner_that_failed(user, monkeypatch):
    catalogue = catalogue_for("classification")
    broken = replace(catalogue["lda"], build=lambda **_: LinearDiscriminantAnalysis(n_components=99))
    monkeypatch.setitem(catalogue, "lda", broken)
    session = user.session
    session.choose_source("iris")
    job = session.start_run()
    shown = finish(job)
    session.refresh()
    assert list(shown.result.failures) == ["lda"]
    namespace = {}
    exec(script(shown.spec_as_run), namespace)
    assert namespace["result"].scores.cv_accuracy.equals(shown.result.scores.cv_accuracy)
    assert session.working_stack.names == ["naive_bayes"]


def test_a_test_file_belongs_to_its_experiment_and_new_rows_to_their_dataset(user):
    session = user.session
    without = user.run().experiment
    session.attach("test", shop(1, rows=31))
    session.attach("new_rows", Upload("new.csv", shop(2, rows=7).content.replace(b",", b"~")))
    session.edit_attachment("new_rows", separator="~")
    assert not session.is_current
    with_test = user.run()
    assert len(with_test.result.scorer("test").y) == 31
    session.open(without)
    session = user.restart()
    assert session.setup.test is None
    session.open(with_test.experiment)
    assert (session.is_current, session.data.is_test.sum(), session.new_rows.frame.shape) == (True, 31, (7, 6))


def test_stored_predictions_can_be_read_another_way_but_not_trained(user):
    result = sv.Study(sv.load("moons"), folds=2, n_jobs=1).run(QUICK)
    session = user.session
    session.open(session.resources.workspace.save_predictions(result, "From a notebook").id)
    session.choose_metric("brier")
    session.edit_options(positive=result.classes[1 - result.positive])
    with pytest.raises(sv.StackvizError, match="cannot be trained"):
        session.edit_design(folds=3)
    session = user.restart()
    assert session.is_current
    assert (session.shown.result.metric.key, session.shown.result.positive) == ("brier", 1 - result.positive)


def test_on_a_full_disk_nothing_is_lost_before_a_restart(user, monkeypatch):
    session = user.session
    source = session.source

    def full(_):
        raise DiskFullError("No space left on device.")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "writing", full)
        session.set_role("tier", "target")
        assert "No space left" in user.run().warning
        finish(session.explore(session.request("lesson", lesson="features")))
        session.choose_source("iris")
        session.choose_source(source)
        assert Session.resumed(session.resources).data.target == "tier"
        assert "No space left" in session.explorations("features")[0].warning
    session.choose_source("iris")
    user.restart().choose_source(source)
    assert user.session.data.target == "tier"


def test_deleting_a_dataset_leaves_the_work_on_others_running(user):
    session = user.session
    source = session.source
    other_tab = Session.resumed(session.resources)
    doomed = session.start_job("doomed", "", lambda job: job.progress.stop.wait(60))
    session.choose_source("iris")
    release = Event()
    spared = session.start_job("spared", "", lambda job: release.wait(60))
    session.delete_source(source)
    assert doomed.wait(60)
    assert session.running() == [spared]
    release.set()
    other_tab.refresh()
    assert other_tab.source == "digits"


def test_a_table_past_the_visitors_memory_is_refused(user):
    session = Session.resumed(Resources(user.session.resources.workspace, memory_bytes=2**20))
    assert len(session.data) == 90
    session.choose_source("synthetic")
    session.edit_options(knobs={"rows": 20_000})
    with pytest.raises(sv.StackvizError, match=r"0\.25 MB of memory"):
        session.start_run()
