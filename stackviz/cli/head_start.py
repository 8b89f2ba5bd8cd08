"""Workers take as long to import scikit-learn as this process does, so a few may do it at the same time."""

from argparse import Namespace

MAX_EARLY = 4  # the rest are started once there is work for them


def head_start(arguments: Namespace) -> None:
    """Only on spare cores, and only for the default stack: a few quick learners finish sooner with no pool."""
    if arguments.learners or arguments.config or arguments.scheduler:
        return
    from stackviz.engine.pool import LOCAL

    LOCAL.warm(min(LOCAL.width(arguments.jobs) - 1, MAX_EARLY))
