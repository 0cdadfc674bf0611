"""Reading a table: find its rows the cheapest way, and finish the filter here."""

import pyarrow as pa

from graphdb.neo4j import layout, values
from graphdb.neo4j.connection import Connection
from graphdb.neo4j.mirror import LEAST_ROWS, Mirror
from graphdb.neo4j.pages import Pages
from graphdb.sql import quoted, sql
from graphdb.tables import Column, Table

_FEW_ROWS = 1_000
# What one lookup on the server costs, in rows of a scan there and in rows of a pass over the mirror.
_SCANNED_ROWS, _MIRRORED_ROWS = 2, 200


def read(
    connection: Connection,
    table: Table,
    columns: list[str],
    where: pa.Table | None,
    mirror: Mirror | None,
    patient: bool,
) -> pa.Table:
    def pages(names: list[str]) -> Pages:
        return Pages(connection, table, names, patient)

    def whole(names: list[str]) -> pa.Table:
        # A large load into an empty table starts a mirror too, so that its rows are never read back.
        if mirror and max(rows := count(connection, table, patient), 0 if where is None else len(where)) >= LEAST_ROWS:
            return mirror.read(table, names, rows, lambda missing: pages(missing).scan())
        return pages(names).scan()

    if where is None:
        return whole(columns)

    names = list(dict.fromkeys([*columns, *where.column_names]))
    anchors, held = _anchors(table, where.column_names), mirror and mirror.holds(table, names)
    wanted = where.group_by(anchors or where.column_names, use_threads=False).aggregate([])
    if len(wanted) > _FEW_ROWS:
        share = _share(connection, table, wanted, patient)
    elif held and table.relationship and len(anchors) == 1 and table[anchors[0]] in layout.ends(table):
        # A few nodes may be hubs.
        edges = _degrees(connection, table, wanted, patient)
        share = edges / count(connection, table, patient) if edges > _FEW_ROWS else 0
    else:
        share = 0
    if share * (_MIRRORED_ROWS if held else _SCANNED_ROWS) >= 1 or (held and not anchors):
        found = whole(names)
    elif anchors == where.column_names:
        return pages(columns).look_up(_lookup(table, anchors), wanted)
    elif anchors:
        found = pages(names).look_up(_lookup(table, anchors), wanted)
    else:
        among = " AND ".join(f"{values.fetched(table[name])} IN $`{name}`" for name in where.column_names)
        found = pages(names).scan(among, values.parameters(wanted))
    using = quoted(where.column_names)
    return sql(f"SELECT {quoted(columns)} FROM found SEMI JOIN wanted USING ({using})", found=found, wanted=where)


def count(connection: Connection, table: Table, patient: bool) -> int:
    [(rows,)] = connection.fetch(f"MATCH {layout.pattern(table)} RETURN count(x)", patient=patient)
    return int(rows)


def _share(connection: Connection, table: Table, wanted: pa.Table, patient: bool) -> float:
    """About what share of the table's rows these distinct values lead to."""
    column, rows = table[wanted.column_names[0]], count(connection, table, patient)
    if wanted.num_columns == 1 and column.refers_to:
        rows = min(rows, count(connection, layout.target(column), patient))
    return len(wanted) / max(rows, 1)


def _degrees(connection: Connection, table: Table, nodes: pa.Table, patient: bool) -> int:
    """How many of the table's edges these nodes have, which Neo4j knows without following them."""
    end = table[nodes.column_names[0]]
    edge = f"-[:{table.relationship}]->" if end is table.columns[0] else f"<-[:{table.relationship}]-"
    query = f"{values.EACH_ROW} {_seek_node('a', end)} RETURN sum(COUNT {{ (a){edge}() }})"
    [(edges,)] = connection.fetch(query, values.parameters(nodes), patient=patient)
    return int(edges)


def _anchors(table: Table, names: list[str]) -> list[str]:
    """The filter's columns that lead to rows without a scan."""
    if table.relationship and (ends := [name for name in names if table[name] in layout.ends(table)]):
        return ends
    if set(table.key) <= set(names):
        return [name for name in names if name in table.key]
    return [name for name in names if table[name].relationship or name in layout.indexed_columns(table)][:1]


def _lookup(table: Table, anchors: list[str]) -> str:
    """Bind `x` to the rows that match row `i` of the anchor columns. `SKIP 0` makes the planner seek first."""
    first = table[anchors[0]]
    if table.relationship and first in layout.ends(table):
        nodes = dict(zip("ab", layout.ends(table), strict=True))
        known = {variable: end for variable, end in nodes.items() if end.name in anchors}
        seeks = " ".join(_seek_node(variable, end) for variable, end in known.items())
        start, end = (
            variable if variable in known else f":{layout.label(layout.target(end))}" for variable, end in nodes.items()
        )
        return f"{seeks} WITH {', '.join(known)} SKIP 0 MATCH ({start})-[x:{table.relationship}]->({end})"
    if first.relationship:
        return f"{_seek_node('a', first)} WITH a SKIP 0 MATCH {layout.link_pattern(first, f'x:{table.label}', 'a')}"
    names = table.key if len(anchors) > 1 else anchors
    return layout.seek("x", table, {name: values.sent(table[name]) for name in names})


def _seek_node(variable: str, column: Column) -> str:
    return layout.seek(variable, layout.target(column), {"id": values.cell(column.name)})
