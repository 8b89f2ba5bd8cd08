"""Prints a Markdown table of measurements, a line as each is made."""

import argparse
import platform
import sys
from pathlib import Path

import joblib
import psutil

from benchmarks import (
    automl,
    dashboard,
    default_stack,
    estimates,
    imported,
    models,
    reading,
    reasons,
    scale,
    searching,
    speed,
    tour,
)
from benchmarks.measuring import Bench, Figure, Row, Skipped, timed, warm_up

# To add a benchmark, write a function from a `Bench` to `Figures` and name it here.
ROWS: dict[str, Row] = {
    "experiment": speed.experiment,
    "busy": speed.busy,
    "dashboard": dashboard.dashboard,
    "autogluon": automl.autogluon,
    "autogluon-best": automl.autogluon_best,
    "find": automl.find,
    "default": default_stack.against_release,
    "forest": scale.forest,
    "growth": scale.growth,
    "reading": reading.reading,
    "led24": searching.led24,
    "subsets": searching.subsets,
    "blend": imported.blend,
    "not-nested": imported.noise,
    "estimate": estimates.estimates,
    "predicting": models.predicting,
    "refit": models.refit,
    "coverage": models.coverage,
    "reasons": reasons.real_tables,
    "reasons-wide": reasons.wide_tables,
    "tour": tour.tour,
    "views": tour.views,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Measure stackviz beside its peers.")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--data", type=Path, metavar="DIR", help="a folder of real tables")
    parser.add_argument("--autogluon", type=Path, metavar="PYTHON", help="an interpreter that has AutoGluon")
    parser.add_argument("--released", type=Path, metavar="DIR", help="a checkout of stackviz 0.1.0")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="runs behind each median (default: 3)")
    chosen = parser.parse_args()
    if unknown := [name for name in chosen.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")
    bench = Bench(chosen.data, chosen.autogluon, chosen.repeats, chosen.released)

    memory = psutil.virtual_memory().total / 1e9
    print(f"{joblib.cpu_count()} cores ({platform.machine()}), {memory:.0f} GB, Python {platform.python_version()}\n")
    print("| Measure | Value | Must | Goal | Standing | Detail |\n|---|---|---|---|---|---|")
    warm_up()
    for name in chosen.rows or ROWS:
        seconds, _ = timed(lambda name=name: report(name, bench))
        print(f"({name} took {seconds:.0f} s)", file=sys.stderr)


def report(name: str, bench: Bench) -> None:
    try:
        for figure in ROWS[name](bench):
            print(line(figure), flush=True)
    except Skipped as reason:
        print(f"| {name} | skipped | | | | {reason} |", flush=True)


def line(figure: Figure) -> str:
    value, must, goal = (
        "" if number is None else f"{float(f'{number:.3g}'):g}{figure.unit}"
        for number in (figure.value, figure.must, figure.goal)
    )
    return f"| {figure.measure} | {value} | {must} | {goal} | {figure.standing} | {figure.detail} |"


if __name__ == "__main__":
    main()
