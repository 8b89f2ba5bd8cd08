"""`stackviz predict`: new rows in, the same rows out with a prediction for each."""

import sys
from argparse import Namespace

from stackviz.cli.given import check_outputs, given
from stackviz.cli.terminal import Page
from stackviz.data import Options
from stackviz.data.notes import count
from stackviz.export.files import write
from stackviz.export.model_file import load_model
from stackviz.export.tables import table_file, table_format


def main(arguments: Namespace) -> None:
    check_outputs([arguments.output], inputs=[arguments.model, arguments.data])
    format_ = table_format(str(arguments.output or "csv"))
    reading = given(arguments, Options.model_fields)
    scored = load_model(arguments.model).score_rows(arguments.data, arguments.each_learner, arguments.ranked, **reading)
    page = Page(errors=True)
    file = table_file(scored.table, format_)
    if arguments.output is None:
        sys.stdout.buffer.write(file.content)
        sys.stdout.flush()
    else:
        write(arguments.output, file.content)
        page.line(f"Wrote {count(len(scored.table), 'row')} to {arguments.output}")
    if scored.scores is not None:
        page.table(("against the file's labels", "score"), list(scored.scores.items()))
    page.notes((*scored.notes, *file.notes))
