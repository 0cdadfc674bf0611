"""Plain tables, known by their file's name or by their columns."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.errors import InputError
from ingest.addresses import with_standard_addresses
from ingest.cells.column import each_distinct, matches, only, text_cells
from ingest.cells.lists import links_in
from ingest.files.rows import LINE, bare, column_name
from ingest.files.tree import File
from ingest.options import Options
from ingest.plain import PLAIN, Plain
from ingest.reader import FileReader
from ingest.sink import Sink
from ingest.urls import article_url

_ALIASES = {
    "user": ("user_id",),
    "article": ("article_id",),
    "source": ("source_id",),
    "target": ("target_id",),
    "created_at": ("timestamp",),
    "urls": ("url",),
}
# Too common to tell one table from another, and plain enough once the table is known.
_EVERYDAY = {
    "posts": {
        "id": ("tweet_id", "message_id", "status_id"),
        "user": ("author_id", "author", "username", "screen_name", "account", "handle"),
        "created_at": ("datetime", "date", "time"),
        "text": ("full_text", "tweet_text", "tweet", "content", "message", "body"),
        "urls": ("links", "link"),
    },
    "articles": {
        "url": ("link",),
        "title": ("headline",),
        "text": ("content", "body"),
        "published_at": ("published", "date"),
    },
    "ratings": {"original": ("verdict", "rating"), "rated_at": ("date",)},
}
_SHOWN_COLUMNS = 12


class PlainTable(FileReader):
    name, title = "table", "A plain table: CSV, TSV, Excel, Parquet or JSON Lines"
    rank = 100

    def recognises(self, file: File) -> bool:
        found = _candidates(file, self.options)
        if len(found) == 1:
            self.table = found[0].name
        return len(found) == 1

    def read(self, file: File, out: Sink) -> None:
        plain, ignored = PLAIN[self.table], dict[str, None]()
        out.corrects = True
        if absent := [name for name in self.options.map if bare(column_name(name)) not in map(bare, file.columns)]:
            out.warn(f"there is no column '{absent[0]}' for --map.")
        for rows in out.tables(file):
            names = [name for name in rows.column_names if name != LINE]
            if _ends_in_totals(rows.select(names)):
                out.reject("is a row of totals", rows[LINE][-1].as_py())
                rows = rows[:-1]
            fields = _fields(plain, names, self.options, known=True)
            cells = {field: rows[name] for field, name in fields.items()}
            if plain.name == "posts" and fields.get("urls") in ("url", "link") and "text" in cells:
                cells["urls"] = _links_beside(cells["urls"], cells["text"])
            if fields.get("created_at") == "date" and "time" in names and "time" not in fields.values():
                cells["created_at"], fields["time of day"] = _with_time(rows["date"], rows["time"]), "time"
            cells, pages = with_standard_addresses(plain, cells)
            accepted = out.table(plain.name, pa.table(cells | {LINE: rows[LINE]}))
            if pages is not None:
                urls = pages.take(accepted).drop_null().unique()
                out.table("articles", pa.table({"id": urls, "url": urls}), implied=True)
            ignored |= {n: None for n in names if n not in fields.values() and rows[n].null_count < len(rows)}
        if ignored:
            out.note(f"ignored the columns {_listed(list(ignored))}. --map column=field takes one in.")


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
    joined = pc.binary_join_element_wise(days, hours, " ")
    return pa.chunked_array([pc.if_else(pc.and_not(matches(hours, r"^\s*\d\d?:"), matches(days, ":")), joined, days)])


def _ends_in_totals(rows: pa.Table) -> bool:
    last = (column[-1] for column in rows.columns if column.type == pa.string())
    cells = "|".join(cell.as_py() for cell in last if cell.is_valid)
    return len(rows) > 1 and bool(re.fullmatch(r"(?i)((grand )?totals?|sum):?(\|[-+\d.,E ]+)+", cells))


def why_not_plain(file: File, options: Options) -> str:
    """The rest of a sentence that starts with the file's name."""
    if len(found := _candidates(file, options)) > 1:
        names = " or ".join(plain.name for plain in found)
        return f"could be {names}. Name the file after its table, or give --format {found[0].name}."
    has = f"Its columns are {_listed(file.columns) or 'none'}."
    if plain := _named_table(file, options):
        missing = _missing(plain, _fields(plain, file.columns, options, known=True))[0]
        return f"has no column '{missing}', which {plain.name} need. {has} Say which it is with --map COLUMN={missing}."
    remedy = "To load it as a plain table, give --format TABLE and --map column=field."
    fitting = {name: _fields(PLAIN[name], file.columns, options, known=True) for name in ("posts", "articles")}
    name, fields = max(fitting.items(), key=lambda fit: (not _missing(PLAIN[fit[0]], fit[1]), len(fit[1])))
    if len(fields) > 2 and not _missing(PLAIN[name], fields):
        remedy = f"If it holds {name}, give --format {name}, and --map column=field for any column that is ignored."
    return f"is in no known format. {has} {remedy}"


