"""The embedded store's data, in one DuckDB file."""

from __future__ import annotations

import logging
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import duckdb
from filelock import FileLock, Timeout

from graphdb.embedded.engine import Engine, attach
from graphdb.embedded.faults import explain
from graphdb.embedded.layout import create_tables, extend_tables
from graphdb.errors import NoWorkspaceError, StoreError
from graphdb.memory import LARGE_BYTES, release_memory
from graphdb.schema import TABLES
from graphdb.scratch import remove_paths
from graphdb.sql import connect, quoted
from graphdb.state import State
from graphdb.store import Store
from graphdb.tables import Table

if TYPE_CHECKING:
    import pyarrow as pa

    from graphdb.embedded.cypher import CypherRunner

log = logging.getLogger("newsgraph")

_QUIET_WAIT_SECONDS = 3
_PART_ROWS = 2_000_000
_MOST_PARTS = 8


class EmbeddedStore(Store):
    """DuckDB admits one writing process, so each use takes a lock, opens the file and closes it again."""

    dialect = "ladybug"
    links_need_nodes = False

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder.absolute()
        self.location = str(folder)
        self._file = self.folder / "graph.duckdb"
        self._engine = Engine(self._file)
        self._connection: ContextVar[duckdb.DuckDBPyConnection | None] = ContextVar("connection", default=None)
        self._runner: CypherRunner | None = None
        self._runner_lock = Lock()

    def state(self) -> State:
        with self._connected() as connection:
            return self._read_state(connection)

    def counts(self) -> dict[str, int]:
        with self._connected() as connection:
            query = " UNION ALL ".join(f"SELECT '{name}', count(*) FROM {name}" for name in TABLES)
            return dict(connection.execute(query).fetchall())

    def cache_folder(self) -> Path:
        return self.folder / "newsgraph-cache"

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._connected():
            yield

    def cypher(
        self,
        text: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = 60,
        max_rows: int | None = None,
        fresh: bool = True,
    ) -> pa.Table:
        from graphdb.embedded.cypher import CypherRunner

        with self._runner_lock:
            self._runner = self._runner or CypherRunner(self)
        return self._runner.run(text, parameters or {}, timeout=timeout, max_rows=max_rows, fresh=fresh)

    def queue_folder(self) -> Path:
        return self.folder / "newsgraph-queue"

    def embedding_width(self, table: str) -> int | None:
        query = f"SELECT len(embedding) FROM {table} WHERE embedding IS NOT NULL LIMIT 1"
        with self._connected() as connection:
            return next((width for (width,) in connection.execute(query).fetchall()), None)

    def compact(self) -> None:
        if not self._file.exists():
            return
        with self._locked(), self._draft() as draft, self._opened() as connection:
            # What a killed command had spilled.
            shutil.rmtree(self._engine.spill_folder, ignore_errors=True)
            attach(connection, draft, "draft").execute("CHECKPOINT; COPY FROM DATABASE graph TO draft; DETACH draft")

    def close(self) -> None:
        if self._runner:
            self._runner.close()
        self._engine.close()

    @contextmanager
    def _transaction(self, description: str) -> Iterator[None]:
        with self._connected(create=True) as connection:
            connection.begin()
            try:
                yield
            except BaseException:
                connection.rollback()
                raise
            connection.commit()

    def _save_state(self, state: State) -> None:
        with self._connected() as connection:
            connection.execute("UPDATE state SET json = ?", [state.to_json()])

    def _read(self, table: Table, columns: list[str], where: pa.Table | None) -> pa.Table:
        query = f"SELECT {quoted(columns)} FROM {table.name}"
        if where is not None:
            query += f" SEMI JOIN rows USING ({quoted(where.column_names)})"
        with self._given(where) as connection:
            rows = connection.sql(query).to_arrow_table()
            if rows.nbytes >= LARGE_BYTES and not ((write := self._write.get()) and write.changed):
                # Lowering the limit empties the cache, which now holds these rows a second time.
                connection.execute("SET memory_limit = '128MB'; RESET memory_limit")
        return rows

    def _match(self, table: Table, keys: pa.Table, columns: list[str]) -> pa.Table:
        import pyarrow as pa

        query = f"SELECT _place, {quoted(columns)} FROM {table.name} JOIN rows USING ({quoted(table.key)}) ORDER BY 1"
        found = []
        for part in _parts(keys):
            with self._given(part) as connection:
                found.append(connection.sql(query).to_arrow_table())
        return pa.concat_tables(found)

    def _insert(self, table: Table, rows: pa.Table) -> None:
        self._run(f"INSERT INTO {table.name} BY NAME FROM rows", rows)

    def _update(self, table: Table, rows: pa.Table) -> None:
        assignments = ", ".join(f'"{name}" = rows."{name}"' for name in rows.column_names if name not in table.key)
        update = f"UPDATE {table.name} SET {assignments} FROM rows WHERE {_same_key(table)}"
        # This keeps the join in the table's order. Changing cells in any other is many times as slow.
        in_order = f"SET disabled_optimizers = 'build_side_probe_side,join_order'; {update}; RESET disabled_optimizers"
        for part in _parts(rows):
            self._run(in_order, part)

    def _delete(self, table: Table, keys: pa.Table) -> None:
        self._run(f"DELETE FROM {table.name} USING rows WHERE {_same_key(table)}", keys)

    def _run(self, statement: str, rows: pa.Table) -> None:
        with self._given(rows) as connection:
            connection.execute(statement)

    @contextmanager
    def _given(self, rows: pa.Table | None) -> Iterator[duckdb.DuckDBPyConnection]:
        """The connection, on which these are the table `rows` for one statement."""
        with self._connected() as connection:
            if rows is None:
                yield connection
                return
            if len(rows) >= _PART_ROWS:
                release_memory()
            yield connection.register("rows", rows)
            connection.unregister("rows")

    @contextmanager
    def _connected(self, *, create: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
        if held := self._connection.get():
            yield held
            return
        if not create and not self._file.exists():
            raise NoWorkspaceError(self.location)
        with self._locked():
            if not self._file.exists():
                self._create()
            with self._opened() as connection:
                token = self._connection.set(connection)
                try:
                    yield connection
                finally:
                    self._connection.reset(token)

    @contextmanager
    def _opened(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._engine.attached() as connection:
            # Refuse a newer format before anything is added to it.
            self._read_state(connection)
            extend_tables(connection)
            yield connection

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / "graph.lock")
        try:
            lock.acquire(_QUIET_WAIT_SECONDS, poll_interval=0.01)
        except Timeout:
            log.warning("Waiting for another command that is using %s.", self.location)
            lock.acquire()
        try:
            yield
        except duckdb.Error as error:
            if message := explain(error, self._file):
                raise StoreError(message) from error
            raise
        finally:
            lock.release()

    def _create(self) -> None:
        # Caches left by a deleted file describe other data.
        shutil.rmtree(self.cache_folder(), ignore_errors=True)
        with self._draft() as draft, connect(str(draft)) as connection:
            create_tables(connection)

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        """A file to build under another name, so that it takes the data file's place whole or not at all."""
        draft = self._file.with_suffix(".new")
        remove_paths(self.folder.glob(f"{draft.name}*"))
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(self._file)

    def _read_state(self, connection: duckdb.DuckDBPyConnection) -> State:
        [(text,)] = connection.execute("SELECT json FROM state").fetchall()
        return State.from_json(text, self.location)


def _parts(rows: pa.Table) -> Iterator[pa.Table]:
    """Slices to join one at a time, each with a small hash table. Each also costs a scan, so they are few.

    A memory limit would not do: DuckDB cannot spill long values that a transaction has changed, and would fail.
    """
    size = max(_PART_ROWS, -(-len(rows) // _MOST_PARTS))
    return (rows.slice(start, size) for start in range(0, len(rows), size))


def _same_key(table: Table) -> str:
    return " AND ".join(f'{table.name}."{name}" = rows."{name}"' for name in table.key)
