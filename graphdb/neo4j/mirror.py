"""The largest tables, kept in this process once they have been read whole.

An analysis reads them again and again, at some seconds for each million rows. The mirror follows this process's own
writes, and the store starts a new one when the server's version shows anyone else's.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Literal

import psutil
import pyarrow as pa

from graphdb.sql import quoted, sql
from graphdb.state import State
from graphdb.tables import Table

_MIRRORED = ("articles", "users", "posts", "engagements", "about")
LEAST_ROWS = 20_000

_MOST_CHANGES = 64

Change = Literal["inserted", "updated", "deleted"]


def mirrored_columns(table: Table) -> list[str]:
    """Embeddings are left out: they are large, and seldom read twice."""
    return [column.name for column in table.columns if column.type != "vector"] if table.name in _MIRRORED else []


@dataclass(frozen=True)
class _Held:
    rows: pa.Table
    """Every row, with its key and some other columns."""
    nbytes: int
    changes: tuple[tuple[Change, pa.Table], ...] = ()
    """Applied on the next read, since each is a pass over the rows and a small write must stay cheap."""


class Mirror:
    """Safe to share between threads."""

    def __init__(self, state: State) -> None:
        self._version = (state.id, state.version)
        self._held: dict[str, _Held] = {}
        self._lock = Lock()

    def shows(self, state: State) -> bool:
        """A write that is under way changes rows without changing the version."""
        return self._version == (state.id, state.version) and not state.unfinished

    def copy(self, state: State) -> "Mirror":
        """The same rows as those of another version, to be changed apart from what other threads read."""
        other = Mirror(state)
        with self._lock:
            other._held = dict(self._held)
        return other

    def holds(self, table: Table, names: list[str]) -> bool:
        held = self._held.get(table.name)
        return held is not None and set(names) <= set(held.rows.column_names)

    def read(self, table: Table, names: list[str], count: int, fetch: Callable[[list[str]], pa.Table]) -> pa.Table:
        """These columns of all `count` rows. Those that are not held come from `fetch`, and are kept."""
        with self._lock:
            held, rows = self._held.pop(table.name, None), None
            if held:
                rows = held.rows
                for change, written in held.changes:
                    rows = _applied(table, rows, change, written)
            wanted = list(dict.fromkeys([*table.key, *names]))
            if rows is None or len(rows) != count:
                rows = fetch(wanted)
            elif missing := [name for name in names if name not in rows.column_names]:
                query = f"FROM rows JOIN more USING ({quoted(table.key)})"
                rows = sql(query, rows=rows, more=fetch([*table.key, *missing]))
            if not len(rows):
                rows = table.arrow_schema(mirrored_columns(table)).empty_table()
            self._keep(table, _Held(rows, rows.nbytes))
            return rows.select(names)

    @contextmanager
    def following(self, change: Change, table: Table, written: pa.Table) -> Iterator[None]:
        """Note a change that the block makes on the server. If it breaks off, the table is no longer held."""
        held = self._held.pop(table.name, None)
        yield
        if held and len(held.changes) < _MOST_CHANGES:
            written = written.select([name for name in held.rows.column_names if name in written.column_names])
            if change != "updated" or written.num_columns > len(table.key):
                held = _Held(held.rows, held.nbytes + written.nbytes, (*held.changes, (change, written)))
            self._keep(table, held)

    def _keep(self, table: Table, held: _Held) -> None:
        if held.nbytes + sum(other.nbytes for other in self._held.values()) <= _most_bytes():
            self._held[table.name] = held


def _applied(table: Table, rows: pa.Table, change: Change, written: pa.Table) -> pa.Table:
    key = quoted(table.key)
    if change == "inserted":
        both = [part.cast(table.arrow_schema(part.column_names)) for part in (rows, written)]
        return pa.concat_tables(both, promote_options="default")
    if change == "deleted":
        return sql(f"FROM rows ANTI JOIN written USING ({key})", rows=rows, written=written)
    names = (name for name in written.column_names if name not in table.key)
    cells = ", ".join(f'if(w."{table.key[0]}" IS NULL, r."{name}", w."{name}") AS "{name}"' for name in names)
    query = f"SELECT r.* REPLACE ({cells}) FROM rows r LEFT JOIN written w USING ({key})"
    return sql(query, rows=rows, written=written)


@cache
def _most_bytes() -> int:
    """For all tables together."""
    return int(psutil.virtual_memory().total) // 4
