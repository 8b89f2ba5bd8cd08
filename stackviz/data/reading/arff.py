"""ARFF, as Weka, OpenML and KEEL write it: delimited rows below a list of the columns."""

import re

from stackviz.errors import DataError

_START = re.compile(rb"(?i)(?:\s*+%.*+)*+\s*+@relation\s")
_DATA = re.compile(rb"(?im)^[ \t]*@data\b.*")
_NAME = re.compile(rb"""(?im)^[ \t]*@attribute\s+('[^'\n]*'|"[^"\n]*"|[^\s{]+)""")
_COMMENT = re.compile(rb"\n[ \t]*%.*")


def as_delimited(content: bytes) -> bytes:
    """The rows of an ARFF file below a header, each on the line where it was. Other text is returned as it is."""
    if not _START.match(content) or not (data := _DATA.search(content)):
        return content
    declarations, rows = content[: data.start()], _COMMENT.sub(b"\n", content[data.end() :])
    first = rows.lstrip().partition(b"\n")[0]
    if first.startswith(b"{"):
        raise DataError("The file is sparse ARFF, which lists only some cells of each row. Save it as CSV.")
    separator = next((mark for mark in (b",", b"\t") if mark in first), b" ")
    names = [name.strip(b"'\"").replace(separator, b"_") for name in _NAME.findall(declarations)]
    return b"\n" * declarations.count(b"\n") + separator.join(names) + rows
