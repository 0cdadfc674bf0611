"""The top of a ranking, without reading everything about the nodes below it."""

from collections.abc import Sequence
from typing import TypeAlias

import pyarrow as pa

from graphdb.sql import sql
from graphdb.store import Store

Ids: TypeAlias = pa.Array | pa.ChunkedArray | Sequence[str]


def contenders(store: Store, table: str, scores: Sequence[str], limit: int | None) -> pa.ChunkedArray | None:
    """The ids that are among the first `limit` by these columns, the highest first, or that tie with one of those.

    None stands for every row.
    """
    if limit is None:
        return None
    rows = store.read(table, ["id", *scores])
    order = ", ".join(f"{name} DESC NULLS LAST" for name in scores)
    leading = sql(f"SELECT id FROM rows QUALIFY rank() OVER (ORDER BY {order}) <= $limit", {"limit": limit}, rows=rows)
    return leading["id"] if len(leading) < len(rows) else None


def only(column: str, ids: Ids | None) -> dict[str, Ids] | None:
    """The filter of a read of the rows with these ids in this column or, for None, of every row."""
    return None if ids is None else {column: ids}
