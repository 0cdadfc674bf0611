"""Row numbers in place of ids, for tables of millions of rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import joined


def place_among(values: pa.Array | pa.ChunkedArray, among: pa.ChunkedArray) -> np.ndarray:
    """Where each value is among distinct others, or -1."""
    if values.null_count == len(values):
        return np.full(len(values), -1, np.int32)
    # Hashing the values is cheaper than hashing all ids, since many posts share a parent.
    distinct = pa.chunked_array(values if isinstance(values, pa.ChunkedArray) else [values]).dictionary_encode()
    dictionary = distinct.chunks[-1].dictionary
    hits = pc.index_in(among, dictionary).fill_null(-1).to_numpy()
    places = np.full(len(dictionary) + 1, -1, np.int32)
    places[hits[hits >= 0]] = np.flatnonzero(hits >= 0)
    return places[np.concatenate([chunk.indices.fill_null(-1).to_numpy() for chunk in distinct.chunks])]


def in_one_piece(texts: pa.ChunkedArray) -> pa.LargeStringArray:
    """A column to take rows from many times: each take from several pieces would first join them all."""
    texts = texts.cast(pa.large_string())
    return texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()


def numbered(rows: pa.Table, ids: pa.ChunkedArray, *columns: str) -> pa.Table:
    """The rows with places among `ids` in these columns, which then take a fraction of the memory and join faster."""
    places = pc.index_in(joined(*(rows[name] for name in columns)), ids)
    for number, name in enumerate(columns):
        rows = rows.set_column(rows.column_names.index(name), name, places.slice(number * len(rows), len(rows)))
    return rows
