"""Neo4j's internal numbers of nodes, which reach a node several times faster than an index does."""

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.neo4j import layout, reads, values
from graphdb.neo4j.lease import Lease
from graphdb.tables import Table

_SCHEMA = pa.schema({"id": pa.string(), "number": pa.int64()})


class NodeNumbers:
    """What one write has learned. A number is reused after a deletion, so none outlives the lease."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._known: dict[str, pa.Table] = {}

    def remember(self, table: Table, ids: pa.ChunkedArray, numbers: list[int]) -> None:
        learned = pa.table([ids, pa.array(numbers, pa.int64())], schema=_SCHEMA)
        self._known[table.name] = pa.concat_tables([self._of(table), learned])

    def forget(self, table: Table) -> None:
        self._known.pop(table.name, None)

    def find(self, table: Table, ids: pa.ChunkedArray) -> pa.ChunkedArray:
        """The number of each node; empty where there is none."""
        numbers = self._recall(table, ids)
        unknown = ids.filter(numbers.is_null()).unique().drop_null()
        if not len(unknown) or reads.count(self._lease.connection, table, patient=True) == len(self._of(table)):
            return numbers
        query = f"{values.EACH_ROW} {layout.seek('x', table, {'id': values.cell('id')})} RETURN collect([x.id, id(x)])"

        def look_up(batch: pa.Table) -> pa.Table:
            [(found,)] = self._lease.connection.fetch(query, values.parameters(batch), patient=True)
            return values.to_arrow(found, _SCHEMA)

        found = self._lease.map(look_up, values.batches(pa.table({"id": unknown})))
        self._known[table.name] = pa.concat_tables([self._of(table), *found])
        return self._recall(table, ids)

    def _of(self, table: Table) -> pa.Table:
        return self._known.get(table.name, _SCHEMA.empty_table())

    def _recall(self, table: Table, ids: pa.ChunkedArray) -> pa.ChunkedArray:
        known = self._of(table)
        return known["number"].take(pc.index_in(ids, known["id"]))
