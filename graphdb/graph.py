"""The graph as a model may see it: given data only, without labels, ratings or earlier results."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.files import get_media
from graphdb.reconcile import reconciled
from graphdb.schema import TABLES
from graphdb.state import State
from graphdb.store import Store

Values: TypeAlias = pa.Array | pa.ChunkedArray | list[str]

_HIDDEN = ("ratings", "splits", "wordings", "deletions")
_BOOKKEEPING = ("origin", "stance_origin")
"""Columns of `engagements` that teach nothing. With its `key`, they would be a third of the largest table."""
_NEIGHBOURHOOD_SHARE, _FEW_ROWS = 0.1, 50_000


class Graph:
    """Tables that are read on first use: `graph["engagements"]`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._tables: dict[str, pa.Table] = {}
        self._base: Graph | None = None
        self._first_state: State | None = None

    def __getitem__(self, table: str) -> pa.Table:
        holder = self._holder(table)
        if table not in holder._tables:
            columns = [name for name in model_columns(table) if (table, name) != ("engagements", "key")]
            holder._tables[table] = holder._read_whole(table, columns)
        return holder._tables[table]

    @property
    def cache_folder(self) -> Path:
        """Where encoders keep what they have computed from this store's content."""
        return self._store.cache_folder()

    def select(self, table: str, columns: list[str], **where: Values) -> pa.Table:
        """Some columns of the rows with these values, without loading the rest of a table that is not yet loaded."""
        rows = self._holder(table)._tables.get(table)
        if rows is None:
            return self._store.read(table, _given(table, columns), where or None)
        for name, values in where.items():
            rows = rows.filter(pc.is_in(rows[name], pa.array(values) if isinstance(values, list) else values))
        return rows.select(columns)

    def pull(self, table: str, **where: Values) -> pa.Table:
        """Read rows straight from the store, as in `pull("engagements", article=ids)`, to build a neighbourhood."""
        return self._store.read(table, model_columns(table), where or None)

    def replace(self, **tables: pa.Table) -> Graph:
        """The same graph with some tables swapped, such as for a cut in time."""
        graph = Graph(self._store)
        graph._base, graph._tables = self, tables
        return graph

    def media(self, hashes: list[str]) -> dict[str, bytes]:
        """Pictures or audio by content hash."""
        return get_media(self._store, hashes)

    def _read_whole(self, table: str, columns: list[str]) -> pa.Table:
        """Another command may load files between the first table and this one."""
        with self._store.reading():
            first = self._first_state = self._first_state or self._store.state()
            rows, now = self._store.read(table, columns), self._store.state()
        settled = now.data_version == first.data_version and not now.unfinished
        return rows if settled else reconciled(table, rows, self._tables)

    def _holder(self, table: str) -> Graph:
        return self if table in self._tables or self._base is None else self._base._holder(table)


class Neighbourhood(Graph):
    """A graph that serves some items only. Other nodes may lack neighbours, so they must get no vectors from it."""

    def __init__(self, whole: Graph, tables: Mapping[str, pa.Table]) -> None:
        super().__init__(whole._store)
        self._base, self._tables = whole, dict(tables)


def nearby(store: Store, pull: Callable[[Graph], Graph]) -> Graph:
    """The neighbourhood that `pull` gathers or, once that proves wide, the whole tables, which are then quicker.

    Around a story that many accounts shared, two hops reach most of the graph.
    """
    with store.reading():
        counts, graph = store.counts(), _Rationed(store)
        graph.rows_left = max(_FEW_ROWS, _NEIGHBOURHOOD_SHARE * (counts["engagements"] + counts["articles"]))
        try:
            return pull(graph)
        except _TooWideError:
            return Neighbourhood(Graph(store), {})
        finally:
            # A model may pull again as it predicts.
            graph.rows_left = math.inf


class _TooWideError(Exception):
    pass


class _Rationed(Graph):
    rows_left: float

    def pull(self, table: str, **where: Values) -> pa.Table:
        rows = super().pull(table, **where)
        self.rows_left -= len(rows)
        if self.rows_left < 0:
            raise _TooWideError
        return rows


def model_columns(table: str) -> list[str]:
    """The columns that `pull` gives."""
    return [name for name in _given(table) if name not in _BOOKKEEPING]


def _given(table: str, columns: list[str] | None = None) -> list[str]:
    spec = TABLES[table]
    given = spec.names("given")
    if table in _HIDDEN or spec.computed or not set(columns or ()) <= set(given):
        raise KeyError(f"{table} {columns or ''} is no input to a model")
    return columns or given
