"""The zip archive of a model file: one JSON entry, and the arrays and bytes that it names."""

import io
from collections.abc import Iterable, Mapping
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import numpy as np

from stackviz.arrays import digest
from stackviz.model.parts import require

MANIFEST = "stackviz.json"
FREE_BYTES = 100_000_000  # an archive may unpack to this much,
MAX_SWELLING = 100  # and to so many times its own size on top


def zipped(entries: Mapping[str, bytes]) -> bytes:
    """An archive that `Reader` accepts. The same entries always give the same bytes."""
    content = _zipped(entries, ZIP_DEFLATED)
    return _zipped(entries, ZIP_STORED) if _swells(map(len, entries.values()), content) else content


def _zipped(entries: Mapping[str, bytes], compression: int) -> bytes:
    file = io.BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in entries.items():
            archive.writestr(ZipInfo(name), content, compression, compresslevel=1)
    return file.getvalue()


def _swells(sizes: Iterable[int], archive: bytes) -> bool:
    return sum(sizes) > FREE_BYTES + MAX_SWELLING * len(archive)


class Writer:
    """Collects entries. Each is named by its content, so that what learners share is stored once."""

    def __init__(self) -> None:
        self.entries: dict[str, bytes] = {}

    def add(self, value: Any) -> str:
        """Store an array or bytes, and give the entry's name."""
        if isinstance(value, bytes):
            return self._add(value, "bin")
        if value.dtype.kind == "i" and np.array_equal(value, value.astype(np.int32)):
            value = value.astype(np.int32)
        file = io.BytesIO()
        np.save(file, np.ascontiguousarray(value), allow_pickle=False)
        return self._add(file.getvalue(), "npy")

    def _add(self, content: bytes, suffix: str) -> str:
        name = f"{digest(content)}.{suffix}"
        self.entries[name] = content
        return name


class Reader:
    """Hands out the entries of an archive that nobody has vouched for. Nothing is unpickled."""

    def __init__(self, content: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(content))
        self._arrays: dict[str, Any] = {}
        entries = self._archive.infolist()
        require(all(entry.compress_type in (ZIP_STORED, ZIP_DEFLATED) for entry in entries), "its packing is unknown")
        require(not _swells((entry.file_size for entry in entries), content), "it unpacks to far more than its size")

    def names(self) -> list[str]:
        """The names of all entries."""
        return self._archive.namelist()

    def content(self, name: str) -> bytes:
        """An entry's bytes, and never more of them than the archive declares."""
        require(name in self._archive.NameToInfo, "an entry is missing")
        entry = self._archive.getinfo(name)
        with self._archive.open(entry) as file:
            return file.read(entry.file_size)

    def array(self, name: str) -> Any:
        """An entry in NumPy's format."""
        if name not in self._arrays:
            file = io.BytesIO(self.content(name))
            require(np.lib.format.read_magic(file) == (1, 0), "an array has an unknown layout")
            shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
            # Unlike `np.load`, this takes no more memory than the entry has, whatever shape it claims.
            array = np.frombuffer(file.read(), dtype).reshape(shape, order="F" if by_column else "C")
            self._arrays[name] = array.copy(order="K")
        return self._arrays[name]
