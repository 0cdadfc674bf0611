"""Small operations on Arrow data that several layers need."""

import pyarrow as pa


def joined(*columns: pa.ChunkedArray) -> pa.ChunkedArray:
    """Columns of text end to end, without a copy. There may be none."""
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())


def to_stream(table: pa.Table) -> bytes:
    """A table in Arrow's streaming format."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())
