"""The interface of both stores, and all the logic that they share."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from graphdb.schema import TABLES
from graphdb.sql import quoted, sql
from graphdb.state import State
from graphdb.tables import Table

if TYPE_CHECKING:
    import pyarrow as pa

    from graphdb.changes import Changes
    from graphdb.runs import Run

    Values: TypeAlias = pa.Array | pa.ChunkedArray | Sequence[Any]


@dataclasses.dataclass
class _Write:
    """What the write in progress has changed so far."""

    state: State
    changed: bool = False
    changed_data: bool = False


class Store(ABC):
    """A graph held as the tables of `graphdb.schema`. Rows come and go as Arrow, in no set order."""

    location: str
    """Where the store is, fit to print: never with a password."""
    dialect: str
    """The name of its Cypher dialect, by which named queries pick their text."""
    links_need_nodes = True
    """Whether a row can refer only to nodes that are stored already, rather than by the end of the write."""
    reads_concurrently = False
    """Whether a filtered read costs only its rows, and never waits for a load."""

    def __init__(self) -> None:
        self._write: ContextVar[_Write | None] = ContextVar("write", default=None)

    # What each store implements.

    @abstractmethod
    def state(self) -> State:
        """The store's id and versions."""

    @abstractmethod
    def counts(self) -> dict[str, int]:
        """The number of rows in each table."""

    @abstractmethod
    def cache_folder(self) -> Path:
        """A folder for what can be computed again from this store; deleting it loses nothing."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[None]:
        """Group several reads, so that they are cheaper and, where the store can, see one version."""

    @abstractmethod
    def cypher(
        self,
        text: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = 60,
        max_rows: int | None = None,
        fresh: bool = True,
    ) -> pa.Table:
        """Run anyone's Cypher, and return its first `max_rows`. It can change no data and reach no file or server.

        Unless `fresh`, a store may answer from a recent version instead of waiting for a writer.
        """

    @abstractmethod
    def embedding_width(self, table: str) -> int | None:
        """The width of the table's stored embeddings, which all share one."""

    @abstractmethod
    def close(self) -> None:
        """Release connections and helper processes."""

    @abstractmethod
    def _transaction(self, description: str) -> AbstractContextManager[None]:
        """Exclude other writers, and undo or record a write that does not reach its end."""

    @abstractmethod
    def _save_state(self, state: State) -> None:
        """Record new versions, before the change that they announce."""

    @abstractmethod
    def _read(self, table: Table, columns: list[str], where: pa.Table | None) -> pa.Table:
        """The rows that equal some row of `where` in all of its columns, or every row."""

    @abstractmethod
    def _insert(self, table: Table, rows: pa.Table) -> None:
        """Add rows whose keys are new. The nodes that they refer to are stored, or among these rows."""

    @abstractmethod
    def _update(self, table: Table, rows: pa.Table) -> None:
        """Set these columns, empty cells included, on rows whose keys are stored."""

    @abstractmethod
    def _delete(self, table: Table, keys: pa.Table) -> None:
        """Remove stored rows to which nothing refers any more."""

    def _match(self, table: Table, keys: pa.Table, columns: list[str]) -> pa.Table:
        """The `_place` given with each of these distinct keys that is stored, and its columns, in that order."""
        stored = self.read(table.name, [*table.key, *columns], keys.select(table.key))
        query = f"SELECT _place, {quoted(columns)} FROM keys JOIN stored USING ({quoted(table.key)}) ORDER BY 1"
        return sql(query, keys=keys, stored=stored)

    # What callers use.

    @contextmanager
    def writing(self, description: str) -> Iterator[None]:
        """Group reads and writes into one unit. A block inside another joins it."""
        if self._write.get():
            yield
            return
        with self._transaction(description):
            token = self._write.set(_Write(self.state()))
            try:
                yield
            finally:
                self._write.reset(token)

    def read(
        self, table: str, columns: Iterable[str] | None = None, where: Mapping[str, Values] | pa.Table | None = None
    ) -> pa.Table:
        """Read some or all columns, of every row or of those that match `where`.

        `where` is `{column: values}`, or a table of several columns whose rows are matched whole.
        Filtering an edge table by one end gives the neighbourhood of those nodes.
        """
        import pyarrow as pa

        spec = TABLES[table]
        schema = spec.arrow_schema(columns)
        if where is not None:
            wanted: pa.Table = where if isinstance(where, pa.Table) else pa.table(dict(where))
            where = wanted.cast(spec.arrow_schema(wanted.column_names)).drop_null()
            if not len(where):
                return schema.empty_table()
        return self._read(spec, schema.names, where).cast(schema)

    def read_share(self, table: str, columns: list[str], number: int, shares: int) -> pa.Table:
        """Given columns of one of so many shares, from 0. While the data stays the same, they hold each row once.

        A store that serves one process at a time gains nothing from dividing, and puts every row in the first.
        """
        return TABLES[table].arrow_schema(columns).empty_table() if number else self.read(table, columns)

    def read_parts(self, table: str, most_rows: int) -> Iterator[pa.Table]:
        """Every row with all its columns, at most so many at a time. Hold `writing` meanwhile, so that none changes."""
        keys = self.read(table, TABLES[table].key)
        for start in range(0, len(keys), most_rows):
            yield self.read(table, where=keys.slice(start, most_rows))

    def upsert(
        self,
        table: str,
        rows: pa.Table,
        *,
        overwrite: bool = False,
        fill_only: bool = False,
        stubs: bool = True,
        finish: Callable[[pa.Table], pa.Table] | None = None,
    ) -> Changes:
        """Add or complete rows by key, and create a stub for each missing node that they refer to.

        A later value replaces an earlier one. An empty cell replaces nothing, unless `overwrite` is set; with
        `fill_only`, no stored value is replaced. `finish` may complete the new and changed rows once they are merged.
        A caller that knows all those nodes to be stored saves the search for them with `stubs=False`.
        """
        from graphdb.changes import Changes, compare, conform
        from graphdb.pending import note_changes
        from graphdb.stubs import missing_nodes

        spec = TABLES[table]
        rows = conform(spec, rows)
        if not len(rows):
            return Changes.none(rows)
        with self.writing(f"write {table}"):
            changes = compare(spec, rows, self._match, overwrite=overwrite, fill_only=fill_only)
            if finish:
                changes = dataclasses.replace(changes, new=finish(changes.new), updated=finish(changes.updated))
            if len(changes.loaded):
                judged_or_given = set(spec.names("given", "label")) - set(spec.key)
                self._announce(spec, data=len(changes.new) > 0 or bool(judged_or_given & set(rows.column_names)))
                note_changes(self, spec, changes.new, changes.updated)
                for target, ids in missing_nodes(self, spec, changes) if stubs else ():
                    note_changes(self, target, ids, ids.slice(0, 0))
                    self._insert(target, ids)
            if len(changes.new):
                self._insert(spec, changes.new)
            if len(changes.updated):
                self._update(spec, changes.updated)
        return changes

    def delete(self, table: str, where: Mapping[str, Values] | pa.Table | None = None) -> int:
        """Remove the matching rows and the edges at them, and return how many rows matched."""
        import pyarrow as pa

        from graphdb.pending import note_deletion

        spec = TABLES[table]
        with self.writing(f"delete from {table}"):
            keys = self.read(table, spec.key, where)
            if not len(keys):
                return 0
            self._announce(spec, data=True)
            for other in TABLES.values():
                for link in (column.name for column in other.columns if column.refers_to == table):
                    if not other.label:
                        self.delete(other.name, {link: keys["id"]})
                    elif len(linked := self.read(other.name, other.key, {link: keys["id"]})):
                        self._update(other, linked.append_column(link, pa.nulls(len(linked), pa.string())))
            note_deletion(self, spec, keys)
            self._delete(spec, keys)
        return len(keys)

    def write_results(self, run: Run, results: Mapping[str, pa.Table], *, replace: bool = True) -> None:
        """Write a run's results and make it the active one, as a whole or not at all.

        See `graphdb.runs.promote` for the meaning of the arguments.
        """
        from graphdb.runs import promote

        with self.writing(f"write the results of {run.task}"):
            promote(self, run, results, replace=replace)

    def overwrite(self, table: str, rows: pa.Table) -> None:
        """Set result columns without reading them first. Keys must be distinct; one that is not stored is ignored."""
        from graphdb.changes import conform

        spec = TABLES[table]
        if len(rows) and rows.num_columns > len(spec.key):
            with self.writing(f"write {table}"):
                self._announce(spec, data=False)
                self._update(spec, conform(spec, rows))

    def adopt_versions(self, version: int, data_version: int) -> None:
        """End a write with these versions, so that a copy's runs are as current as the original's."""
        self._save_state(dataclasses.replace(self.state(), version=version, data_version=data_version))

    def queue_folder(self) -> Path:
        """Where writes wait while another command holds the store. Unlike a cache, it must not be deleted."""
        from hashlib import sha256

        from platformdirs import user_state_path

        return user_state_path("newsgraph") / "queues" / sha256(self.location.encode()).hexdigest()[:16]

    def compact(self) -> None:  # noqa: B027
        """Rewrite the store so that deleted bytes leave the disk, where the store can. Call it outside any write."""

    def _announce(self, table: Table, *, data: bool) -> None:
        """Raise the versions that the coming change affects, once for each write."""
        write = self._write.get()
        assert write is not None
        first_data_change = data and not table.computed and not write.changed_data
        if write.changed and not first_data_change:
            return
        if not write.changed:
            write.changed = True
            write.state.version += 1
        if first_data_change:
            write.changed_data = True
            write.state.data_version += 1
        self._save_state(write.state)
