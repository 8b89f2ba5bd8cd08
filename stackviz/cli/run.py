"""`stackviz run`: score a stack, then write its report and its model."""

from argparse import Namespace

from stackviz.analysis.result import Result
from stackviz.analysis.threshold import Threshold
from stackviz.cli.bar import watched
from stackviz.cli.experiment import spec_of, stack_of
from stackviz.cli.given import check_outputs
from stackviz.cli.outcome import as_json, show
from stackviz.cli.terminal import Page, print_json
from stackviz.data import load
from stackviz.errors import SettingError
from stackviz.study import Study


def main(arguments: Namespace) -> None:
    spec = spec_of(arguments)
    if arguments.alone and arguments.save is None:
        raise SettingError("--alone says what --save keeps. Add --save MODEL.")
    check_outputs([arguments.report, arguments.save], inputs=[spec.data, arguments.config])
    data = load(spec.data, **dict(spec.options))
    if spec.threshold and len(data.classes) != 2:
        raise SettingError(f"A threshold needs two classes, and {data.target!r} has {len(data.classes)}.")
    study = Study(data, **dict(spec.design), n_jobs=arguments.jobs, scheduler=arguments.scheduler)
    start = spec.stack or study.default_stack
    stack = stack_of(arguments, start)

    with watched("Scoring") as progress:
        untouched = spec.stack is None and stack == start  # then the study notes why it chose these learners
        result = study.run(None if untouched else stack, progress, arguments.skip_failed)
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
    """Jinja, Plotly and skops are imported only by the runs that need them."""
    if arguments.report:
        from stackviz.export.report import report

        report(result, arguments.report, threshold)
        Page(errors=True).line(f"Wrote the report to {arguments.report}")
    if arguments.save:
        from stackviz.export.model_file import save_model

        kept = result.verdict.alone if arguments.alone else result.stack
        with watched("Training on all rows") as progress:
            save_model(study.fit(kept, threshold, progress), arguments.save)
        Page(errors=True).line(f"Saved {kept}, trained on all {len(study.data):,} rows, to {arguments.save}")
