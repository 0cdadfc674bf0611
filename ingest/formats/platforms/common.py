"""What the readers of platforms share."""

from functools import cached_property
from typing import Any

from ingest.reader import Reader
from ingest.sink import Sink

Cells = dict[str, Any]


def unescaped(text: str | None) -> str | None:
    """X and Reddit escape these three alone; a general unescaping would also rewrite a link's `&copy=1`."""
    if text and "&" in text:
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return text


class Mentions:
    """Accounts and posts that a file repeats in record after record, and that are given once."""

    def __init__(self) -> None:
        self._seen: dict[str, set[str]] = {"users": set(), "posts": set()}

    def is_new(self, table: str, id: str | None) -> bool:
        return id is not None and id not in self._seen[table]

    def give(self, table: str, cells: Cells, out: Sink) -> None:
        if self.is_new(table, cells["id"]):
            self._seen[table].add(cells["id"])
            out.implied_row(table, **cells)


class Mentioning(Reader):
    @cached_property
    def _mentions(self) -> Mentions:
        return Mentions()


PRIVATE = {"private": "true to load private posts and chats too"}


def wants_private(out: Sink) -> bool:
    return str(out.options.settings.get("private")).lower() in ("true", "yes", "1")
