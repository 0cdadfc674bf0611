"""A DuckDB that keeps running, and attaches the data file for each use. Starting one costs several times as much."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import duckdb

from graphdb.interrupts import interruptible
from graphdb.memory import LARGE_BYTES
from graphdb.sql import connect


class Engine:
    """Any thread may use or close it, but only the holder of the workspace's lock may attach the file."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self.spill_folder = Path(f"{file}.tmp")
        self._idle: SimpleQueue[duckdb.DuckDBPyConnection] = SimpleQueue()

    @contextmanager
    def attached(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A connection whose database is the file, named `graph`. After any error, the next use starts afresh."""
        with ExitStack() as closing:
            connection = closing.enter_context(self._idle_or_new())
            with interruptible(connection):
                attach(connection, self._file, "graph").execute("USE graph")
                yield connection
                detached = _detach(connection)
            if detached and self._is_light():
                closing.pop_all()
                self._idle.put(connection)

    def close(self) -> None:
        with suppress(Empty):
            self._idle.get_nowait().close()

    def _idle_or_new(self) -> duckdb.DuckDBPyConnection:
        with suppress(Empty):
            return self._idle.get_nowait()
        connection = connect()
        connection.execute("SET preserve_insertion_order = false; SET write_buffer_row_group_count = 1")
        return connection.execute("SET temp_directory = ?", [str(self.spill_folder)])

    def _is_light(self) -> bool:
        """Only closing DuckDB hands back all of its memory, and removes the folder to which it has spilled."""
        return self._file.stat().st_size < LARGE_BYTES and not self.spill_folder.exists()


def attach(connection: duckdb.DuckDBPyConnection, file: Path, name: str) -> duckdb.DuckDBPyConnection:
    """Open a database file under this name, creating it if it is missing."""
    path = str(file).replace("'", "''")
    return connection.execute(f"ATTACH '{path}' AS {name} (TYPE duckdb)")


def _detach(connection: duckdb.DuckDBPyConnection) -> bool:
    """This makes a checkpoint. If that fails, nothing is lost: what was committed is in the log."""
    try:
        connection.execute("USE memory; DETACH graph")
    except duckdb.Error:
        return False
    return True
