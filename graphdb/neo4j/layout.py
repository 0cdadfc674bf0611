"""Where each table lives in Neo4j, and the constraints and indexes that follow from the schema."""

from collections.abc import Iterable

from graphdb.schema import NODE_TABLES, RELATIONSHIPS, TABLES
from graphdb.tables import Column, Table

EMBEDDING = "embedding"

# Filters that every incremental load uses, which would otherwise scan the graph.
_LOOKED_UP = {"articles": ["url", "image", "picture_group"], "engagements": ["post_id"]}


def label(table: Table | str) -> str:
    """The label of a table's nodes. A side table's starts with `_`, like the store's own records."""
    table = TABLES[table] if isinstance(table, str) else table
    return table.label or f"_{table.name.title().replace('_', '')}"


def ends(table: Table) -> tuple[Column, Column]:
    """The columns that hold an edge table's start and end."""
    return table.columns[0], table.columns[1]


def target(column: Column) -> Table:
    """The node table that a column refers to."""
    assert column.refers_to
    return TABLES[column.refers_to]


def link_pattern(link: Column, node: str, other: str, variable: str = "") -> str:
    """The relationship that a node table's column stands for."""
    arrow = f"-[{variable}:{link.relationship}]-"
    return f"({node})<{arrow}({other})" if link.inbound else f"({node}){arrow}>({other})"


def seek(variable: str, table: Table, values: dict[str, str]) -> str:
    """Match rows through an index.

    The server samples its indexes only now and then. While it believes one to be empty, it would scan the label
    without a hint, and the whole index without `SEEK`, once for each row that is looked up.
    """
    equal = ", ".join(f"`{name}`: {value}" for name, value in values.items())
    bound = f"{variable}:{table.relationship or label(table)}"
    match = f"()-[{bound} {{{equal}}}]->()" if table.relationship else f"({bound} {{{equal}}})"
    return f"MATCH {match} USING INDEX SEEK {bound}({_names(values)})"


def pattern(table: Table) -> str:
    """The pattern that binds `x` to each row, in a form that Neo4j counts without a scan."""
    if not table.relationship:
        return f"(x:{label(table)})"
    start, end = _telling_labels(table)
    return f"({start})-[x:{table.relationship}]->({end})"


def by_number(table: Table, number: str) -> str:
    """Bind `x` to the row with Neo4j's own number, if it is the table's. `SKIP 0` makes the planner seek first."""
    if not table.relationship:
        return f"MATCH (x) WHERE id(x) = {number} WITH x SKIP 0 WHERE x:{label(table)}"
    labelled = zip(("startNode(x)", "endNode(x)"), _telling_labels(table), strict=True)
    tests = [f"x:{table.relationship}", *(node + required for node, required in labelled if required)]
    return f"MATCH ()-[x]->() WHERE id(x) = {number} WITH x SKIP 0 WHERE {' AND '.join(tests)}"


def _telling_labels(table: Table) -> tuple[str, str]:
    """The labels at an edge table's ends, where they tell it from another with the same type of relationship."""
    start, end = map(target, ends(table))
    rivals = [other for other in RELATIONSHIPS if other.type == table.relationship and other.table is not table]
    return (
        f":{label(start)}" if any(other.end_table == end.name for other in rivals) else "",
        f":{label(end)}" if any(other.end_table != end.name for other in rivals) else "",
    )


def indexed_columns(table: Table) -> list[str]:
    """The properties by which rows are looked up, apart from their whole key."""
    if table.label or table.relationship:
        return _LOOKED_UP.get(table.name, [])
    leading = table.key[:1] if len(table.key) > 1 else ()
    return [column.name for column in table.columns if column.refers_to or column.name in leading]


def vector_index(table: Table) -> str:
    return f"{table.name}_{EMBEDDING}"


def definitions() -> dict[str, str]:
    """The statement that creates each constraint and index, by its name."""
    statements = {}
    for table in TABLES.values():
        if table.relationship:
            rows = f"IF NOT EXISTS FOR ()-[x:{table.relationship}]-()"
        else:
            name, rows = f"{table.name}_key", f"IF NOT EXISTS FOR (x:{label(table)})"
            statements[name] = f"CREATE CONSTRAINT {name} {rows} REQUIRE ({_names(table.key, 'x.')}) IS UNIQUE"
        for column in indexed_columns(table):
            name = f"{table.name}_{column}"
            statements[name] = f"CREATE INDEX {name} {rows} ON (x.`{column}`)"
    for table in (table for table in NODE_TABLES if EMBEDDING in table.names()):
        # No width is set, so the index outlives a change of model.
        name = vector_index(table)
        statements[name] = f"CREATE VECTOR INDEX {name} IF NOT EXISTS FOR (x:{label(table)}) ON x.{EMBEDDING}"
    return statements


def _names(names: Iterable[str], prefix: str = "") -> str:
    return ", ".join(f"{prefix}`{name}`" for name in names)
