"""Tables that were read at different times, while another command changed the store."""

from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.errors import StoreError
from graphdb.schema import TABLES


def reconciled(table: str, rows: pa.Table, earlier: Mapping[str, pa.Table]) -> pa.Table:
    """`rows` without their links to nodes that the `earlier` tables lack, so that all of them make one graph."""
    if any(pc.any(_dangles(links, rows)).as_py() for links in _links_to(table, earlier.items())):
        raise _deleted(table)
    spec = TABLES[table]
    for place, link in enumerate(rows.column_names):
        if (target := spec[link].refers_to) and target in earlier:
            dangles = _dangles(rows[link], earlier[target])
            if spec.label:
                rows = rows.set_column(place, link, pc.if_else(dangles, None, rows[link]))
            else:
                rows = rows.filter(pc.invert(dangles))
    return rows


def refuse_deleted(table: str, missing: pa.ChunkedArray, earlier: Iterable[tuple[str, pa.Table]]) -> None:
    """Fail if rows that were read `earlier` link to a node that is `missing` now."""
    if len(missing := missing.drop_null()):
        for links in _links_to(table, earlier):
            if pc.any(pc.is_in(links, missing)).as_py():
                raise _deleted(table)


def _links_to(table: str, others: Iterable[tuple[str, pa.Table]]) -> Iterator[pa.ChunkedArray]:
    for other, rows in others:
        yield from (rows[name] for name in rows.column_names if TABLES[other][name].refers_to == table)


def _dangles(ids: pa.ChunkedArray, nodes: pa.Table) -> pa.ChunkedArray:
    return pc.and_(ids.is_valid(), pc.invert(pc.is_in(ids, nodes["id"])))


def _deleted(table: str) -> StoreError:
    return StoreError(f"Another command deleted {table} that this one was reading. Run this one again.")
