"""Rows of a plain table, typed as the store wants them, or rejected with a reason."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import filtered
from graphdb.sql import sql
from graphdb.tables import Column
from ingest.cells import lists, numbers, words
from ingest.cells.column import Dialect, each_distinct, holds, one_array, only, says_nothing, trimmed
from ingest.cells.times import times
from ingest.defaults import FOUND_IN_TEXT, Cells, with_defaults
from ingest.files.rows import LINE
from ingest.limits import ID_BYTES
from ingest.plain import PLAIN, Plain
from ingest.urls import canonical_url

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
_RATED = ("article", "source", "user", "subject", "claim", "status")
_DELETED_AUTHORS = pa.array(["[deleted]", "[removed]"])
_SHOWN_CHARACTERS = 60


def validate(table: str, rows: pa.Table, dialect: Dialect) -> tuple[pa.Table, np.ndarray, dict[int, str]]:
    """The usable rows, their places among `rows`, and the reason for each other place."""
    plain, size = PLAIN[table], len(rows)
    faults: dict[int, str] = {}
    cells = {}
    for name in (name for name in rows.column_names if name != LINE):
        values = _parse(plain.columns[name], plain, one_array(rows[name]), dialect, faults)
        # An empty `urls` column still says that links are not to be read from the text.
        if values.null_count < size or name in FOUND_IN_TEXT:
            cells[name] = values
    if table == "articles" and "url" in cells:
        cells |= _addresses(cells, faults)
    for name in plain.required:
        _note(faults, _lacks_all(cells, [name], size), f"has no {name}")
    if table == "ratings":
        _note(faults, _lacks_all(cells, _RATED, size), "rates no article, source or user")
    if "vector" in cells:
        _check_lengths(cells, faults)
    usable = np.ones(size, bool)
    usable[list(faults)] = False
    valid = filtered(pa.table(with_defaults(plain, cells, size)), usable) if usable.any() else pa.table({})
    return valid, np.flatnonzero(usable), faults


def _addresses(articles: Cells, faults: dict[int, str]) -> Cells:
    """The canonical `url` of each article, which is also its `id` unless it has one."""
    canonical = each_distinct(articles["url"], canonical_url, pa.string())
    urls = pc.coalesce(canonical, articles["url"])
    too_long = pc.greater(pc.binary_length(urls), ID_BYTES).fill_null(False)
    _note(faults, too_long, f"has a url longer than {ID_BYTES:,} bytes")
    return {"url": urls, "id": pc.coalesce(articles["id"], canonical) if "id" in articles else canonical}


def _lacks_all(cells: Cells, names: Sequence[str], size: int) -> pa.Array:
    given = [cells[name] for name in names if name in cells]
    return reduce(pc.and_, (values.is_null() for values in given), pa.repeat(True, size))


def _is_id(column: Column) -> bool:
    return bool(column.refers_to) or column.name in _ID_COLUMNS


def _without_blanks(column: Column, plain: Plain, cells: pa.Array) -> pa.Array:
    """Null for each of the ways in which files leave a value out."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_floating(cells.type):
        return only(cells, pc.invert(pc.is_nan(cells)))
    if cells.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return cells
    cells, is_id = trimmed(cells.cast(pa.string())), _is_id(column)
    # R and pandas write NA or NaN for a missing parent or author, which must not become one node.
    optional_link = is_id and column.name not in plain.required and not pc.all(pc.ascii_is_decimal(cells)).as_py()
    if optional_link or column.choices or column.type != "text":
        cells = only(cells, pc.invert(says_nothing(cells)))
    if is_id and "users" in (column.refers_to, plain.name) and holds(cells, b"["):
        cells = only(cells, pc.invert(pc.is_in(cells, _DELETED_AUTHORS)))
    return cells


def _parse(column: Column, plain: Plain, cells: pa.Array, dialect: Dialect, faults: dict[int, str]) -> pa.Array:
    """The column in its type. A cell that cannot be read becomes null, and a fault of its row."""
    cells = _without_blanks(column, plain, cells)
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), lists.TEXTS if column.type == "texts" else pa.string())
    try:
        values = words.ids(cells) if _is_id(column) else _typed(column, cells, dialect)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError):
        values = pa.nulls(len(cells), pa.string())
    if values.null_count > cells.null_count and values.type != lists.TEXTS:
        unread = pc.indices_nonzero(pc.and_(values.is_null(), cells.is_valid()))
        for place, cell in zip(unread.to_pylist(), cells.take(unread), strict=True):
            faults.setdefault(place, _reason(column, cell))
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


def _reason(column: Column, cell: pa.Scalar) -> str:
    text = str(cell.value if pa.types.is_temporal(cell.type) else cell)
    shown = f"has {column.name} '{text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + '...'}'"
    if _is_id(column) and len(text.encode()) > ID_BYTES:
        return f"{shown}, which is longer than {ID_BYTES:,} bytes"
    if _is_id(column) and not pa.types.is_nested(cell.type):
        return f"{shown}, an id that a spreadsheet has turned into a float or a formula; export the column as text"
    expected = f"one of {', '.join(column.choices)}" if column.choices else _EXPECTED[column.type]
    return f"{shown}, which is not {expected}"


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
