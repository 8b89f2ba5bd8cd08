"""The command line. Each command is the `main` of the module of its name.

Whatever is slow to import is imported only once it is needed, so that `--help` is quick.
"""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from stackviz.cli.arguments import parse
from stackviz.errors import StackvizError

EXIT_MISTAKE = 2
EXIT_INTERRUPTED = 130  # what a shell reports for SIGINT
EXIT_BROKEN_PIPE = 141  # and for SIGPIPE

MAX_EARLY_WORKERS = 4  # the rest are started once there is work for them


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default this process's own, and give its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a letter of some label
    try:
        _run_command(parse(argv))
        sys.stdout.flush()
    except StackvizError as error:
        from stackviz.cli.terminal import printable

        print(f"stackviz: {printable(error)}", file=sys.stderr)
        return EXIT_MISTAKE
    except KeyboardInterrupt:
        print("stackviz: interrupted.", file=sys.stderr)
        return EXIT_INTERRUPTED
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_BROKEN_PIPE
    return 0


def start_workers_early(arguments: Namespace) -> None:
    """Let a few workers import scikit-learn while this process does.

    Only on spare cores, and only for the default stack: a few quick learners finish sooner with no pool.
    """
    if arguments.learners or arguments.config or arguments.scheduler:
        return
    from stackviz.engine.pool import LOCAL

    LOCAL.warm(min(LOCAL.width(arguments.jobs) - 1, MAX_EARLY_WORKERS))


def _run_command(arguments: Namespace) -> None:
    if arguments.command == "run":
        start_workers_early(arguments)
    if arguments.plugins:
        from stackviz.learners.registry import load_plugin

        for plugin in arguments.plugins:
            load_plugin(plugin)
    if arguments.command:
        import_module(f"stackviz.cli.{arguments.command}").main(arguments)
    else:
        _serve_dashboard(arguments)


def _serve_dashboard(arguments: Namespace) -> None:
    from stackviz.ui.serving.server import serve

    serve(
        port=arguments.port,
        host=arguments.host,
        browser=arguments.browser,
        workspace=arguments.workspace,
        shared=arguments.shared,
        scheduler=arguments.scheduler,
    )
