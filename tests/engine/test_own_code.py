"""A user's estimator is scored with its code as it is now, whatever the cache and warm workers have seen before."""

import importlib
import importlib.util
import sys

import pytest

import stackviz as sv
from stackviz.engine.pool import LocalBackend
from stackviz.engine.scheduler import Scheduler, WorkItem
from stackviz.learners.own_code import fingerprint
from tests.engine.tables import blobs, study_of

# On iris, the second column alone gives about 55% and all four about 95%.
WEAK, STRONG = "[1]", "[0, 1, 2, 3]"
ESTIMATOR = """
from sklearn.naive_bayes import GaussianNB
{}
class Mine(GaussianNB):
    def fit(self, X, y): return super().fit(X.iloc[:, columns()], y)
    def predict_proba(self, X): return super().predict_proba(X.iloc[:, columns()])
"""
WAYS = {
    "function": "def columns(): return COLUMNS",
    "global": "CHOSEN = COLUMNS\ndef columns(): return CHOSEN",
    "cached": "import functools\n@functools.cache\ndef columns(): return COLUMNS",
    "other module": "import edited_helper\ndef columns(): return edited_helper.CHOSEN",
    "folder": "import edited_folder.helper\ndef columns(): return edited_folder.helper.CHOSEN",
    "will not load": "class Odd:\n    def __reduce__(self): return int, ('x',)\n"
    "ODD = Odd()\ndef columns(): return ODD and COLUMNS",
    "late import": "def columns():\n    from edited_helper import CHOSEN\n    return CHOSEN",
    "lock": "import threading\nLOCK = threading.Lock()\ndef columns():\n    with LOCK: return COLUMNS",
}


@pytest.fixture(scope="module")
def pool():
    return Scheduler(LocalBackend())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "edited_folder").mkdir()
    yield tmp_path
    for name in ("edited", "edited_helper", "edited_folder", "edited_folder.helper", "plugin"):
        sys.modules.pop(name, None)


def reloaded(folder, source, name="edited"):
    (folder / f"{name.replace('.', '/')}.py").write_text(source)
    importlib.invalidate_caches()
    return vars(importlib.reload(importlib.import_module(name)))


def by_path(folder, source):
    path = folder / "elsewhere" / "plugin.py"
    path.parent.mkdir(exist_ok=True)
    path.write_text(source)
    spec = importlib.util.spec_from_file_location("plugin", path)
    module = sys.modules["plugin"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return vars(module)


def in_a_notebook(_folder, source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace


def accuracy(study, estimator):
    return study.run(sv.Stack([("mine", estimator)], "mean")).fold_scores("accuracy")["mine"].mean()


@pytest.mark.parametrize(
    ("load", "way"), [*((reloaded, way) for way in WAYS), (by_path, "function"), (in_a_notebook, "function")]
)
def test_an_edited_estimator_is_scored_with_its_new_code(pool, folder, load, way):
    study = sv.Study(sv.load("iris"), folds=2, n_jobs=1, scheduler=pool)
    scores = []
    for columns in (WEAK, STRONG):
        reloaded(folder, f"CHOSEN = {columns}", "edited_helper")
        reloaded(folder, f"CHOSEN = {columns}", "edited_folder.helper")
        source = ESTIMATOR.format(WAYS[way].replace("COLUMNS", columns))
        scores.append(accuracy(study, load(folder, source)["Mine"]()))
    assert scores[0] < 0.7 < 0.9 < scores[1]


@pytest.mark.parametrize("on_workers", [False, True])
def test_unchanged_code_is_not_fitted_again(pool, folder, on_workers):
    mine = reloaded(folder, ESTIMATOR.format(f"def columns(): return {STRONG}"))["Mine"]
    study = sv.Study(sv.load("iris"), folds=2, n_jobs=1, scheduler=pool if on_workers else None)
    accuracy(study, mine())
    count = study.fit_count
    accuracy(study, mine())
    assert study.fit_count == count
    assert fingerprint(mine()) != fingerprint(mine(var_smoothing=1))


def test_a_class_that_comes_back_from_a_worker_is_the_original_and_still_follows_its_globals(pool):
    notebook = in_a_notebook(None, "LEVEL = 1\nclass Mine:\n    def level(self): return LEVEL")
    work_item = WorkItem(None, lambda member, _table: member(), notebook["Mine"], ())
    ((_, answer),) = pool.run([work_item], study_of(blobs()).table, 1, sv.Progress().stop)
    notebook["LEVEL"] = 2
    assert type(answer) is notebook["Mine"]
    assert answer.level() == 2
