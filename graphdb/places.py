"""Row numbers in place of ids, for tables of millions of rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import joined, numbered
from graphdb.sql import sql

_WORTH_A_JOIN = 500_000
"""Among fewer than this, Arrow's `index_in` is the faster, however many values are sought."""


def place_among(values: pa.Array | pa.ChunkedArray, among: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Where each value is among distinct others, or -1, as int32. A null is nowhere."""
    if len(among) < _WORTH_A_JOIN:
        return np.array(pc.index_in(values.cast(among.type), among, skip_nulls=True).fill_null(-1), np.int32)
    places = np.full(len(values), -1, np.int32)
    if values.null_count < len(values):
        # On millions of ids, a join is up to six times as fast as Arrow's `index_in`.
        found = sql(
            "SELECT wanted.row, among.row AS place FROM wanted JOIN among USING (id)",
            wanted=numbered(pa.table({"id": values}), "row"),
            among=numbered(pa.table({"id": among}), "row"),
        )
        places[found["row"].to_numpy()] = found["place"].to_numpy()
    return places


def in_one_piece(texts: pa.ChunkedArray) -> pa.LargeStringArray:
    """A column to take rows from many times: each take from several pieces would first join them all."""
    texts = texts.cast(pa.large_string())
    return texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()


def with_places(rows: pa.Table, ids: pa.ChunkedArray, *columns: str) -> pa.Table:
    """The rows with places among `ids` in these columns, which then take a fraction of the memory and join faster."""
    found = place_among(joined(*(rows[name] for name in columns)), ids)
    places = pa.array(found, mask=found < 0)
    for number, name in enumerate(columns):
        rows = rows.set_column(rows.column_names.index(name), name, places.slice(number * len(rows), len(rows)))
    return rows
