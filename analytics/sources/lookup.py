"""From a user's list of domains and links to the sources that they name."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from graphdb.errors import InputError
from graphdb.store import Store
from ingest.files.disk import locate
from ingest.files.rows import as_text, bare
from ingest.files.text import is_decoded
from ingest.files.tree import Context, File
from ingest.urls import canonical_url, source_of

_HEADINGS = ("domain", "domains", "source", "sources", "url", "urls", "link", "site", "website", "outlet", "id")
_BETWEEN_CELLS = re.compile(r"[,;|\t]")


def match_sources(store: Store, entries: Sequence[str]) -> list[str | None]:
    """For each entry, the source with that id or else the most specific one at whose address it lies."""
    ids = sorted(store.read("sources", ["id"])["id"].to_pylist(), key=lambda id: (len(id), id), reverse=True)
    exact = set(ids)
    if exact.issuperset(entries):
        return list(entries)
    spelled = {_address(id): id for id in ids}
    return [
        entry if entry in exact else next((spelled[place] for place in _places(entry) if place in spelled), None)
        for entry in entries
    ]


def _address(text: str) -> str:
    return (canonical_url(text) or text).split("://", 1)[-1].strip().rstrip("/").lower()


def _places(entry: str) -> Iterator[str]:
    """Ever wider addresses, up to the outlet's own: a blog is never taken for its host."""
    address, outlet = _address(entry), source_of(entry)
    yield address
    if outlet is None:
        return
    path = address.partition("?")[0].split("/")
    labels = path[0].split(".")
    wider = [
        *("/".join(path[:end]) for end in range(len(path), 1, -1)),
        *(".".join(labels[n:]) for n in range(len(labels))),
    ]
    yield from (place for place in wider if outlet in place)
    yield outlet


def read_entries(path: Path) -> list[str]:
    """The domains or links in a text file, one a line, or in a column of any table that `ingest` reads."""
    if not path.exists():
        raise InputError(f"There is no file {path}. Name a list of domains; `explain DOMAIN` shows a single outlet.")
    context = Context(known_columns=_HEADINGS)
    with context.keep:
        file = locate(path, context)
        if isinstance(file, File) and file.kind == "archive":
            file = next(file.contents.walk(), file)
        if not isinstance(file, File) or file.kind in ("archive", "binary"):
            raise InputError(f"{path} is no list. Give UTF-8 text with one domain or link a line, or a table.")
        entries = [entry.strip() for entry in _column(file) if entry.strip()]
    if not entries:
        raise InputError(f"{path} lists no domain or link. Put one on each line, or in a column named domain or url.")
    return entries


def _column(file: File) -> list[str]:
    def reject(line: int, reason: str) -> None:
        raise InputError(f"{file.label}, line {line}: the row {reason}.")

    named = next((name for heading in _HEADINGS for name in file.columns if bare(name) == heading), None)
    if named is None and file.kind == "delimited":
        with file.text() as text:
            lines = [line for line in text if not line.startswith("#")]
        if "\0" in file.head or not all(map(is_decoded, lines)):
            raise InputError(f"{file.label} is not UTF-8 text. Save it in that encoding.")
        first = next(filter(str.strip, lines), "")
        if _addresses_in(first) or not _BETWEEN_CELLS.search("".join(lines)):
            return [entry for line in lines for entry in _addresses_in(line) or [line]]
    tables = list(file.tables(reject))
    cells = {
        name: [
            as_text(cell) for rows in tables if name in rows.column_names for cell in rows[name].drop_null().to_pylist()
        ]
        for name in ([named] if named else file.columns)
    }
    if file.sheet is not None:
        # A sheet without headings starts with an entry.
        for name, column in cells.items():
            column[:0] = _addresses_in(file.sheet.schema.metadata[name.encode()].decode())
    return max(cells.values(), key=lambda column: sum(bool(source_of(cell)) for cell in column[:100]), default=[])


def _addresses_in(line: str) -> list[str]:
    """Those of its cells that are a domain or link; or the line whole, if it is one link with a comma in it."""
    found = [cell for cell in (part.strip("\"' \n") for part in _BETWEEN_CELLS.split(line)) if canonical_url(cell)]
    return [line] if len(found) == 1 and len(line.split()) == 1 and canonical_url(line) else found
