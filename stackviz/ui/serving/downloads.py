"""Ties each download to the visitors whose page offered it. Streamlit serves it to anyone who has its address."""

from collections.abc import Iterator
from typing import Any

from cachetools import LRUCache
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROUTE = "/media/"
MAX_OFFERS = 100_000  # a page renews its offers at every click


class Downloads:
    """Which files each visitor has been offered. A visitor is named by their cookie, or None if they have none."""

    def __init__(self) -> None:
        self._offers: LRUCache[tuple[str | None, str], bool] = LRUCache(MAX_OFFERS)

    def note(self, visitor: str | None, message: bytes) -> None:
        """Note the files in a message that is on its way to a visitor's page."""
        if ROUTE.encode() not in message:
            return
        for url in _urls(ForwardMsg.FromString(message)):
            if url.startswith(ROUTE):
                self._offers[visitor, url] = True

    def allows(self, visitor: str | None, path: str) -> bool:
        """False if the path, from the dashboard's root, names a file that this visitor was never offered."""
        return not path.startswith(ROUTE) or (visitor, path) in self._offers


def _urls(message: Any) -> Iterator[str]:
    """Every field named "url" in a protobuf message, at any depth. A visitor's own text is in no such field."""
    for field, value in message.ListFields():
        if field.name == "url":
            yield value
        elif field.message_type and not field.message_type.GetOptions().map_entry:
            for part in value if field.is_repeated else [value]:
                yield from _urls(part)
