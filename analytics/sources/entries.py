"""Reading a user's list of domains and links."""

import re
from pathlib import Path

from graphdb.errors import InputError
from ingest.files.disk import locate
from ingest.files.rows import as_text, bare
from ingest.files.text import is_decoded
from ingest.files.tree import Context, File
from ingest.urls import canonical_url, source_of

_HEADINGS = ("domain", "domains", "source", "sources", "url", "urls", "link", "site", "website", "outlet", "id")
_BETWEEN_CELLS = re.compile(r"[,;|\t]")
_CELLS_SAMPLED = 100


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
    """The column with a known heading or, failing that, the lines of a plain list or the column with most links."""
    if named := next((name for heading in _HEADINGS for name in file.columns if bare(name) == heading), None):
        return _cells(file, [named])[0]
    if file.kind == "delimited" and (entries := _plain_list(file)) is not None:
        return entries
    return max(_cells(file, list(file.columns)), key=_count_links, default=[])


def _plain_list(file: File) -> list[str] | None:
    """The entries of a text without headings. None if it is a table whose first line names its columns."""
    with file.text() as text:
        lines = [line for line in text if not line.startswith("#")]
    if "\0" in file.head or not all(map(is_decoded, lines)):
        raise InputError(f"{file.label} is not UTF-8 text. Save it in that encoding.")
    first = next(filter(str.strip, lines), "")
    if not _addresses_in(first) and _BETWEEN_CELLS.search("".join(lines)):
        return None
    return [entry for line in lines for entry in _addresses_in(line) or [line]]


def _cells(file: File, names: list[str]) -> list[list[str]]:
    """For each of these columns, the cells that are not empty."""

    def reject(line: int, reason: str) -> None:
        raise InputError(f"{file.label}, line {line}: the row {reason}.")

    columns: dict[str, list[str]] = {name: [] for name in names}
    for rows in file.tables(reject):
        for name in columns.keys() & rows.column_names:
            columns[name] += map(as_text, rows[name].drop_null().to_pylist())
    if file.sheet is not None:
        # A sheet without headings starts with an entry.
        for name, cells in columns.items():
            cells[:0] = _addresses_in(file.sheet.schema.metadata[name.encode()].decode())
    return list(columns.values())


def _count_links(cells: list[str]) -> int:
    return sum(bool(source_of(cell)) for cell in cells[:_CELLS_SAMPLED])


def _addresses_in(line: str) -> list[str]:
    """Those of its cells that are a domain or link; or the line whole, if it is one link with a comma in it."""
    found = [cell for cell in (part.strip("\"' \n") for part in _BETWEEN_CELLS.split(line)) if canonical_url(cell)]
    return [line] if len(found) == 1 and len(line.split()) == 1 and canonical_url(line) else found
