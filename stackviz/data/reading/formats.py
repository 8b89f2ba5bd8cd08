"""Telling a file's format by its first bytes, since file names often mislead."""

import re
from typing import Literal

from stackviz.errors import DataError

Format = Literal["text", "excel", "parquet", "stata", "spss"]

_READ: dict[Format, bytes] = {
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1.*\x00",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "spss": rb"\$FL[23]@\(#\)",
}
_REFUSED = {
    "JSON": rb'\s*(?:[\[{]\s*[\[{]|\{\s*")',
    "HTML or XML": rb"(?i)\s*<(?:\?xml|!doctype|html|table)",
    "LIBSVM": rb"(?:[-+]?[\d.]+(?: \d+:[-+.\deE]+){2,} *\r?\n){2}",
    "PDF": rb"%PDF-",
    "SQLite": rb"SQLite format 3\x00",
    "Feather (Arrow)": rb"ARROW1\x00|FEA1.*\x00",
    "HDF5": rb"\x89HDF",
    "MATLAB": rb"MATLAB \d\.\d MAT-file",
    "NumPy": rb"\x93NUMPY",
    "Python pickle": rb"\x80[\x02-\x05]",
    "R data": rb"RD[XAB][23]\n|X\n\x00\x00\x00",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "SPSS portable": rb".{40}ASCII SPSS PORT FILE",
    "7-Zip": rb"7z\xbc\xaf",
    "RAR": rb"Rar!\x1a",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
}


def find_format(name: str, content: bytes) -> Format:
    """The format of an unpacked file. One that is known but not read is refused by its name."""
    start = content[:4096]
    for format_, signature in _READ.items():
        if re.match(signature, start, re.DOTALL):
            return format_
    for title, signature in _REFUSED.items():
        if re.match(signature, start.removeprefix(b"\xef\xbb\xbf"), re.DOTALL):
            raise unread_format(name, title)
    return "text"


def unread_format(name: str, title: str) -> DataError:
    """The refusal of a format that stackviz does not read."""
    return DataError(f"{name!r} is in {title} format, which stackviz does not read. Save the table as CSV or Parquet.")