def _candidates(file: File, options: Options) -> list[Plain]:
    """The table that the options or the name call for, if its columns are there; else those that fit best."""
    named = _named_table(file, options)
    fields = {plain.name: _fields(plain, file.columns, options, known=plain is named) for plain in PLAIN.values()}
    wanted = set(filter(None, options.map.values()))
    possible = [named] if named and options.format in PLAIN else list(PLAIN.values())
    if stray := wanted - {name for plain in possible for name in plain.columns}:
        known = ", ".join(dict.fromkeys(name for plain in ([named] if named else possible) for name in plain.columns))
        raise InputError(f"--map takes column=field, and there is no field '{min(stray)}'. The fields are {known}.")
    possible = [p for p in possible if not _missing(p, fields[p.name]) and wanted <= set(p.columns)]
    if named in possible:
        return [named]
    # A name that merely mentions a table, such as user_list.csv, gives way only to columns that all fit another.
    least = max(2, len(file.columns) if named else 0 if options.map else (len(file.columns) + 1) // 2)
    best = max((len(fields[plain.name]) for plain in possible), default=0)
    found = [plain for plain in possible if len(fields[plain.name]) == best >= least]
    if not found or (named and _stem_words(file) == [named.name]):
        return []
    most_required = max(len(plain.required) for plain in found)
    return [plain for plain in found if len(plain.required) == most_required]


def _named_table(file: File, options: Options) -> Plain | None:
    if options.format in PLAIN:
        return PLAIN[options.format]
    words = "_".join(_stem_words(file))
    # The last such word says what the rows are: user_posts.csv holds posts.
    places = {
        found[-1].end(): plain
        for plain in PLAIN.values()
        if (found := list(re.finditer(rf"(?<![a-z]){plain.name}?(?![a-z])", words)))
    }
    return places[max(places)] if places else None


def _stem_words(file: File) -> list[str]:
    """Of its name; for a sheet that is not named after a table, of its workbook's."""
    name = file.name
    if file.kind == "sheet" and not any(table[:-1] in name.lower() for table in PLAIN):
        name = file.label.split("/")[-2]
    return re.findall(r"[a-z]+", name.lower().partition(".")[0])


def _fields(plain: Plain, columns: list[str], options: Options, *, known: bool) -> dict[str, str]:
    """`{field: column}` for the fields of this table that the columns give. Everyday names need a `known` table."""
    mapped = {bare(column_name(column)): field for column, field in options.map.items()}
    free = {bare(column): column for column in columns if bare(column) not in mapped}
    fields = {}
    for field in plain.columns:
        aliases: tuple[str, ...] = (f"{plain.name[:-1]}_id",) if field == "id" else _ALIASES.get(field, ())
        aliases += _EVERYDAY.get(plain.name, {}).get(field, ()) if known else ()
        if column := next((free[bare(name)] for name in (field, *aliases) if bare(name) in free), None):
            fields[field] = column
    return fields | {mapped[bare(c)]: c for c in columns if mapped.get(bare(c)) in plain.columns}


def _missing(plain: Plain, fields: dict[str, str]) -> list[str]:
    if plain.name == "articles" and "url" in fields:
        return []
    if plain.name == "ratings":
        subject = [] if {"article", "source", "user"} & set(fields) else ["source"]
        return subject + ([] if {"value", "original"} & set(fields) else ["value"])
    return [name for name in plain.required if name not in fields]


def _listed(names: list[str]) -> str:
    shown = ", ".join(name[:40] for name in names[:_SHOWN_COLUMNS])
    return f"{shown} and {len(names) - _SHOWN_COLUMNS} more" if len(names) > _SHOWN_COLUMNS else shown
