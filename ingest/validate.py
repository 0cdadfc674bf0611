"""Rows of a plain table, typed and keyed as the store wants them, or rejected with a reason."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.schema import TABLES
from graphdb.sql import quoted, sql
from graphdb.tables import Column
from ingest.cells import lists, numbers, words
from ingest.cells.column import Dialect, each_distinct, holds, only, says_nothing, trimmed
from ingest.cells.times import times
from ingest.files.rows import LINE
from ingest.limits import ID_BYTES
from ingest.plain import PLAIN, Plain
from ingest.urls import canonical_url

Cells = dict[str, pa.Array]

_EXPECTED = {
    "text": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "time": "a date or time",
    "texts": "a list of texts",
    "vector": "a list of finite numbers",
}
_ID_COLUMNS = ("id", "item", "node", "post_id")
_FOUND_IN_TEXT = {"urls": lists.links_in, "hashtags": lists.hashtags_in}
"""Columns of posts that are read from the text, unless the table has them."""
_DELETED_AUTHORS = pa.array(["[deleted]", "[removed]"])
_SHOWN_CHARACTERS = 60


def validate(table: str, rows: pa.Table, dialect: Dialect) -> tuple[pa.Table, np.ndarray, dict[int, str]]:
    """The usable rows, their places among `rows`, and the reason for each other place."""
    plain, size = PLAIN[table], len(rows)
    faults: dict[int, str] = {}
    cells = {
        name: _parse(plain.columns[name], plain, _whole(rows[name]), dialect, faults)
        for name in rows.column_names
        if name != LINE
    }
    cells = {name: values for name, values in cells.items() if values.null_count < size or name in _FOUND_IN_TEXT}
    if table == "articles" and "url" in cells:
        canonical = each_distinct(cells["url"], canonical_url, pa.string())
        cells["url"] = pc.coalesce(canonical, cells["url"])
        too_long = pc.greater(pc.binary_length(cells["url"]), ID_BYTES).fill_null(False)
        _note(faults, too_long, f"has a url longer than {ID_BYTES:,} bytes")
        cells["id"] = pc.coalesce(cells.get("id", pa.nulls(size, pa.string())), canonical)
    for name in plain.required:
        _note(faults, cells[name].is_null() if name in cells else pa.repeat(True, size), f"has no {name}")
    if table == "ratings":
        subjects = [
            cells[name] for name in ("article", "source", "user", "subject", "claim", "status") if name in cells
        ]
        _note(faults, pc.coalesce(pa.nulls(size, pa.string()), *subjects).is_null(), "rates no article, source or user")
    if "vector" in cells:
        _check_lengths(cells, faults)
    usable = np.ones(size, bool)
    usable[list(faults)] = False
    if not usable.any():
        return pa.table({}), np.flatnonzero(usable), faults
    cells = {name: values for name, values in cells.items() if values.null_count < size or name in _FOUND_IN_TEXT}
    valid = pa.table(_completed(plain, cells, size))
    return valid.filter(usable) if faults else valid, np.flatnonzero(usable), faults


def _whole(cells: pa.ChunkedArray) -> pa.Array:
    """Combining would copy even a single chunk."""
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def _parse(column: Column, plain: Plain, cells: pa.Array, dialect: Dialect, faults: dict[int, str]) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_large_string(cells.type) or pa.types.is_string_view(cells.type):
        cells = cells.cast(pa.string())
    is_id = bool(column.refers_to) or column.name in _ID_COLUMNS
    if cells.type == pa.string():
        cells = trimmed(cells)
        # R and pandas write NA or NaN for a missing parent or author, which must not become one node.
        optional_link = is_id and column.name not in plain.required and not pc.all(pc.ascii_is_decimal(cells)).as_py()
        if optional_link or column.choices or column.type != "text":
            cells = only(cells, pc.invert(says_nothing(cells)))
        if "users" in (column.refers_to, plain.name) and is_id and holds(cells, b"["):
            cells = only(cells, pc.invert(pc.is_in(cells, _DELETED_AUTHORS)))
    elif pa.types.is_floating(cells.type):
        cells = only(cells, pc.invert(pc.is_nan(cells)))
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), lists.TEXTS if column.type == "texts" else pa.string())
    try:
        values = words.ids(cells) if is_id else _typed(column, cells, dialect)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError):
        values = pa.nulls(len(cells), pa.string())
    if values.null_count > cells.null_count and values.type != lists.TEXTS:
        unread = pc.indices_nonzero(pc.and_(values.is_null(), cells.is_valid()))
        for place, cell in zip(unread.to_pylist(), cells.take(unread), strict=True):
            faults.setdefault(place, _reason(column, cell, is_id))
    return values


def _typed(column: Column, cells: pa.Array, dialect: Dialect) -> pa.Array:
    match column.type:
        case "int":
            return numbers.integers(cells, dialect)
        case "float":
            return numbers.floats(cells, dialect)
        case "bool":
            return words.booleans(cells)
        case "time":
            return times(cells, dialect)
        case "vector":
            return lists.vectors(cells)
        case "texts":
            items = lists.texts(cells, links=column.name != "hashtags")
            return lists.without_hash_signs(items) if column.name == "hashtags" else items
    return words.choices(cells, column.choices) if column.choices else cells.cast(pa.string())


def _reason(column: Column, cell: pa.Scalar, is_id: bool) -> str:
    text = str(cell.value if pa.types.is_temporal(cell.type) else cell)
    shown = f"has {column.name} '{text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + '...'}'"
    if is_id and len(text.encode()) > ID_BYTES:
        return f"{shown}, which is longer than {ID_BYTES:,} bytes"
    if is_id and not pa.types.is_nested(cell.type):
        return f"{shown}, an id that a spreadsheet has turned into a float or a formula; export the column as text"
    return (
        f"{shown}, which is not {'one of ' + ', '.join(column.choices) if column.choices else _EXPECTED[column.type]}"
    )


def _note(faults: dict[int, str], mask: pa.Array, reason: str) -> None:
    for place in pc.indices_nonzero(mask).to_pylist():
        faults.setdefault(place, reason)


def _check_lengths(cells: Cells, faults: dict[int, str]) -> None:
    lengths = pc.list_value_length(cells["vector"])
    channels = cells.get("channel", pa.nulls(len(lengths), pa.string()))
    odd = sql(
        """SELECT place, length, mode(length) OVER (PARTITION BY channel) AS usual
           FROM vectors QUALIFY length <> usual""",
        vectors=pa.table({"place": np.arange(len(lengths)), "length": lengths, "channel": channels}),
    )
    for row in odd.to_pylist():
        faults.setdefault(row["place"], f"has {row['length']} numbers where its channel has {row['usual']}")


def _completed(plain: Plain, cells: Cells, size: int) -> Cells:
    """Add what the store needs and a user need not write."""

    def default(name: str, values: pa.Array | str | int) -> None:
        values = values if isinstance(values, pa.Array) else pa.repeat(values, size)
        cells[name] = pc.coalesce(cells[name], values) if name in cells else values

    def digest(*names: str) -> pa.Array:
        """A key made of content. It leaves out empty cells, so that an absent column equals an empty one."""
        given = {name: cells[name] for name in names if name in cells}
        parts = (f"'{name}=' || {_exact_text(name, values.type)}" for name, values in given.items())
        query = f"SELECT left(md5(concat_ws(chr(31), '', {', '.join(parts) or 'NULL'})), 24) FROM cells"
        return sql(query, cells=pa.table(given or {"none": pa.nulls(size)}))[0].combine_chunks()

    # A label that is loaded later takes over from one that was resolved from ratings.
    for name in [name for name in cells if f"{name}_origin" in TABLES[plain.stored_as].names()]:
        default(f"{name}_origin", pc.if_else(cells[name].is_valid(), "given", pa.scalar(None, pa.string())))
    match plain.name:
        case "posts":
            for link, kind in (("repost_of", "repost"), ("reply_to", "reply"), ("quote_of", "quote")):
                if link in cells:
                    default("kind", pc.if_else(cells[link].is_valid(), kind, pa.scalar(None, pa.string())))
            if "text" in cells:
                for name in _FOUND_IN_TEXT.keys() - cells.keys():
                    cells[name] = _FOUND_IN_TEXT[name](cells["text"])
        case "reports":
            default("id", pc.binary_join_element_wise("report:", digest("article", "user", "text", "created_at"), ""))
            default("kind", "report")
        case "engagements":
            if "post_id" in cells:
                default("key", cells["post_id"])
            default("key", digest("stance", "sentiment", "created_at", "delay"))
            default("origin", "given")
        case "ratings":
            # Not by `value`, which a changed mapping may resolve otherwise.
            judgement = "original" if "original" in cells else "value"
            default(
                "id",
                digest(
                    "rater", "article", "source", "user", judgement, "rated_at", "url", "aspect", "subject", "claim"
                ),
            )
        case "source_items" | "pairs":
            default("id", digest(*TABLES[plain.name].names("given", "label")))
        case "splits":
            default("scheme", "given")
            default("fold", 0)
        case "features":
            default("channel", "given")
    return cells


def _exact_text(name: str, type: pa.DataType) -> str:
    return f"epoch_us({quoted([name])})" if pa.types.is_timestamp(type) else f"{quoted([name])}::VARCHAR"
