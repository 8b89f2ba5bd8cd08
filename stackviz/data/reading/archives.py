"""Compressed files, unpacked in memory and never past the size limit."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

from stackviz.data import limits
from stackviz.data.notes import listed
from stackviz.data.reading.formats import unread_format
from stackviz.errors import DataError

_STREAMS: dict[str, tuple[bytes, Callable[[io.BytesIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_OTHER_PARTS = {
    "word/document.xml": "Word",
    "ppt/presentation.xml": "PowerPoint",
    "Index/Document.iwa": "Apple Numbers",
}
_TABLE_NAME = re.compile(r"(?i)\.(csv|tsv|tab|data?|arff|xls[xbm]?|ods|parquet|dta|z?sav)$")
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[ />]")
_SHARED_USE = re.compile(rb"""t=["']s["'][^<]{0,200}<(?:\w+:)?v>(\d{1,10})""")
_ROW_OR_CELL = re.compile(rb"<table:table-(row|cell)\b([^<>]*)>")
_REPEATS = re.compile(rb"""-repeated=["'](\d{1,18})""")
_CHUNK = 2**24
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")


def is_packed(content: bytes) -> bool:
    """Whether the content is compressed, as most workbooks are too."""
    return content.startswith(_ZIP) or any(re.match(signature, content) for signature, _ in _STREAMS.values())


def unpack(name: str, content: bytes) -> tuple[bytes, str | None]:
    """The file inside, and the kind of compression. A workbook, though a zip, is returned as it is."""
    try:
        if content.startswith(_ZIP):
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
            _check_sheets(name, archive)
            if "content.xml" in archive.namelist():
                _check_repeats(name, archive.read("content.xml"))
            return content, None
        for part, title in _OTHER_PARTS.items():
            if part in archive.namelist():
                raise unread_format(name, title)
        files = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not re.search(r"(^|/)(\.|__MACOSX)", member.filename)
        ]
        tables = [file for file in files if _TABLE_NAME.search(file.filename)] or files
        if len(tables) != 1:
            held = listed(table.filename for table in tables) or "no file"
            raise DataError(f"{name!r} holds {held}. It must hold one table: unpack it and choose one.")
        limits.check_bytes(tables[0].file_size, name, "unpacks to")
        with archive.open(tables[0]) as member:
            return member.read(tables[0].file_size), "zip"


def _check_sheets(name: str, archive: zipfile.ZipFile) -> None:
    """An .xlsx sheet is loaded as a full rectangle, in which every cell has its own copy of a shared string."""
    lengths = []
    sheets = []
    for part in archive.infolist():
        if part.filename.lower() == "xl/sharedstrings.xml":
            lengths = [len(entry) for entry in _SHARED_STRING.split(archive.read(part))[1:]]
        elif part.filename.startswith("xl/") and part.filename.endswith(".xml") and "sheet" in part.filename:
            sheets.append(part)

    for sheet in sheets:
        with archive.open(sheet) as xml:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml.read(4096))
        if corner:
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
            limits.check_shape(int(corner[2]), columns)

    most_cells = sum(sheet.file_size for sheet in sheets) // len('<c t="s"><v>0</v></c>')
    if most_cells * max(lengths, default=0) > limits.MAX_BYTES:
        uses = (int(use[1]) for sheet in sheets for use in _SHARED_USE.finditer(archive.read(sheet)))
        limits.check_bytes(sum(lengths[at] for at in uses if at < len(lengths)), name, "unpacks to")


def _check_repeats(name: str, xml: bytes) -> None:
    """An .ods stores a run of equal cells or rows once, and each is loaded as a copy of its own."""
    size = 0
    n_rows = 1
    for tag in _ROW_OR_CELL.finditer(xml):
        kind, attributes = tag.groups()
        n_repeats = int(repeats[1]) if (repeats := _REPEATS.search(attributes)) else 1
        if kind == b"row":
            n_rows = n_repeats
        elif n_rows * n_repeats > 1 and (b"value" in attributes or not attributes.endswith(b"/")):
            end = tag.end() if attributes.endswith(b"/") else xml.find(b"</table:table-cell", tag.end())
            size += n_rows * n_repeats * (end - tag.start() if end > 0 else len(xml))
            limits.check_bytes(size, name, "unpacks to")
