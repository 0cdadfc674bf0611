"""The `Store` on Neo4j, where a write is many transactions and so has to record that it is under way."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_cache_path

from graphdb.errors import NoWorkspaceError
from graphdb.neo4j import layout
from graphdb.neo4j.address import Address
from graphdb.neo4j.connection import Connection
from graphdb.schema import FILES, TABLES
from graphdb.state import State
from graphdb.store import Store
from graphdb.tables import Table

if TYPE_CHECKING:
    import pyarrow as pa

    from graphdb.neo4j.cypher import CypherRunner
    from graphdb.neo4j.writes import Writer
    from graphdb.runs import Run


@dataclass
class _Status:
    """The `_State` node."""

    state: State
    staged: str | None
    """Set while staged results are not wholly promoted."""
    promotions: int


@dataclass
class _OpenWrite:
    writer: Writer
    description: str
    before: State

    def ended(self, now: State) -> State:
        """The state after this write. Versions rise again, which outdates whatever read it half done."""
        return replace(
            now,
            version=now.version + (now.version != self.before.version),
            data_version=now.data_version + (now.data_version != self.before.data_version),
            unfinished=[other for other in now.unfinished if other != self.description],
        )


class Neo4jStore(Store):
    dialect = "neo4j"
    reads_concurrently = True

    def __init__(self, address: Address) -> None:
        super().__init__()
        self.address = address
        self.location = str(address)
        self._connection = Connection(address)
        self._open: ContextVar[_OpenWrite | None] = ContextVar("open_write", default=None)
        self._checked = False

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
        run = partial(self._cypher.run, text, parameters or {}, timeout=timeout, max_rows=max_rows)
        return self._between_promotions(run)

    def embedding_width(self, table: str) -> int | None:
        query = f"MATCH (x:{layout.label(table)}) WHERE x.embedding IS NOT NULL RETURN size(x.embedding) LIMIT 1"
        return next((width for (width,) in self._connection.fetch(query, patient=self._is_writing)), None)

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
        if self._find_status() is None:
            indexes.refuse_foreign_nodes(self._connection)
        with lease(self._connection) as held:
            writer = Writer(held)
            if self._find_status() is None:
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
        token = self._open.set(_OpenWrite(writer, description, self._status().state))
        try:
            yield
            self._record_end()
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
        from graphdb.neo4j.reads import read

        self._check()
        if self._is_writing and table.label and where is not None and columns == where.column_names == ["id"]:
            where = where.group_by("id", use_threads=False).aggregate([])
            return where.filter(self._writer.numbers.find(table, where["id"]).is_valid())

        def rows() -> pa.Table:
            return read(self._connection, table, columns, where, patient=self._is_writing)

        named = {*columns, *(where.column_names if where is not None else ())}
        from_runs = (table.computed and table is not FILES) or named & set(table.names("result"))
        return self._between_promotions(rows) if from_runs else rows()

    def _insert(self, table: Table, rows: pa.Table) -> None:
        self._writer.insert(table, rows)

    def _update(self, table: Table, rows: pa.Table) -> None:
        self._writer.update(table, rows)

    def _delete(self, table: Table, keys: pa.Table) -> None:
        self._writer.delete(table, keys)

    @cached_property
    def _cypher(self) -> CypherRunner:
        from graphdb.neo4j.cypher import CypherRunner

        return CypherRunner(self._connection)

    @property
    def _is_writing(self) -> bool:
        return self._open.get() is not None

    @property
    def _open_write(self) -> _OpenWrite:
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

    def _find_status(self) -> _Status | None:
        query = "MATCH (state:_State) RETURN state.json, state.staged, state.promotions"
        for text, staged, promotions in self._connection.fetch(query, patient=self._is_writing):
            return _Status(State.from_json(text, self.location), staged, promotions)
        return None

    def _status(self) -> _Status:
        status = self._find_status()
        if status is None:
            raise NoWorkspaceError(self.location)
        self._checked = True
        return status

    def _check(self) -> None:
        """Refuse a database without a workspace, or with one in a newer format."""
        if not self._checked:
            self._status()

    def _put_state(self, state: State) -> None:
        self._writer.lease.run("MATCH (state:_State) SET state.json = $json", {"json": state.to_json()})
