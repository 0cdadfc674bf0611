"""Putting the layout's constraints and indexes in place."""

from graphdb.errors import StoreError
from graphdb.neo4j import layout, reads
from graphdb.neo4j.connection import Connection
from graphdb.schema import NODE_TABLES
from graphdb.tables import Table

_REINDEXED_ROWS = 10_000


def refuse_foreign_nodes(connection: Connection) -> None:
    """Another program's `User` nodes would get our constraints, and lose properties to our results."""
    labels = "|".join(layout.label(table) for table in NODE_TABLES)
    query = f"MATCH (x:{labels}) WHERE NOT EXISTS {{ (:_State) }} RETURN labels(x)[0] LIMIT 1"
    for (label,) in connection.fetch(query):
        raise StoreError(
            f"{connection.address} holds {label} nodes that newsgraph did not write. Use an empty database."
        )


def define(connection: Connection, *, vectors: bool) -> None:
    """Create what is missing. Vector indexes come last and are left to build in the background."""
    states = dict(map(tuple, connection.execute("SHOW INDEXES YIELD name, state")))
    for name, statement in layout.definitions().items():
        is_vector = "VECTOR" in statement
        if name not in states and (vectors or not is_vector):
            connection.execute(statement)
        if states.get(name) != "ONLINE" and not is_vector:
            # A hint is ignored while its index is being built, also by a command that has since been killed.
            connection.execute("CALL db.awaitIndex($name, 86400)", {"name": name})


def suspend_vectors(connection: Connection, table: Table, changing: int) -> None:
    """Before many embeddings change, drop their index: building it afresh is much faster than changing it."""
    if changing >= _REINDEXED_ROWS and changing * 4 >= reads.count(connection, table, patient=True):
        connection.execute(f"DROP INDEX {layout.vector_index(table)} IF EXISTS")
