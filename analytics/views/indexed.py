"""The large tables in memory, to be read by neighbourhood as from a store."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.arrays import ranges
from graphdb.chains import PARENTS
from graphdb.schema import TABLES
from graphdb.sql import sql
from graphdb.store import Store

_LOOKED_UP = {
    "posts": ("id", "user", *PARENTS),
    "engagements": ("article", "user"),
    "about": ("article",),
    "attention": ("article",),
}
_NEVER_SHOWN = {"urls", "hashtags", "objects", "via", "stance_basis", "stance_run", "key", "sentiment", "origin"}
_ROW_BITS = np.uint64(2**32 - 1)


class IndexedCopy:
    """Has the `read` and `counts` of a store. A read costs only its rows, and waits for no writer."""

    def __init__(self, store: Store) -> None:
        self._tables = {name: _compact(store, name) for name in _LOOKED_UP}
        self._indexes = {
            (name, column): _index(self._tables[name][column])
            for name, columns in _LOOKED_UP.items()
            for column in columns
        }

    def counts(self) -> dict[str, int]:
        return {name: len(rows) for name, rows in self._tables.items()}

    def read(self, table: str, columns: Iterable[str], where: Mapping[str, Any] | None = None) -> pa.Table:
        """`where` holds the wanted values of one indexed column."""
        schema, rows = TABLES[table].arrow_schema(columns), self._tables[table]
        if where is None:
            return rows.select(schema.names).cast(schema)
        [(column, values)] = where.items()
        if not len(values):
            return schema.empty_table()
        wanted = pa.table({"id": values}).cast(pa.schema({"id": pa.string()}))["id"]
        index = self._indexes[table, column]
        hashes = np.unique(_hashes(wanted.drop_null()))
        entries, _ = ranges(np.searchsorted(index, hashes), np.searchsorted(index, hashes | _ROW_BITS, "right"))
        # Other values may have the same hash.
        alike = np.sort(index[entries] & _ROW_BITS)
        places = pc.filter(alike, pc.is_in(rows[column].take(alike), wanted))
        return rows.select(schema.names).take(places).cast(schema)


def _compact(store: Store, name: str) -> pa.Table:
    """One array for each column, since Arrow copies a chunked one whole in order to take rows from it."""
    table = TABLES[name]
    rows = store.read(name, [column for column in table.names() if column not in _NEVER_SHOWN])
    arrays = {}
    for column in rows.column_names:
        # Each column is let go once it is copied, so the table is never held twice.
        values, rows = rows[column], rows.drop_columns(column)
        if table[column].choices:
            values = values.dictionary_encode().cast(pa.dictionary(pa.int8(), pa.string()))
        arrays[column] = (values.cast(pa.large_string()) if column == "text" else values).combine_chunks()
    return pa.table(arrays)


def _index(values: pa.ChunkedArray) -> np.ndarray:
    """Sorted numbers, each with a value's hash in its upper half and the value's row in its lower half."""
    entries = _hashes(values) | np.arange(len(values), dtype=np.uint64)
    return np.sort(entries[values.is_valid().to_numpy()])


def _hashes(values: pa.ChunkedArray) -> np.ndarray:
    return sql("SELECT hash(id) AS hash FROM rows", rows=pa.table({"id": values}))["hash"].to_numpy() & ~_ROW_BITS
