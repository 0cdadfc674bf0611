"""In-memory DuckDB over Arrow tables: the bulk analysis of every layer, whichever the store."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    import pyarrow as pa


def connect(path: str = ":memory:") -> duckdb.DuckDBPyConnection:
    """Open a database that speaks UTC, prints nothing and downloads nothing."""
    connection = duckdb.connect(path, config={"autoinstall_known_extensions": False})
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    if path == ":memory:":
        # The default would spill users' data into the working directory.
        connection.execute("SET temp_directory = ''")
    return connection


@cache
def _scratch() -> duckdb.DuckDBPyConnection:
    return connect()


def sql(query: str, parameters: Mapping[str, Any] | None = None, /, **tables: pa.Table) -> pa.Table:
    """Run one query over the named Arrow tables. Values travel as `$name` parameters."""
    with _scratch().cursor() as cursor:
        cursor.execute("SET enable_progress_bar = false")
        for name, table in tables.items():
            cursor.register(name, table)
        return cursor.sql(query, params=parameters).to_arrow_table()


def quoted(names: Iterable[str], prefix: str = "") -> str:
    """Schema column names as a SQL list."""
    return ", ".join(f'{prefix}"{name}"' for name in names)
