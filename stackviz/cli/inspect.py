"""`stackviz inspect`: how a table is read, before any learner sees it."""

from argparse import Namespace

from stackviz.analysis.profile import class_counts
from stackviz.cli.arguments import typed_options
from stackviz.cli.terminal import Printer, print_json
from stackviz.data import SEPARATORS, Column, Dataset, Options, Reading, interpret, read
from stackviz.data.notes import count

MAX_COLUMNS = 200  # shown in the table; the JSON has them all
N_SHOWN_VALUES = 4


def main(arguments: Namespace) -> None:
    """Print the table's target, columns and notes, as text or as JSON."""
    options = Options(**typed_options(arguments, Options.model_fields))
    raw = read(arguments.data, options)
    data = interpret(raw, options, test=arguments.test)
    if not arguments.json:
        _show(data, raw.reading)
        return
    fields = {"name", "role", "missing", "reason"}
    print_json(
        {
            "rows": len(data),
            "target": data.target,
            "task": str(data.task),
            "classes": _class_sizes(data),
            "positive": data.classes[data.positive] if data.classes else None,
            "target_summary": None if data.classes else _target_summary(data),
            "columns": [column.model_dump(include=fields) for column in data.schema.columns],
            "reading": raw.reading.model_dump() | {"decimal": _decimal_mark(data)},
            "notes": data.notes,
        }
    )


def summary(data: Dataset) -> str:
    """The data in one line, to follow its name."""
    features = count(len(data.schema.features), "feature")
    aim = f"{len(data.classes)} classes of" if data.classes else "regression on"
    return f": {count(len(data), 'row')}, {features}, {aim} {data.target!r}"


def _show(data: Dataset, reading: Reading) -> None:
    printer = Printer()
    columns = data.schema.columns
    printer.line(summary(data), lead=data.name)
    if reading.format != "builtin":
        printer.line(f"Read as {', '.join(_guesses_in_words(reading, _decimal_mark(data)))}.")
    if data.classes:
        sizes = _class_sizes(data).items()
        printer.table(("class", "rows", "share"), [(label, size, f"{size / len(data):.1%}") for label, size in sizes])
    else:
        figures = _target_summary(data)
        printer.table(("target", *figures), [(data.target, *(f"{figure:,.7g}" for figure in figures.values()))])
    printer.table(
        ("column", "role", "missing", "values", "why"),
        [(one.name, one.role, one.missing, _values(one), one.reason) for one in columns[:MAX_COLUMNS]],
    )
    if len(columns) > MAX_COLUMNS:
        printer.line(f"... and {len(columns) - MAX_COLUMNS:,} more. --json lists them all.")
    printer.notes(data.notes)


def _class_sizes(data: Dataset) -> dict[str, int]:
    return {str(label): size for label, size in class_counts(data).items()} if data.classes else {}


def _target_summary(data: Dataset) -> dict[str, float]:
    values = data.frame[data.target].agg(["min", "median", "mean", "max", "std"])
    return {str(name): float(figure) for name, figure in values.items()}


def _decimal_mark(data: Dataset) -> str:
    """Each column has its own. A comma is the one worth telling, if any column has it."""
    return "," if any(column.decimal == "," for column in data.schema.columns) else "."


def _guesses_in_words(reading: Reading, decimal: str) -> list[str]:
    """Each guess under the name of the option that corrects it."""
    names = {mark: name for name, mark in SEPARATORS.items()}
    guesses: dict[str, object] = {
        "from": reading.compression,
        "encoding": reading.encoding,
        "separator": names.get(reading.separator or "", reading.separator),
        "sheet": reading.sheet and f"{reading.sheet!r} of {list(reading.sheets)}",
        "skip-rows": reading.skip_rows,
    }
    if not reading.typed:
        guesses["decimal"] = repr(decimal)
        guesses["header"] = "yes" if reading.header else "no"
    return [reading.format, *(f"{name} {guess}" for name, guess in guesses.items() if guess)]


def _values(column: Column) -> str:
    if column.usual:
        return "mostly {:.5g} to {:.5g}".format(*column.usual)
    shown = ", ".join(column.categories[:N_SHOWN_VALUES])
    n_more = len(column.categories) - N_SHOWN_VALUES
    return f"{shown} and {n_more:,} more" if n_more > 0 else shown
