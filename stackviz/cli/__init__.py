"""The command line. A command's module is imported only once it is chosen, so that `--help` is quick."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from stackviz.cli.arguments import parse
from stackviz.cli.head_start import head_start
from stackviz.cli.text import printable
from stackviz.errors import StackvizError

# Exit statuses. The last two are what a shell reports for SIGINT and SIGPIPE.
MISTAKE, INTERRUPTED, UNREAD = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a letter of some label
    try:
        arguments = parse(argv)
        if arguments.command == "run":
            head_start(arguments)
        for plugin in arguments.plugins:
            import_module("stackviz.learners.registry").load_plugin(plugin)
        import_module(f"stackviz.cli.{arguments.command or 'dashboard'}").main(arguments)
        sys.stdout.flush()
    except StackvizError as error:
        print(f"stackviz: {printable(error)}", file=sys.stderr)
        return MISTAKE
    except KeyboardInterrupt:
        print("stackviz: interrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return UNREAD
    return 0
