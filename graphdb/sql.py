"""In-memory DuckDB over Arrow tables: the bulk analysis of every layer, whichever the store."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import duckdb

from graphdb.errors import StoreError
from graphdb.interrupts import interruptible
from graphdb.memory import LARGE_BYTES, release_memory

if TYPE_CHECKING:
    import pyarrow as pa

_LEAST_BYTES = 3 << 29
# DuckDB's own limit is most of the machine, and each of its threads needs about 128 MB.
_LIMIT_MEMORY = """SET memory_limit = least(
    parse_formatted_bytes(current_setting('memory_limit')), greatest(?, current_setting('threads') << 27)) || 'B'"""


def connect(path: str = ":memory:") -> duckdb.DuckDBPyConnection:
    """Open a database that speaks UTC, prints nothing and downloads nothing."""
    connection = duckdb.connect(path, config={"autoinstall_known_extensions": False})
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    if path == ":memory:":
        # The default would spill users' data into the working directory.
        connection.execute("SET temp_directory = ''")
    return connection


@cache
def _shared_database() -> duckdb.DuckDBPyConnection:
    return connect()


def sql(query: str, parameters: Mapping[str, Any] | None = None, /, **tables: pa.Table) -> pa.Table:
    """Run one query over the named Arrow tables. Values travel as `$name` parameters."""

    def run(connection: duckdb.DuckDBPyConnection) -> pa.Table:
        for name, table in tables.items():
            connection.register(name, table)
        with interruptible(connection):
            return connection.sql(query, params=parameters).to_arrow_table()

    size = sum(table.nbytes for table in tables.values())
    if size >= LARGE_BYTES:
        # Not every operator can spill. A query that needs more runs again without the limit.
        with suppress(duckdb.OutOfMemoryException), _spilling(size) as connection:
            return run(connection)
    with _shared_database().cursor() as cursor:
        return run(cursor.execute("SET enable_progress_bar = false"))


@contextmanager
def _spilling(data_bytes: int) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database for one large query. What exceeds its memory goes to a private folder, and all of it ends with it."""
    from graphdb.scratch import scratch_folder

    release_memory()
    try:
        with scratch_folder() as folder, connect() as connection:
            connection.execute("SET temp_directory = ?", [str(folder)])
            connection.execute(_LIMIT_MEMORY, [max(data_bytes, _LEAST_BYTES)])
            yield connection
    except duckdb.IOException as error:
        raise StoreError(
            "Cannot write a temporary file. Free some disk space, or set TMPDIR to another folder."
        ) from error
    release_memory()


def quoted(names: Iterable[str], prefix: str = "") -> str:
    """Schema column names as a SQL list."""
    return ", ".join(f'{prefix}"{name}"' for name in names)
