"""What can be typed. An option that is left out is None, and its `dest` is the name of the field that it sets."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterable, Sequence
from typing import Any

from stackviz import __version__
from stackviz.cli import manual

_DATA = "a CSV, Excel, Parquet, Stata, SPSS or ARFF file, zipped or not; or a built-in dataset"
_SCHEDULER = "run the fits on the Dask cluster at this address"


def parse(argv: Sequence[str] | None) -> Namespace:
    """The options of a command line. `plugins` holds those named before the command, then those named after it."""
    arguments = parser().parse_args(argv)
    before = arguments.plugins or []
    after = vars(arguments).pop("command_plugins", None) or []
    arguments.plugins = before + after
    return arguments


def typed_options(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of these options that were typed, as the package takes them: NAME=VALUE pairs become dictionaries.

    >>> typed_options(parse(["run", "--role", "zip=category", "--gap", "age=-1"]), ["target", "roles", "gaps"])
    {'roles': {'zip': 'category'}, 'gaps': {'age': ['-1']}}
    """
    typed = {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
    for name in typed.keys() & {"roles", "knobs"}:
        typed[name] = dict(typed[name])
    if pairs := typed.get("gaps"):
        typed["gaps"] = {column: [mark for own, mark in pairs if own == column] for column, _ in pairs}
    return typed


def parser() -> ArgumentParser:
    """The parser of every command, with its help."""
    top = ArgumentParser(
        prog="stackviz",
        description="See whether stacking helps on your data, and why.\nWith no command, open the dashboard.",
        epilog=manual.MAIN,
        formatter_class=RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"stackviz {__version__}")
    _add_dashboard_options(top)
    commands = top.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    def command(name: str, summary: str, examples: str | None = None) -> ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, epilog=examples, formatter_class=RawDescriptionHelpFormatter
        )

    _add_inspect_options(command("inspect", "show how a table is read, and the role of each column", manual.INSPECT))
    _add_run_options(command("run", "score a stack against its learners", manual.RUN))
    _add_predict_options(command("predict", "predict new rows with a saved model", manual.PREDICT))
    _add_blend_options(command("blend", "compare and blend other models' out-of-fold predictions", manual.BLEND))
    command("learners", "list the learners with their settings, the metrics and the built-in datasets")
    _add_plugin_option(top, "plugins")
    for name in ("run", "predict", "learners"):
        _add_plugin_option(commands.choices[name], "command_plugins")
    return top


def _add_dashboard_options(command: ArgumentParser) -> None:
    add = command.add_argument_group("dashboard").add_argument
    add("--port", type=int, metavar="N", help="the port to listen on (default: the first free from 8501)")
    add("--host", metavar="H", help="the address to listen on (default: this machine only)")
    add("--no-browser", dest="browser", action="store_false", help="do not open a browser")
    add("--workspace", metavar="DIR", help="where datasets and experiments are kept")
    add("--shared", action="store_true", help="serve several people, each with their own data")
    add("--scheduler", metavar="ADDRESS", help=_SCHEDULER)


def _add_plugin_option(command: ArgumentParser, dest: str) -> None:
    about = "a Python file that adds your own learners with sv.register; repeat for more"
    command.add_argument("--plugin", dest=dest, action="append", metavar="FILE.py", help=about)


def _add_inspect_options(command: ArgumentParser) -> None:
    command.usage = "%(prog)s DATA [options]"
    command.add_argument("data", metavar="DATA", help=_DATA)
    command.add_argument("--json", action="store_true", help="print JSON")
    _add_column_options(command)
    _add_reading_options(command)


