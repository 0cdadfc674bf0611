"""Arrow columns as query parameters, and back. A batch travels as one list for each column."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from graphdb.tables import Column

BATCH_ROWS = 5_000
BATCH_BYTES = 4 << 20

EACH_ROW = "UNWIND range(0, $_rows - 1) AS i"


class _Unprinted(list):
    """The driver takes the `repr` of every parameter for its debug log, even while logging is off."""

    def __repr__(self) -> str:
        return f"<{len(self)} values>"


def batches(rows: pa.Table) -> Iterator[pa.Table]:
    """Slices that are bounded in rows and in bytes."""
    for start in range(0, len(rows), BATCH_ROWS):
        yield from _light(rows.slice(start, BATCH_ROWS))


def _light(rows: pa.Table) -> Iterator[pa.Table]:
    if len(rows) == 1 or rows.nbytes <= BATCH_BYTES:
        yield rows
    else:
        yield from _light(rows.slice(0, len(rows) // 2))
        yield from _light(rows.slice(len(rows) // 2))


def parameters(rows: pa.Table) -> dict[str, Any]:
    """What `EACH_ROW` and `sent` refer to."""
    return {"_rows": len(rows)} | {name: _Unprinted(_plain(rows[name])) for name in rows.column_names}


def _plain(values: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.int64())
    if pa.types.is_list(values.type):
        return [None if row is None else row.tolist() for row in values.to_numpy()]
    # NumPy makes Python objects much faster than Arrow does, but has no empty number.
    lossless = pa.types.is_string(values.type) or not values.null_count
    return values.to_numpy().tolist() if lossless else values.to_pylist()


def cell(name: str) -> str:
    """Row `i` of a column's parameter, as it travelled."""
    return f"$`{name}`[i]"


def sent(column: Column) -> str:
    """Row `i` of a column's parameter, as it is stored. Times travel as microseconds, which pack far faster."""
    value = cell(column.name)
    if column.type != "time":
        return value
    fraction = f"(({value} % 1000000 + 1000000) % 1000000)"
    moment = f"datetime.fromepoch(({value} - {fraction}) / 1000000, {fraction} * 1000)"
    return f"CASE WHEN {value} IS NOT NULL THEN {moment} END"


def fetched(column: Column, holder: str = "x") -> str:
    """A property, as it travels."""
    value = f"{holder}.`{column.name}`"
    return f"{value}.epochMillis * 1000 + {value}.microsecond % 1000" if column.type == "time" else value


def to_arrow(rows: list[list[Any]], schema: pa.Schema) -> pa.Table:
    if not rows:
        return schema.empty_table()
    columns = zip(zip(*rows, strict=True), schema.types, strict=True)
    return pa.table([pa.array(values, type) for values, type in columns], schema=schema)
