"""Compressed files, unpacked in memory and never past the size limit."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from stackviz.data import limits
from stackviz.data.notes import listed
from stackviz.errors import DataError

_STREAMS: dict[str, tuple[bytes, Callable[[io.BytesIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".data", ".dat", ".xlsx", ".xls", ".ods", ".parquet"}
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_CHUNK = 2**24

ZIP = b"PK\x03\x04"


def unpack(name: str, content: bytes) -> tuple[bytes, str | None]:
    """The file inside, and the kind of compression. A workbook, though a zip, is returned as it is."""
    try:
        if content.startswith((ZIP, b"PK\x05\x06")):
            return _unzip(name, content)
        for compression, (signature, opener) in _STREAMS.items():
            if re.match(signature, content):
                # These formats do not state a size that can be trusted, so measure before keeping anything.
                with opener(io.BytesIO(content)) as stream:
                    while stream.read(_CHUNK):
                        limits.check_bytes(stream.tell(), name, "unpacks to")
                with opener(io.BytesIO(content)) as stream:
                    return stream.read(), compression
    except _DAMAGE as error:
        raise DataError(f"{name!r} cannot be unpacked: it is damaged, cut short or locked ({error}).") from None
    return content, None


def _unzip(name: str, content: bytes) -> tuple[bytes, str | None]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            limits.check_bytes(sum(member.file_size for member in archive.infolist()), name, "unpacks to")
            _check_sheet_sizes(archive)
            return content, None
        files = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not re.search(r"(^|/)(\.|__MACOSX)", member.filename)
        ]
        tables = [file for file in files if PurePosixPath(file.filename).suffix.lower() in _TABLE_SUFFIXES] or files
        if len(tables) != 1:
            held = listed(table.filename for table in tables) or "no file"
            raise DataError(f"{name!r} holds {held}. It must hold one table: unpack it and choose one.")
        limits.check_bytes(tables[0].file_size, name, "unpacks to")
        with archive.open(tables[0]) as member:
            return member.read(tables[0].file_size), "zip"


def _check_sheet_sizes(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could take all the memory."""
    for part in archive.namelist():
        if part.startswith("xl/worksheets/"):
            with archive.open(part) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                limits.check_shape(int(corner[2]), columns)
