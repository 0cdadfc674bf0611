"""The `Store` on Neo4j, where a write is many transactions and so has to record that it is under way."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_cache_path

from graphdb.errors import NoWorkspaceError
from graphdb.neo4j import layout
from graphdb.neo4j.address import Address
from graphdb.neo4j.connection import Connection
from graphdb.neo4j.status import OpenWrite, Status, find_status
from graphdb.schema import FILES, TABLES
from graphdb.state import State
from graphdb.store import Store
from graphdb.tables import Table

if TYPE_CHECKING:
    import pyarrow as pa

    from graphdb.neo4j.cypher import CypherRunner
    from graphdb.neo4j.mirror import Mirror
    from graphdb.neo4j.writes import Writer
    from graphdb.runs import Run


log = logging.getLogger("newsgraph")


class Neo4jStore(Store):
    dialect = "neo4j"
    reads_concurrently = True

    def __init__(self, address: Address) -> None:
        super().__init__()
        self.address = address
        self.location = str(address)
        self._connection = Connection(address)
        self._open: ContextVar[OpenWrite | None] = ContextVar("open_write", default=None)
        self._checked = self._warned = False
        self._mirror: Mirror | None = None

    def state(self) -> State:
        state, write = self._status().state, self._open.get()
        # A rerun is told that its first attempt broke off.
        return replace(write.ended(state), unfinished=list(write.before.unfinished)) if write else state

    def counts(self) -> dict[str, int]:
        self._check()
        query = " UNION ALL ".join(
            f"MATCH {layout.pattern(table)} WITH count(x) AS rows RETURN '{name}' AS name, rows"
            for name, table in TABLES.items()
        )
        return dict(map(tuple, self._connection.fetch(query, patient=self._is_writing)))

    def cache_folder(self) -> Path:
        return Path(os.environ.get("NEWSGRAPH_CACHE") or user_cache_path("newsgraph")) / "stores" / self.state().id

    def reading(self) -> AbstractContextManager[None]:
        return nullcontext()

    def cypher(
        self,
        text: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = 60,
        max_rows: int | None = None,
        fresh: bool = True,
    ) -> pa.Table:
        self._warn_of_unfinished()
        run = partial(self._cypher.run, text, parameters or {}, timeout=timeout, max_rows=max_rows)
        return self._between_promotions(run)

    def embedding_width(self, table: str) -> int | None:
        query = f"MATCH (x:{layout.label(table)}) WHERE x.embedding IS NOT NULL RETURN size(x.embedding) LIMIT 1"
        return next((width for (width,) in self._connection.fetch(query, patient=self._is_writing)), None)

    def read_share(self, table: str, columns: list[str], number: int, shares: int) -> pa.Table:
        from graphdb.neo4j.pages import Pages

        return Pages(self._connection, TABLES[table], columns, self._is_writing).share(number, shares)

    def read_parts(self, table: str, most_rows: int) -> Iterator[pa.Table]:
        from graphdb.neo4j.pages import Pages

        # To find an edge by its key is to walk along those of one of its ends.
        return Pages(self._connection, TABLES[table], TABLES[table].names(), self._is_writing).parts(most_rows)

    def write_results(self, run: Run, results: Mapping[str, pa.Table], *, replace: bool = True) -> None:
        from graphdb.neo4j import staging
        from graphdb.results import check_results

        description, outermost = f"write the results of {run.task}", not self._is_writing
        with self.writing(description):
            # What is staged must be promotable, or every later command would trip over it.
            results = check_results(self, results, replace=replace)
            staging.stage(self._writer.lease, description, run, results, replace)
            super().write_results(run, results, replace=replace)
            if outermost:
                # Before the staged copy goes: a reader who finds that copy clears the record too.
                self._record_end()
            staging.discard(self._writer.lease)

    def adopt_versions(self, version: int, data_version: int) -> None:
        write = self._open_write
        write.before = replace(write.before, version=version, data_version=data_version)
        super().adopt_versions(version, data_version)

    def close(self) -> None:
        self._mirror = None
        self._connection.close()

    @contextmanager
    def _transaction(self, description: str) -> Iterator[None]:
        from graphdb.neo4j import indexes
        from graphdb.neo4j.lease import lease
        from graphdb.neo4j.writes import Writer

        if self._is_writing:
            # A resumed promotion, which already holds the lease.
            yield
            return
        if find_status(self._connection, patient=False) is None:
            indexes.refuse_foreign_nodes(self._connection)
        with lease(self._connection) as held:
            writer = Writer(held)
            if find_status(self._connection, patient=False) is None:
                held.run("CREATE (:_State {json: $json, promotions: 0})", {"json": State().to_json()})
            indexes.define(self._connection, vectors=False)
            if staged := self._status().staged:
                self._resume_promotion(writer, staged)
            with self._recorded(writer, description):
                yield
            # Last, so that no statement has to compete with a vector index that is being rebuilt.
            indexes.define(self._connection, vectors=True)

    @contextmanager
    def _recorded(self, writer: Writer, description: str) -> Iterator[None]:
        """List the write as unfinished from its first change to its end."""
        state = self._status().state
        write = OpenWrite(writer, description, state, self._mirror_of(state).copy(state))
        token = self._open.set(write)
        try:
            yield
            self._record_end()
            self._mirror = write.mirror.copy(write.before)
        finally:
            self._open.reset(token)

    def _record_end(self) -> None:
        write, now = self._open_write, self._status().state
        write.before = write.ended(now)
        if write.before != now:
            self._put_state(write.before)

    def _save_state(self, state: State) -> None:
        write = self._open_write
        unfinished = list(dict.fromkeys([*write.before.unfinished, write.description]))
        stored = self._status().state
        # The caller counts from the versions that the write began with.
        self._put_state(replace(stored, version=state.version, data_version=state.data_version, unfinished=unfinished))

    def _read(self, table: Table, columns: list[str], where: pa.Table | None) -> pa.Table:
        from graphdb.neo4j.mirror import mirrored_columns
        from graphdb.neo4j.reads import read

        self._warn_of_unfinished()
        write = self._open.get()
        if write and table.label and where is not None and columns == where.column_names == ["id"]:
            where = where.group_by("id", use_threads=False).aggregate([])
            return where.filter(write.writer.numbers.find(table, where["id"]).is_valid())

        named = {*columns, *(where.column_names if where is not None else ())}

        def rows() -> pa.Table:
            mirror = None
            if named <= set(mirrored_columns(table)):
                mirror = write.mirror if write else self._mirror_of(self._status().state)
            return read(self._connection, table, columns, where, mirror, patient=self._is_writing)

        from_runs = (table.computed and table is not FILES) or named & set(table.names("result"))
        return self._between_promotions(rows) if from_runs else rows()

    def _insert(self, table: Table, rows: pa.Table) -> None:
        with self._open_write.mirror.following("inserted", table, rows):
            self._writer.insert(table, rows)

    def _update(self, table: Table, rows: pa.Table) -> None:
        with self._open_write.mirror.following("updated", table, rows):
            self._writer.update(table, rows)

    def _delete(self, table: Table, keys: pa.Table) -> None:
        with self._open_write.mirror.following("deleted", table, keys):
            self._writer.delete(table, keys)

    def _mirror_of(self, state: State) -> Mirror:
        from graphdb.neo4j.mirror import Mirror

        mirror = self._mirror
        if not (mirror and mirror.shows(state)):
            mirror = Mirror(state)
            self._mirror = None if state.unfinished else mirror
        return mirror

    @cached_property
    def _cypher(self) -> CypherRunner:
        from graphdb.neo4j.cypher import CypherRunner

        return CypherRunner(self._connection)

    @property
    def _is_writing(self) -> bool:
        return self._open.get() is not None

    @property
    def _open_write(self) -> OpenWrite:
        write = self._open.get()
        assert write is not None
        return write

    @property
    def _writer(self) -> Writer:
        return self._open_write.writer

    def _between_promotions(self, read: Callable[[], pa.Table]) -> pa.Table:
        """Read results as one run left them: wait for a promotion under way, and finish one that broke off."""
        if self._is_writing:
            return read()
        while True:
            before = self._status()
            if before.staged:
                with self.writing("finish writing results"):
                    continue
            rows = read()
            if self._status().promotions == before.promotions:
                return rows

    def _resume_promotion(self, writer: Writer, staged: str) -> None:
        from graphdb.neo4j import staging

        description, run, results, replace = staging.load(writer.lease, staged)
        with self._recorded(writer, description):
            super().write_results(run, results, replace=replace)
        staging.discard(writer.lease)

    def _status(self) -> Status:
        status = find_status(self._connection, patient=self._is_writing)
        if status is None:
            raise NoWorkspaceError(self.location)
        self._checked = True
        return status

    def _check(self) -> None:
        """Refuse a database without a workspace, or with one in a newer format."""
        if not self._checked:
            self._status()

    def _warn_of_unfinished(self) -> None:
        """Say once that the graph may be half loaded. Staged results are not worth it: reading completes them."""
        if not (self._warned or self._is_writing):
            status, self._warned = self._status(), True
            for description in [] if status.staged else status.state.unfinished:
                log.warning("Unfinished: %s. Unless it is still running, run the same command again.", description)

    def _put_state(self, state: State) -> None:
        self._writer.lease.run("MATCH (state:_State) SET state.json = $json", {"json": state.to_json()})
