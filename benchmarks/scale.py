"""The default stack on long tables."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from threading import Event, Thread

import psutil
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

import stackviz as sv
from benchmarks.measuring import Bench, Figure, Figures, synthetic, timed, warm_up


def forest(_: Bench) -> Figures:
    """Run once, since the peer takes a minute or more. Both cross-validate on all the rows."""
    data = synthetic(100_000)
    ours, scores = timed(lambda: sv.Study(data, test_size=0).run().scores)
    peer = RandomForestClassifier(random_state=0, n_jobs=-1)
    theirs, folds = timed(lambda: cross_val_score(peer, data.features, data.y, cv=5))
    detail = f"{ours:.1f} s against {theirs:.1f} s"
    yield Figure("Default stack against one forest, 100,000 × 20: times faster", theirs / ours, "×", detail, 1, 2)
    accuracy = scores.cv_accuracy["stack"]
    detail = f"{accuracy:.2%} against {folds.mean():.2%}"
    yield Figure("Its lead in accuracy", 100 * (accuracy - folds.mean()), " points", detail, 0)


def growth(_: Bench) -> Figures:
    (short, small), (long, large) = (_in_a_fresh_process(rows) for rows in (100_000, 1_000_000))
    name = "From 100,000 to 1,000,000 rows"
    yield Figure(f"{name}: time", long / short, "×", f"{short:.1f} s to {long:.1f} s", 12, 10, True)
    detail = f"{small / 1e9:.2f} GB to {large / 1e9:.2f} GB, workers included"
    yield Figure(f"{name}: peak memory", large / small, "×", detail, 12, 10, True)


def _in_a_fresh_process(rows: int) -> tuple[float, int]:
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(_seconds_and_peak, rows).result()


def _seconds_and_peak(rows: int) -> tuple[float, int]:
    data, done, sizes = synthetic(rows), Event(), []
    warm_up()
    family = [psutil.Process(), *psutil.Process().children()]

    def watch() -> None:
        while not done.wait(0.05):
            sizes.append(sum(process.memory_info().rss for process in family))

    Thread(target=watch, daemon=True).start()
    seconds, _ = timed(lambda: sv.Study(data).run().scores)
    done.set()
    return seconds, max(sizes)
