"""Tables that were read at different times, while another command changed the store."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.errors import StoreError
from graphdb.schema import TABLES


def reconciled(table: str, rows: pa.Table, earlier: Mapping[str, pa.Table]) -> pa.Table:
    """`rows` without their links to nodes that the `earlier` tables lack, so that all of them make one graph."""
    for other, held in earlier.items():
        for link in (name for name in held.column_names if TABLES[other][name].refers_to == table):
            if pc.any(_dangles(held[link], rows)).as_py():
                raise StoreError(f"Another command deleted {table} that this one was reading. Run this one again.")
    spec = TABLES[table]
    for place, link in enumerate(rows.column_names):
        if (target := spec[link].refers_to) and target in earlier:
            dangles = _dangles(rows[link], earlier[target])
            if spec.label:
                rows = rows.set_column(place, link, pc.if_else(dangles, None, rows[link]))
            else:
                rows = rows.filter(pc.invert(dangles))
    return rows


def _dangles(ids: pa.ChunkedArray, nodes: pa.Table) -> pa.ChunkedArray:
    return pc.and_(ids.is_valid(), pc.invert(pc.is_in(ids, nodes["id"])))
