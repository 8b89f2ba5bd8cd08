"""`stackviz blend`: other models' predictions in, the ones worth keeping and their blend out."""

from argparse import Namespace
from dataclasses import asdict

from stackviz.analysis.result import Result
from stackviz.analysis.search import Search
from stackviz.cli.arguments import typed_options
from stackviz.cli.outcome import as_json, show
from stackviz.cli.terminal import Printer, print_json, progress_bar
from stackviz.data import READ_FIELDS, Options, read
from stackviz.data.notes import count
from stackviz.errors import SettingError
from stackviz.export.files import check_outputs, write
from stackviz.export.model_file import save_model
from stackviz.export.tables import table_file, table_format
from stackviz.study.imported import Corrections, Layout, from_files
from stackviz.study.imported.blending import blend_of
from stackviz.study.stored import StoredStudy


def main(arguments: Namespace) -> None:
    """Import the files, search their models unless told which to blend, print the result and write the files."""
    check_outputs([arguments.output, arguments.save, arguments.report], inputs=arguments.files)
    format_ = table_format(arguments.output or "csv")
    reading = Options.given(typed_options(arguments, READ_FIELDS))
    imported = from_files(
        [read(file, reading) for file in arguments.files],
        Corrections(**typed_options(arguments, Corrections.model_fields)),
    )
    everyone = imported.result(arguments.meta or "pool", arguments.metric or "auto")
    if arguments.output and everyone.data.unlabelled is None:
        raise SettingError("-o writes the blend of test rows that have no truth, and these files hold none.")
    study = StoredStudy(everyone)
    found = None
    with progress_bar("Searching") as progress:
        stack = study.stack(arguments.keep)
        if not (arguments.keep or arguments.meta) and len(everyone.learners) > 1:
            found = study.search(None, progress)
            stack = found.smallest if arguments.smallest else found.best
        result = study.run(stack, progress)

    printer = Printer(errors=True)
    if arguments.output or arguments.save:
        model = study.fit(stack)
        if arguments.output:
            blend = blend_of(model, result, result.data.unlabelled, arguments.probability)
            write(arguments.output, table_file(blend.table, format_, exact=True).content)
            printer.line(f"Wrote the blend of {count(len(blend.table), 'row')} to {arguments.output}")
        if arguments.save:
            save_model(model, arguments.save)
            printer.line(f"Saved the combiner to {arguments.save}")
    if arguments.report:
        from stackviz.export.report import report  # Jinja and Plotly are slow to import

        report(result, arguments.report)
        printer.line(f"Wrote the report to {arguments.report}")
    _print(arguments, imported.layout, found, result)


def _print(arguments: Namespace, layout: Layout, found: Search | None, result: Result) -> None:
    if arguments.json:
        searched = found and {"best": found.best.names, "smallest": found.smallest.names, "score": found.score}
        about = {"layout": asdict(layout), "search": searched, "nested": False, "verdict_rows": result.lead_rows}
        print_json(as_json(result, None) | about)
        return
    printer = Printer()
    printer.line(f" {' '.join(layout.in_words())}", lead="Layout.")
    if found:
        offer = ""
        if not arguments.smallest and found.smallest.names != found.best.names:
            offer = " To blend only those, add --smallest."
        printer.line(f" {found.advice}{offer}", lead="Search.")
    printer.line()
    show(result, None)
