"""Model files taken apart and put together again, for tests of what the loader refuses."""

import io
import json
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np


def entries_of(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(entries):
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return file.getvalue()


def with_json(content, edit, entry="stackviz.json"):
    """The archive with one JSON entry changed in place by `edit`."""
    entries = entries_of(content)
    parsed = json.loads(entries[entry])
    edit(parsed)
    return packed(entries | {entry: json.dumps(parsed)})


def array_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def array_in(entries, name):
    return np.load(io.BytesIO(entries[name]))
