"""`stackviz run`: score a stack, then write its report and its model."""

from argparse import Namespace
from contextlib import suppress

from stackviz.analysis.result import Result
from stackviz.analysis.threshold import Threshold, require_two_classes
from stackviz.cli.experiment import spec_of, stack_of
from stackviz.cli.outcome import as_json, show
from stackviz.cli.terminal import Printer, print_json, progress_bar
from stackviz.data import load
from stackviz.errors import SettingError
from stackviz.export.files import check_outputs, write
from stackviz.export.tables import table_file, table_format
from stackviz.learners.stack import Stack
from stackviz.study import Study
from stackviz.study.training_rows import rows_warning


def main(arguments: Namespace) -> None:
    """Check what can be checked, score the stack, print the result and write the files."""
    spec = spec_of(arguments)
    if (arguments.alone or arguments.without_rows) and arguments.save is None:
        option = "--alone" if arguments.alone else "--without-rows"
        raise SettingError(f"{option} says what --save keeps. Add --save MODEL.")
    check_outputs(
        [arguments.report, arguments.save, arguments.out_of_fold], inputs=[spec.data, spec.test, arguments.config]
    )
    table_format(arguments.out_of_fold or "csv")  # refuses an unknown suffix before the run
    data = load(spec.data, test=spec.test, **dict(spec.options))
    if spec.threshold:
        require_two_classes(data)
    study = Study(data, **dict(spec.design), n_jobs=arguments.jobs, scheduler=arguments.scheduler)
    starting_stack = spec.stack or study.default_stack
    stack = stack_of(arguments, starting_stack)

    with progress_bar("Scoring") as progress:
        is_default = spec.stack is None and stack == starting_stack  # then the study notes why it chose these learners
        result = study.run(None if is_default else stack, progress, arguments.skip_failed)
    decision = result.threshold(spec.threshold) if spec.threshold else None
    try:
        if arguments.json:
            print_json(as_json(result, decision))
        else:
            show(result, decision)
    except BrokenPipeError:  # as under `| head`: the files are still wanted
        _write_files(arguments, study, result, spec.threshold)
        raise
    _write_files(arguments, study, result, spec.threshold)


def _write_files(arguments: Namespace, study: Study, result: Result, threshold: Threshold | None) -> None:
    """Jinja and Plotly are imported only by the runs that need them."""
    if arguments.out_of_fold:
        write(arguments.out_of_fold, table_file(result.out_of_fold(), arguments.out_of_fold).content)
        Printer(errors=True).line(f"Wrote the out-of-fold predictions to {arguments.out_of_fold}")
    if arguments.report:
        from stackviz.export.report import report

        report(result, arguments.report, threshold)
        Printer(errors=True).line(f"Wrote the report to {arguments.report}")
    if arguments.save:
        _save_model(arguments, study, result.verdict.alone if arguments.alone else result.stack, threshold)


def _save_model(arguments: Namespace, study: Study, stack: Stack, threshold: Threshold | None) -> None:
    """Train and save the stack, and say whether the file holds training rows."""
    from stackviz.export.model_file import save_model

    notes = []
    with progress_bar("Training on all rows") as progress:
        model = study.fit(stack, threshold, progress)
        model.all_trained(progress)
        if arguments.without_rows and model.learners_holding_rows():
            without = study.without_rows(model, progress)
            model = study.fit(without.stack, threshold, progress)
            notes.append(without.sentence)
        elif warning := rows_warning(model):
            notes.append(warning)
            with suppress(SettingError):  # no learner would be left
                notes.append(f"{study.without_rows(model, progress)} To save that stack, add --without-rows.")
        save_model(model, arguments.save)
    printer = Printer(errors=True)
    printer.line(f"Saved {model.stack}, trained on all {len(study.data):,} rows, to {arguments.save}")
    printer.notes(notes)