def _add_run_options(command: ArgumentParser) -> None:
    command.usage = "%(prog)s DATA [options]"
    command.add_argument("data", metavar="DATA", nargs="?", help=_DATA)
    command.add_argument("--config", metavar="FILE", help="an experiment as JSON; other options overrule it")

    add = command.add_argument_group("stack").add_argument
    add("--learners", type=_keys, metavar="A,B,C", help="base learners (default: chosen for the table's size)")
    add("--meta", metavar="KEY", help="the meta learner: a combiner or any learner (default: pool)")
    settings = "one setting, such as forest.max_depth=8, or meta.C=0.1 for the meta learner; repeat for more"
    add("--set", type=_pair, action="append", metavar="LEARNER.SETTING=VALUE", help=settings)
    add(
        "--features",
        choices=("probabilities", "labels"),
        help="what the meta learner is shown of each classifier (default: probabilities)",
    )
    add(
        "--final",
        choices=("refit", "average"),
        help="predict new rows by a refit, or by the fold models (default: refit)",
    )
    add("--passthrough", action=BooleanOptionalAction, help="show the meta learner the original columns too")
    add("--threshold", metavar="RULE", help="when to predict the positive class; see below")

    add = command.add_argument_group("splits and scores").add_argument
    add("--folds", metavar="K", help="2 to 20, or loo for leave one out (default: 5)")
    add("--test-size", type=float, metavar="F", help="the share of test rows, 0 for none (default: 0.25)")
    add("--seed", type=int, metavar="N", help="for splits and learners (default: 0)")
    add("--blend", action=BooleanOptionalAction, help="train the meta learner on one holdout, in place of every fold")
    add("--balanced", action=BooleanOptionalAction, help="weight every class equally")
    add("--copies", choices=("auto", "together", "apart"), help="whether equal rows stay on one side of a split")
    metrics = "such as log_loss or mae (default: accuracy; roc_auc for skewed classes; rmse for a number)"
    add("--metric", metavar="NAME", help=metrics)
    add("--margin", type=float, metavar="F", help="a difference too small to matter (default: 0.005, or 1%% of a loss)")

    add = command.add_argument_group("work").add_argument
    add("--jobs", type=int, default=-1, metavar="N", help="how many workers (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help=_SCHEDULER)
    add("--skip-failed", action="store_true", help="go on without a learner that fails")

    add = command.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON, with every metric")
    add("--report", metavar="PAGE.html", help="write a report that works offline")
    add("--out-of-fold", metavar="OUT.csv", help="write every model's held-out predictions, the fold and the truth")
    add("--save", metavar="MODEL", help="train the stack on all rows and save it")
    add("--alone", action="store_true", help="with --save: the best single learner in place of the stack")
    add("--without-rows", action="store_true", help="with --save: leave out the learners that hold training rows")
    _add_column_options(command)
    _add_reading_options(command)


def _add_predict_options(command: ArgumentParser) -> None:
    command.usage = "%(prog)s MODEL DATA [options]"
    add = command.add_argument
    add("model", metavar="MODEL", help="a file from `stackviz run --save` or the dashboard")
    add("data", metavar="DATA", help=_DATA)
    add("-o", "--output", metavar="OUT", help="a .csv, .xlsx or .parquet file (default: CSV on standard output)")
    add("--each-learner", action="store_true", help="add each learner's prediction and probabilities")
    add("--ranked", action="store_true", help="put the likeliest rows first, or the highest numbers")
    add("--reasons", type=int, default=0, metavar="N", help="add the N columns that moved each prediction most")
    add("--submission", action="store_true", help="write only the identifier and the prediction, named like the target")
    add("--id", dest="identifier", metavar="COL", help="with --submission: the identifier (default: guessed)")
    add("--probability", action="store_true", help="with --submission: probabilities in place of classes")
    _add_reading_options(command)


def _add_blend_options(command: ArgumentParser) -> None:
    command.usage = "%(prog)s FILE [FILE ...] [options]"
    command.add_argument("files", metavar="FILE", nargs="+", help="one table of predictions, or a file for each model")

    add = command.add_argument_group("layout (recognised unless given)").add_argument
    add("--target", metavar="COL", help="the column of the truth")
    add("--task", choices=("classification", "regression"), help="whether the truth holds classes or a number")
    add("--positive", metavar="LABEL", help="the class that curves, thresholds and recall are about")
    add("--model", dest="models", action="append", metavar="COL", help="a column of predictions; repeat for more")
    add("--fold", metavar="COL", help="each row's fold, where -1 marks a test row")
    add("--test-column", dest="test", metavar="COL", help="a column that marks the test rows with 1, true or test")
    add("--id", dest="identifier", metavar="COL", help="the identifier, on which several files are joined")
    add("--group", metavar="COL", help="equal values mark rows that depend on each other")
    add("--weight", metavar="COL", help="weigh the rows by this column")

    add = command.add_argument_group("blend (searched for unless --keep or --meta is given)").add_argument
    add("--smallest", action="store_true", help="take the fewest models that do as well")
    add("--keep", type=_names, metavar="A,B", help="the models to blend")
    add("--meta", metavar="KEY", help="pool, mlr, greedy, mean or vote (default: pool)")
    add("--metric", metavar="NAME", help="such as log_loss or mae")

    add = command.add_argument_group("output").add_argument
    add("-o", "--output", metavar="OUT", help="write the blend of the test rows that have no truth, as a submission")
    add("--probability", action="store_true", help="with -o: probabilities in place of classes")
    add("--save", metavar="MODEL", help="save the combiner, for `stackviz predict`")
    add("--report", metavar="PAGE.html", help="write a report that works offline")
    add("--json", action="store_true", help="print JSON, with every metric")
    _add_reading_options(command)


def _add_column_options(command: ArgumentParser) -> None:
    add = command.add_argument_group("columns (guessed unless given)").add_argument
    add("--target", metavar="COL", help="the column to predict")
    add("--task", choices=("classification", "regression"), help="whether the target holds classes or a number")
    ranges = "cut a number target into N ranges of equal rows, or at edges such as 100,250 (one edge: 100,)"
    add("--ranges", type=_ranges, metavar="N|A,B", help=ranges)
    add("--weight", metavar="COL", help="weigh the rows by this column, in training and in scores")
    add("--test", metavar="FILE", help="take the test rows from a second table")
    add("--group", metavar="COL", help="keep rows with equal values on one side of every split")
    add("--time", metavar="COL", help="split in the order of this column")
    add("--no-group", dest="group", action="store_const", const=False, help="do not guess a column to group by")
    add("--no-time", dest="time", action="store_const", const=False, help="do not guess a time order")
    add("--ignore", action="append", metavar="COL", help="hide a column from the learners; repeat for more")
    roles = "what a column is: number, category, date, text or ignored; repeat for more"
    add("--role", dest="roles", type=_pair, action="append", metavar="COL=ROLE", help=roles)
    gaps = "what else marks a missing value in a column, such as age=-999; repeat for more"
    add("--gap", dest="gaps", type=_pair, action="append", metavar="COL=TEXT", help=gaps)
    add("--positive", metavar="LABEL", help="the class that curves, thresholds and recall are about")
    add("--no-label", action="append", metavar="TEXT", help="a spelling in the target that means no label")
    knobs = "a setting of a generated dataset, such as rows=5000"
    add("--knob", dest="knobs", type=_pair, action="append", metavar="NAME=VALUE", help=knobs)


def _add_reading_options(command: ArgumentParser) -> None:
    add = command.add_argument_group("reading (guessed unless given)").add_argument
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    add("--separator", metavar="SEP", help="one character, or comma, semicolon, tab, pipe or space")
    add("--quote", metavar="CHAR", help="the character around cells that hold the separator; '' for none")
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--skip-rows", type=int, metavar="N", help="how many rows lie above the table")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--dayfirst", action=BooleanOptionalAction, help="whether 01/02/2024 is the 1st of February")


def _keys(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _names(text: str) -> list[str]:
    """Unlike keys, names may hold spaces."""
    return [name.strip() for name in text.split(",")]


def _ranges(text: str) -> int | list[float]:
    try:
        return int(text) if text.isdigit() else [float(edge) for edge in _keys(text)]
    except ValueError:
        raise ArgumentTypeError(f"expected a count such as 4, or edges such as 100,250; got {text!r}") from None


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise ArgumentTypeError(f"expected NAME=VALUE; got {text!r}")
    return name, value
