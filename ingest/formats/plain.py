"""Plain tables in CSV, TSV, Excel, Parquet or JSON. `ingest.headings` tells which table a file holds."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from ingest.addresses import Cells, with_standard_addresses
from ingest.cells.column import each_distinct, matches, only, text_cells
from ingest.cells.lists import links_in
from ingest.files.rows import LINE, bare, column_name
from ingest.files.tree import File
from ingest.headings import candidates, fields_of, listed
from ingest.plain import PLAIN, Plain
from ingest.reader import FileReader
from ingest.sink import Sink
from ingest.urls import article_url


class PlainTable(FileReader):
    name = "table"
    rank = 100

    def recognises(self, file: File) -> bool:
        found = candidates(file, self.options)
        if len(found) == 1:
            self.table = found[0].name
        return len(found) == 1

    def read(self, file: File, out: Sink) -> None:
        plain = PLAIN[self.table]
        ignored: dict[str, None] = {}
        out.corrects = True
        if absent := [name for name in self.options.map if bare(column_name(name)) not in map(bare, file.columns)]:
            out.warn(f"there is no column '{absent[0]}' for --map.")
        for rows in out.tables(file):
            names = [name for name in rows.column_names if name != LINE]
            if _ends_in_totals(rows.select(names)):
                out.reject("is a row of totals", rows[LINE][-1].as_py())
                rows = rows[:-1]
            fields = fields_of(plain, names, self.options, known=True)
            cells, unused = _cells(plain, rows, fields)
            cells, pages = with_standard_addresses(plain, cells)
            accepted = out.table(plain.name, pa.table(cells | {LINE: rows[LINE]}))
            if pages is not None:
                urls = pages.take(accepted).drop_null().unique()
                out.table("articles", pa.table({"id": urls, "url": urls}), implied=True)
            ignored |= dict.fromkeys(name for name in unused if rows[name].null_count < len(rows))
        if ignored:
            out.note(f"ignored the columns {listed(list(ignored))}. --map column=field takes one in.")


def _cells(plain: Plain, rows: pa.Table, fields: dict[str, str]) -> tuple[Cells, list[str]]:
    """The column of each field, and the names of the columns that are left over."""
    cells = {field: rows[name] for field, name in fields.items()}
    unused = [name for name in rows.column_names if name not in (*fields.values(), LINE)]
    if plain.name == "posts" and fields.get("urls") in ("url", "link") and "text" in cells:
        cells["urls"] = _links_beside(cells["urls"], cells["text"])
    if fields.get("created_at") == "date" and "time" in unused:
        cells["created_at"] = _with_time(rows["date"], rows["time"])
        unused.remove("time")
    return cells, unused


def _links_beside(urls: pa.ChunkedArray, texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column named in the singular often holds the post's own address, and then its links are in its text."""
    given, words = text_cells(urls), text_cells(texts)
    if given is None or words is None:
        return urls
    found = pc.binary_join(links_in(words), " ")
    leads_nowhere = each_distinct(only(given, found.is_valid()), article_url, pa.string()).is_null()
    return pa.chunked_array([pc.coalesce(only(found, leads_nowhere), given)])


def _with_time(dates: pa.ChunkedArray, times: pa.ChunkedArray) -> pa.ChunkedArray:
    """Dates that lack a time of day, with the one from a column of its own."""
    days, hours = text_cells(dates), text_cells(times)
    if days is None or hours is None:
        return dates
    adds_time = pc.and_not(matches(hours, r"^\s*\d\d?:"), matches(days, ":"))
    return pa.chunked_array([pc.if_else(adds_time, pc.binary_join_element_wise(days, hours, " "), days)])


def _ends_in_totals(rows: pa.Table) -> bool:
    last = (column[-1] for column in rows.columns if column.type == pa.string())
    cells = "|".join(cell.as_py() for cell in last if cell.is_valid)
    return len(rows) > 1 and bool(re.fullmatch(r"(?i)((grand )?totals?|sum):?(\|[-+\d.,E ]+)+", cells))
