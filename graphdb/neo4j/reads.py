"""Reading a table: find its rows the cheapest way, fetch them in pages, and finish the filter here."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from neo4j import ManagedTransaction

from graphdb.neo4j import layout, values
from graphdb.neo4j.connection import Connection
from graphdb.sql import quoted, sql
from graphdb.tables import Column, Table

_PAGE_ROWS = {"bytes": 8, "vector": 2_000}
_LOOKUP_ROWS = 100_000
_FEW_ROWS = 1_000


def read(connection: Connection, table: Table, columns: list[str], where: pa.Table | None, patient: bool) -> pa.Table:
    def pages(match: str, names: list[str], parameters: Mapping[str, Any]) -> pa.Table:
        return _pages(connection, table, match, names, parameters, patient)

    everything = f"MATCH {layout.pattern(table)}"
    if where is None:
        return pages(everything, columns, {})

    anchors = _anchors(table, where.column_names)
    names = columns if anchors == where.column_names else list(dict.fromkeys([*columns, *where.column_names]))
    wanted = where.group_by(anchors or where.column_names, use_threads=False).aggregate([])
    if len(wanted) > _FEW_ROWS and count(connection, table, patient) < len(wanted):
        names = list(dict.fromkeys([*columns, *where.column_names]))
        found = pages(everything, names, {})
    elif anchors:
        match = f"{values.EACH_ROW} {_lookup(table, anchors)}"
        parts = (wanted.slice(start, _LOOKUP_ROWS) for start in range(0, len(wanted), _LOOKUP_ROWS))
        found = pa.concat_tables(pages(match, names, values.parameters(part)) for part in parts)
        if anchors == where.column_names:
            return found
    else:
        among = " AND ".join(f"{values.fetched(table[name])} IN $`{name}`" for name in where.column_names)
        found = pages(f"{everything} WHERE {among}", names, values.parameters(wanted))
    using = quoted(where.column_names)
    return sql(f"SELECT {quoted(columns)} FROM found SEMI JOIN wanted USING ({using})", found=found, wanted=where)


def count(connection: Connection, table: Table, patient: bool) -> int:
    [(rows,)] = connection.fetch(f"MATCH {layout.pattern(table)} RETURN count(x)", patient=patient)
    return int(rows)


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


def _pages(
    connection: Connection, table: Table, match: str, names: list[str], parameters: Mapping[str, Any], patient: bool
) -> pa.Table:
    """Fetch the rows bound to `x`. A record for each page is ten times as fast as one for each row."""
    columns = [table[name] for name in names]
    links = " ".join(
        f"OPTIONAL MATCH {layout.link_pattern(link, 'x', f'`to_{link.name}`:{layout.label(layout.target(link))}')}"
        for link in columns
        if link.relationship
    )
    query = f"""
        {match} WITH collect(x) AS found
        UNWIND range(0, size(found) - 1, $_page) AS first
        CALL (found, first) {{
            UNWIND found[first..first + $_page] AS x {links}
            RETURN collect([{", ".join(_value(table, column) for column in columns)}]) AS page
        }}
        RETURN page"""
    page_rows = min(_PAGE_ROWS.get(column.type, 10_000) for column in columns)
    schema = table.arrow_schema(names)

    def fetch(tx: ManagedTransaction) -> pa.Table:
        pages = [values.to_arrow(page, schema) for (page,) in tx.run(query, {**parameters, "_page": page_rows})]
        return pa.concat_tables(pages) if pages else schema.empty_table()

    return connection.read(fetch, patient=patient)


def _value(table: Table, column: Column) -> str:
    if table.relationship and column in layout.ends(table):
        return "startNode(x).id" if column is table.columns[0] else "endNode(x).id"
    return f"`to_{column.name}`.id" if column.relationship else values.fetched(column)
