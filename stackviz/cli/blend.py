"""`stackviz blend`: other models' predictions in, the ones worth keeping and their blend out."""

from argparse import Namespace
from dataclasses import asdict

from stackviz.analysis.result import Result
from stackviz.analysis.search import Search
from stackviz.cli.bar import watched
from stackviz.cli.given import check_outputs, given
from stackviz.cli.outcome import as_json, show
from stackviz.cli.terminal import Page, print_json
from stackviz.data import READ_FIELDS, Options, read
from stackviz.data.notes import count
from stackviz.errors import SettingError
from stackviz.export.files import write
from stackviz.export.model_file import save_model
from stackviz.export.tables import table_file, table_format
from stackviz.study.imported import Corrections, Layout, from_files
from stackviz.study.imported.blending import blend_of
from stackviz.study.stored import StoredStudy


def main(arguments: Namespace) -> None:
    """Import the files, search their models unless told which to blend, print the result and write the files."""
    check_outputs([arguments.output, arguments.save, arguments.report], inputs=arguments.files)
    format_ = table_format(arguments.output or "csv")
    reading = Options.given(given(arguments, READ_FIELDS))
    imported = from_files(
        [read(file, reading) for file in arguments.files], Corrections(**given(arguments, Corrections.model_fields))
    )
    everyone = imported.result(arguments.meta or "pool", arguments.metric or "auto")
    if arguments.output and everyone.data.unlabelled is None:
        raise SettingError("-o writes the blend of test rows that have no truth, and these files hold none.")
    study = StoredStudy(everyone)
    found = None
    with watched("Searching") as progress:
        stack = study.stack(arguments.keep)
        if not (arguments.keep or arguments.meta) and len(everyone.learners) > 1:
            found = study.search(None, progress)
            stack = found.smallest if arguments.smallest else found.best
        result = study.run(stack, progress)

    page = Page(errors=True)
    if arguments.output or arguments.save:
        model = study.fit(stack)
        if arguments.output:
            blend = blend_of(model, result, result.data.unlabelled, arguments.probability)
            write(arguments.output, table_file(blend.table, format_, exact=True).content)
            page.line(f"Wrote the blend of {count(len(blend.table), 'row')} to {arguments.output}")
        if arguments.save:
            save_model(model, arguments.save)
            page.line(f"Saved the combiner to {arguments.save}")
    if arguments.report:
        from stackviz.export.report import report  # Jinja and Plotly are slow to import

        report(result, arguments.report)
        page.line(f"Wrote the report to {arguments.report}")
    _print(arguments, imported.layout, found, result)


def _print(arguments: Namespace, layout: Layout, found: Search | None, result: Result) -> None:
    if arguments.json:
        searched = found and {"best": found.best.names, "smallest": found.smallest.names, "score": found.score}
        about = {"layout": asdict(layout), "search": searched, "nested": False, "verdict_rows": result.lead_rows}
        print_json(as_json(result, None) | about)
        return
    page = Page()
    page.line(f" {' '.join(layout.in_words())}", lead="Layout.")
    if found:
        offer = (
            ""
            if arguments.smallest or found.smallest.names == found.best.names
            else " To blend only those, add --smallest."
        )
        page.line(f" {found.advice}{offer}", lead="Search.")
    page.line()
    show(result, None)
