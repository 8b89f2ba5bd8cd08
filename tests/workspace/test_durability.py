"""Kills, full disks, damage and rivals lose nothing that was saved."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

import stackviz as sv
from stackviz.data import Upload
from stackviz.workspace import FORMAT, Workspace
from stackviz.workspace.store import Store

# Another process, which adds uploads and is then killed with a file written and its transaction spilt to disk.
RIVAL = """
import os, sys
from stackviz.data import Upload
from stackviz.workspace import Workspace
from stackviz.workspace.store import Store

workspace = Workspace(sys.argv[1])
print("ready", flush=True)
for number in range(25):
    workspace.add_upload(Upload(f"theirs {number}", b"x" * 1000))
    workspace.delete([])
input()

def write_and_die(store, db, *file, write=Store.write):
    write(store, db, *file)
    db.execute("PRAGMA cache_size = 1")
    db.execute("UPDATE experiments SET note = ?", ["x" * 200_000])
    os.kill(os.getpid(), 9)

Store.write = write_and_die
workspace.add_upload(Upload("unfinished", b"y"))
"""


def test_a_second_process_and_its_death_in_mid_write_lose_nothing(bench):
    result, spec, source = bench.run()
    command = [sys.executable, "-c", RIVAL, bench.workspace.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rival:
        assert rival.stdout.readline() == "ready\n"
        saved = [bench.workspace.save(result, spec.but(data=f"mine {number}"), source) for number in range(25)]
        rival.communicate("\n")
    assert (bench.workspace.folder / "workspace.sqlite-journal").exists()
    assert len(bench.files("upload")) == 1 + 25 + 1

    workspace = bench.restarted().workspace
    assert workspace.experiments() == saved[::-1]
    assert workspace.open(saved[0].id).scores.equals(result.scores)
    assert [workspace.upload(one.id).name for one in workspace.sources()] == [
        *(f"theirs {number}" for number in reversed(range(25))),
        "patients.csv",
    ]
    assert len(bench.files("upload")) == 1 + 25


def test_threads_may_create_fill_and_empty_one_workspace_at_once(bench, tmp_path):
    result, spec, _ = bench.run()

    def work(number):
        workspace = Workspace(tmp_path / "new")
        saved = workspace.save(result, spec, workspace.add_upload(Upload(str(number), b"content")))
        if number % 2:
            workspace.delete_source(saved.source)
        return saved.id

    with ThreadPoolExecutor(6) as threads:
        ids = list(threads.map(work, range(12)))
    workspace = Workspace(tmp_path / "new")
    assert {one.id for one in workspace.experiments()} == set(ids[::2])
    assert all(workspace.open(id).learners == result.learners for id in ids[::2])


def test_a_disk_too_full_for_a_file_is_named_and_harms_nothing(bench, monkeypatch):
    saved, files, run = bench.save(), bench.files(), bench.run(["lda", "knn"])

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(sv.StackvizError, match="No space left"):
            bench.workspace.save(*run)
        assert (bench.workspace.experiments(), bench.files()) == ([saved], files)
        assert bench.restarted().workspace.open(saved.id).learners == ["lda", "tree"]
    assert bench.workspace.open(bench.workspace.save(*run).id).learners == ["lda", "knn"]


def test_a_disk_too_full_for_the_index_is_named_and_harms_nothing(bench, monkeypatch):
    saved, connect = bench.save(), Store._connect

    def cramped(store):
        (db := connect(store)).execute("PRAGMA max_page_count = 1")
        return db

    monkeypatch.setattr(Store, "_connect", cramped)
    with pytest.raises(sv.StackvizError, match="disk is full"):
        bench.workspace.update(saved.id, name="New", note="x" * 10_000)
    assert bench.restarted().workspace.experiments() == [saved]


@pytest.mark.parametrize("kind", ["upload", "data", "plan", "fits"])
@pytest.mark.parametrize("damage", ["flipped", "missing"])
def test_a_damaged_file_is_named_and_saving_again_mends_it(bench, kind, damage):
    saved = bench.workspace.update(bench.save().id, note="Keep me")
    content = bytearray((path := bench.files(kind)[0]).read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content) if damage == "flipped" else path.unlink()

    def read():
        return bench.workspace.open(saved.id).learners, bench.workspace.upload(saved.source)

    with pytest.raises(sv.StackvizError, match=f"{path.name} is missing or damaged"):
        read()
    assert bench.save() == saved
    assert read() == (["lda", "tree"], bench.upload)


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_index_is_named_and_the_files_are_left_alone(bench, content):
    bench.save()
    files = bench.files()
    (bench.workspace.folder / "workspace.sqlite").write_bytes(content)
    with pytest.raises(sv.StackvizError, match=r"index.*damaged"):
        bench.restarted()
    assert bench.files() == files


def test_a_newer_format_is_refused_and_left_alone(bench):
    bench.save()
    with closing(sqlite3.connect(index := bench.workspace.folder / "workspace.sqlite")) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = index.read_bytes()
    for attempt in (bench.restarted, bench.save):
        with pytest.raises(sv.StackvizError, match="newer stackviz"):
            attempt()
    assert index.read_bytes() == before


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(sv.StackvizError, match="folder cannot be made"):
        Workspace(tmp_path / "file")


def test_a_quota_holds_and_deleting_makes_room(bench):
    saved = bench.save()
    workspace = Workspace(bench.workspace.folder, quota_bytes=500_000)
    with pytest.raises(sv.StackvizError, match="workspace is full"):
        workspace.add_upload(Upload("large", bytes(500_000)))
    assert len(bench.files("upload")) == 1

    just_too_large = Upload("snug", bytes(500_000 - (workspace.folder / "workspace.sqlite").stat().st_size - 5000))
    with pytest.raises(sv.StackvizError, match="workspace is full"):
        workspace.add_upload(just_too_large)
    workspace.delete([saved.id])
    assert workspace.upload(workspace.add_upload(just_too_large)) == just_too_large


@pytest.mark.parametrize("what", ["experiment", "dataset"])
def test_deleting_works_on_a_full_disk(bench, monkeypatch, what):
    """The disk is full to the byte, and a transaction needs room for a journal as large as the index."""
    saved = bench.save()
    folder = bench.workspace.folder
    shutil.rmtree(folder / "stackviz-cache")
    writing = Store.writing

    def used():
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    capacity = used()

    @contextmanager
    def cramped(store):
        with writing(store) as db:
            yield db
            if db.total_changes and capacity - used() + journal_bytes() < (folder / "workspace.sqlite").stat().st_size:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def journal_bytes():
        return sum(path.stat().st_size for path in folder.glob("*-journal"))

    monkeypatch.setattr(Store, "writing", cramped)
    with pytest.raises(sv.StackvizError, match="No space left"):
        bench.workspace.update(saved.id, note="No room for this")
    if what == "dataset":
        bench.workspace.delete_source(saved.source)
    else:
        bench.workspace.delete(saved.id)
        bench.workspace.remove_deleted()
    assert (bench.workspace.experiments(), bench.files("fits")) == ([], [])
