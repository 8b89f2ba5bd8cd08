"""`stackviz learners`: every name that the other commands take, and the settings for `--set`."""

from argparse import Namespace

from stackviz.analysis.metrics import METRICS
from stackviz.cli.terminal import Printer
from stackviz.data import BUILTINS
from stackviz.learners.catalogue import catalogue_for
from stackviz.learners.combiners import COMBINERS
from stackviz.learners.entry import Entry


def main(arguments: Namespace) -> None:
    """Print the learners of each task, the combiners, the metrics and the built-in datasets."""
    printer = Printer()
    for task in ("classification", "regression"):
        printer.line(": each can also be the meta learner.", lead=f"Learners for {task}")
        rows = [_row(entry) for entry in catalogue_for(task).values()]
        printer.table(("key", "what it does", "settings and their defaults"), rows)
        printer.line()
    printer.line("--set also takes the further settings of a learner's estimator, such as lightgbm.num_leaves=15.")
    printer.line()
    printer.line(": meta learners that only weigh the learners.", lead="Combiners")
    printer.table(("key", "what it does"), [(key, combiner.description) for key, combiner in COMBINERS.items()])
    printer.line()
    printer.line(": for --metric.", lead="Metrics")
    printer.table(("key", "what it measures"), [(key, metric.description) for key, metric in METRICS.items()])
    printer.line()
    printer.line(": use one in place of a file.", lead="Built-in datasets")
    printer.table(("name", "what it holds"), [(name, builtin.description) for name, builtin in BUILTINS.items()])


def _row(entry: Entry) -> tuple[str, str, str]:
    settings = " ".join(f"{name}={value}" for name, value in entry.defaults.items())
    return entry.key, f"{entry.description} {entry.problem or ''}".strip(), settings
