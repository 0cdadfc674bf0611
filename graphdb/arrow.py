"""Small operations on Arrow data that several layers need."""

from itertools import chain

import numpy as np
import pyarrow as pa

PLACE = "_place"


def numbered(rows: pa.Table, name: str = PLACE) -> pa.Table:
    """The rows with their positions as one more column."""
    return rows.append_column(name, pa.array(np.arange(len(rows))))


def filtered(rows: pa.Table, keep: np.ndarray) -> pa.Table:
    """The rows to keep, without a copy if that is all of them."""
    return rows if keep.all() else rows.filter(keep)


def joined(*columns: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Columns of text end to end, without a copy. There may be none."""
    pieces = (column.chunks if isinstance(column, pa.ChunkedArray) else [column] for column in columns)
    return pa.chunked_array(list(chain.from_iterable(pieces)), pa.string())


def to_stream(table: pa.Table) -> bytes:
    """A table in Arrow's streaming format."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())
