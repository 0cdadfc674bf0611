"""The tables of the DuckDB file, kept in step with the schema."""

from hashlib import sha256

from duckdb import DuckDBPyConnection

from graphdb.schema import TABLES
from graphdb.state import State
from graphdb.tables import SQL_TYPES, Column, Table

SCHEMA_DIGEST = sha256(repr([(table.name, table.names()) for table in TABLES.values()]).encode()).hexdigest()


def create_tables(connection: DuckDBPyConnection) -> None:
    connection.execute("CREATE TABLE state AS SELECT ? AS json", [State().to_json()])
    extend_tables(connection)


def extend_tables(connection: DuckDBPyConnection) -> None:
    """Add the tables and columns that a later release has declared. Nothing is ever dropped or changed."""
    if SCHEMA_DIGEST in connection.execute("FROM state").fetchall()[0]:
        return
    stored = set(
        connection.execute("SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal").fetchall()
    )
    statements = [
        "ALTER TABLE state ADD COLUMN IF NOT EXISTS layout VARCHAR",
        f"UPDATE state SET layout = '{SCHEMA_DIGEST}'",
    ]
    for table in TABLES.values():
        missing = [column for column in table.columns if (table.name, column.name) not in stored]
        if len(missing) == len(table.columns):
            # No primary keys: `upsert` keeps keys unique, and an index would slow every load.
            columns = ", ".join(_declared(column) + _compression(table, column) for column in missing)
            statements.append(f"CREATE TABLE {table.name} ({columns})")
        else:
            statements += [f"ALTER TABLE {table.name} ADD COLUMN {_declared(column)}" for column in missing]
    connection.execute(f"BEGIN; {'; '.join(statements)}; COMMIT")


def _declared(column: Column) -> str:
    return f'"{column.name}" {SQL_TYPES[column.type]}'


def _compression(table: Table, column: Column) -> str:
    """Ids are short and seldom repeat: compressing them takes much of a load's time, and slows every join."""
    is_id = column.type == "text" and (column.refers_to or column.name in (*table.key, "post_id"))
    return " USING COMPRESSION uncompressed" if is_id and column.refers_to != "articles" else ""
