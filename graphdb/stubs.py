"""Stubs: nodes that have only an id, made so that rows can refer to what has not been loaded yet."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyarrow as pa

from graphdb.schema import NODE_TABLES
from graphdb.sql import sql

if TYPE_CHECKING:
    from graphdb.changes import Changes
    from graphdb.store import Store
    from graphdb.tables import Table


def missing_nodes(store: Store, table: Table, changes: Changes) -> Iterator[tuple[Table, pa.Table]]:
    """For each node table, the ids to which the changed rows refer and that are neither stored nor among those rows."""
    rows = pa.concat_tables([changes.new, changes.updated])
    filled = [table[name] for name in rows.column_names if rows[name].null_count < len(rows)]
    for target in NODE_TABLES:
        ends = [chunk for column in filled if column.refers_to == target.name for chunk in rows[column.name].chunks]
        if not ends:
            continue
        missing = pa.table({"id": pa.chunked_array(ends).unique().drop_null()})
        if target is table:
            missing = sql("FROM missing ANTI JOIN rows USING (id)", missing=missing, rows=rows)
        stored = store.read(target.name, ["id"], missing)
        missing = sql("FROM missing ANTI JOIN stored USING (id)", missing=missing, stored=stored)
        if len(missing):
            yield target, missing
