"""`stackviz predict`: new rows in, the same rows out with a prediction for each."""

import sys
from argparse import Namespace
from contextlib import nullcontext

from stackviz.cli.arguments import typed_options
from stackviz.cli.terminal import Printer, progress_bar
from stackviz.data import Options
from stackviz.data.notes import count
from stackviz.errors import SettingError
from stackviz.export.files import check_outputs, write
from stackviz.export.model_file import load_model
from stackviz.export.tables import table_file, table_format
from stackviz.study.scored import Scored


def main(arguments: Namespace) -> None:
    """Write the predictions to a file or to standard output, and the scores and notes to standard error."""
    check_outputs([arguments.output], inputs=[arguments.model, arguments.data])
    format_ = table_format(str(arguments.output or "csv"))
    scored = _scored(arguments)
    printer = Printer(errors=True)
    file = table_file(scored.table, format_, exact=arguments.submission)
    if arguments.output is None:
        sys.stdout.buffer.write(file.content)
        sys.stdout.flush()
    else:
        write(arguments.output, file.content)
        printer.line(f"Wrote {count(len(scored.table), 'row')} to {arguments.output}")
    if scored.scores is not None:
        printer.table(("against the file's target", "score"), list(scored.scores.items()))
    printer.notes((*scored.notes, *file.notes))


def _scored(arguments: Namespace) -> Scored:
    if arguments.submission and (arguments.each_learner or arguments.ranked):
        raise SettingError("A submission keeps the rows' order and one prediction. Drop --each-learner and --ranked.")
    if arguments.submission and arguments.reasons:
        raise SettingError("A submission has no room for reasons. Drop --reasons or --submission.")
    if not arguments.submission and (arguments.identifier or arguments.probability):
        raise SettingError("--id and --probability say what a submission holds. Add --submission.")
    reading = typed_options(arguments, Options.model_fields)
    model = load_model(arguments.model)
    if arguments.submission:
        return model.submission(arguments.data, arguments.identifier, arguments.probability, **reading)
    with progress_bar("Finding reasons") if arguments.reasons else nullcontext() as progress:
        return model.score_rows(
            arguments.data, arguments.each_learner, arguments.ranked, arguments.reasons, progress, **reading
        )
