"""Inserts, updates and deletions, in bounded batches. Each takes rows whose effect is already known."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import joined
from graphdb.neo4j import indexes, layout, values
from graphdb.neo4j.lease import Lease
from graphdb.neo4j.nodes import NodeNumbers
from graphdb.progress import step
from graphdb.tables import Column, Table


class Writer:
    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        self.numbers = NodeNumbers(lease)

    def insert(self, table: Table, rows: pa.Table) -> None:
        rows = rows.select([name for name in rows.column_names if rows[name].null_count < len(rows)])
        if table.relationship:
            start, end = layout.ends(table)
            properties = _assignments(_among(table.properties(), rows))
            statement = f"{_node('a', start)} {_node('b', end)} CREATE (a)-[:{table.relationship} {properties}]->(b)"
            self._send(table, statement, self._numbered(table, rows))
        elif table.label:
            self._insert_nodes(table, rows)
        else:
            self._send(table, f"CREATE (:{layout.label(table)} {_assignments(_among(table.columns, rows))})", rows)

    def update(self, table: Table, rows: pa.Table) -> None:
        properties = [column for column in _among(table.properties(), rows) if column.name not in table.key]
        # SET would store 64 bits for each number. The procedure stores 32, but cannot empty a cell.
        packed = [
            column for column in properties if column.name == layout.EMBEDDING and not rows[column.name].null_count
        ]
        clauses = [_row(table), f"SET x += {_assignments(c for c in properties if c not in packed)} WITH x, i"]
        clauses += [f"CALL db.create.setNodeVectorProperty(x, '{c.name}', {values.sent(c)})" for c in packed]
        for link in _links(table, rows):
            old = layout.link_pattern(link, "x", f":{layout.label(layout.target(link))}", "old")
            clauses.append(f"CALL (x) {{ MATCH {old} DELETE old }}")
            clauses.append(f"CALL (x, i) {{ {_node('a', link)} CREATE {layout.link_pattern(link, 'x', 'a')} }}")
        changes_edges = bool(table.relationship or _links(table, rows))
        self._send(table, " ".join([*clauses, "FINISH"]), self._numbered(table, rows), in_turn=changes_edges)

    def delete(self, table: Table, keys: pa.Table) -> None:
        self._send(table, f"{_row(table)} DETACH DELETE x", self._numbered(table, keys), in_turn=True)
        self.numbers.forget(table)

    def _insert_nodes(self, table: Table, rows: pa.Table) -> None:
        """A node is cheapest to create together with its links, so the rows that others link to go first."""
        inner = [link.name for link in _links(table, rows) if link.refers_to == table.name]
        linked_to = joined(*(rows[name] for name in inner))
        is_parent = pc.is_in(rows["id"], linked_to)
        parents = rows.filter(is_parent)
        self._create_nodes(table, parents.drop_columns(inner))
        for name in inner:
            link = table[name]
            statement = f"{_node('x', table['id'])} {_node('a', link)} CREATE {layout.link_pattern(link, 'x', 'a')}"
            pairs = parents.select(["id", name]).drop_null()
            self._send(table, statement, pa.table({end: self.numbers.find(table, pairs[end]) for end in ("id", name)}))
        self._create_nodes(table, rows.filter(pc.invert(is_parent)))

    def _create_nodes(self, table: Table, rows: pa.Table) -> None:
        """One statement for each set of links that occurs."""
        rows, links = self._numbered(table, rows), _links(table, rows)
        shapes = np.zeros(len(rows), int)
        for place, link in enumerate(links):
            shapes += rows[link.name].is_valid().to_numpy() * (1 << place)
        for shape in np.unique(shapes):
            present = {f"a{place}": link for place, link in enumerate(links) if shape >> place & 1}
            properties = _among(table.properties(), rows)
            created = [f"(x:{table.label} {_assignments(properties)})"]
            created += [layout.link_pattern(link, "x", variable) for variable, link in present.items()]
            found = " ".join(_node(variable, link) for variable, link in present.items())
            group = rows.filter(shapes == shape).select([column.name for column in (*properties, *present.values())])
            for batch, records in self._send(
                table, f"{found} CREATE {', '.join(created)} RETURN collect(id(x))", group
            ):
                if records:
                    self.numbers.remember(table, batch["id"], records[0][0])

    def _numbered(self, table: Table, rows: pa.Table) -> pa.Table:
        """The rows with the nodes at their other ends given by number."""
        for column in layout.ends(table) if table.relationship else _links(table, rows):
            numbers = self.numbers.find(layout.target(column), rows[column.name])
            rows = rows.set_column(rows.column_names.index(column.name), column.name, numbers)
        return rows

    def _send(
        self, table: Table, statement: str, rows: pa.Table, *, in_turn: bool = False
    ) -> list[tuple[pa.Table, list[Any]]]:
        """Run a statement for each row `i`, and return each batch with its records.

        Batches that change stored relationships go `in_turn`. Neo4j locks those at once, but their nodes and
        neighbours only as it commits, so most such batches would deadlock side by side.
        """

        def send(batch: pa.Table) -> tuple[pa.Table, list[Any]]:
            records = self.lease.run(f"{values.EACH_ROW} {statement}", values.parameters(batch))
            advance(len(batch))
            return batch, records

        # Rows that share a node go together, so that each transaction rewrites few nodes' chains of relationships.
        if ends := [name for name in rows.column_names if table[name].refers_to]:
            rows = rows.sort_by(ends[-1])
        if layout.EMBEDDING in rows.column_names:
            indexes.suspend_vectors(self.lease.connection, table, len(rows))
        with step(f"Writing {table.name} to Neo4j", len(rows)) as advance:
            batches = values.batches(rows)
            return [send(batch) for batch in batches] if in_turn else self.lease.map(send, batches)


def _among(columns: Iterable[Column], rows: pa.Table) -> list[Column]:
    return [column for column in columns if column.name in rows.column_names]


def _links(table: Table, rows: pa.Table) -> list[Column]:
    return [column for column in _among(table.columns, rows) if column.relationship]


def _assignments(columns: Iterable[Column]) -> str:
    return "{" + ", ".join(f"`{column.name}`: {values.sent(column)}" for column in columns) + "}"


def _node(variable: str, column: Column) -> str:
    """Bind a variable to the node whose number is in the column."""
    return f"MATCH ({variable}) WHERE id({variable}) = {values.cell(column.name)}"


def _row(table: Table) -> str:
    """Bind `x` to the node or relationship with the key of row `i`."""
    if not table.relationship:
        return layout.seek("x", table, {name: values.sent(table[name]) for name in table.key})
    start, end = layout.ends(table)
    rest = _assignments(column for column in table.properties() if column.name in table.key)
    return f"{_node('a', start)} {_node('b', end)} WITH a, b, i SKIP 0 MATCH (a)-[x:{table.relationship} {rest}]->(b)"
