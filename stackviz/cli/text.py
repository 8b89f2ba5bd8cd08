"""Users' text on a terminal stays text."""

import re

# Control codes, and the marks that reverse the direction of what follows.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(value: object) -> str:
    """The value on one line, with whatever a terminal would act on spelled out."""
    return _UNSAFE.sub(lambda found: repr(found[0])[1:-1], str(value))
