"""The graph as a model may see it: given data only, without labels, ratings or earlier results."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.files import get_media
from graphdb.reconcile import reconciled, refuse_deleted
from graphdb.schema import TABLES
from graphdb.store import Store

if TYPE_CHECKING:
    from graphdb.store import Values

Where: TypeAlias = Mapping[str, "Values"]

_HIDDEN = ("ratings", "splits", "wordings", "deletions")
_BOOKKEEPING = ("origin", "stance_origin")
"""Columns of `engagements` that teach nothing. With its `key`, they would be a third of the largest table."""
_NEIGHBOURHOOD_SHARE = 0.1
_FEW_ROWS = 50_000


class Graph:
    """Tables that are read on first use: `graph["engagements"]`.

    They make one graph even if another command writes between two reads. Rows that `select` and `pull` fetch are
    as the store has them now, and may name nodes that those tables lack.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._tables: dict[str, pa.Table] = {}
        self._versions: set[int | None] = set()

    def __getitem__(self, table: str) -> pa.Table:
        if table not in self._tables:
            columns = [name for name in model_columns(table) if (table, name) != ("engagements", "key")]
            rows, version = self._read_whole(table, columns)
            self._versions.add(version)
            of_one_version = version is not None and len(self._versions) == 1
            self._tables[table] = rows if of_one_version else reconciled(table, rows, self._tables)
        return self._tables[table]

    @property
    def cache_folder(self) -> Path:
        """Where encoders keep what they have computed from this store's content."""
        return self._store.cache_folder()

    def select(self, table: str, columns: list[str], **where: Values) -> pa.Table:
        """Some columns of the rows with these values, without loading the rest of a table that is not yet loaded."""
        if not self._holds(table):
            return self._read(table, _given(table, columns), where)
        rows = self[table]
        for name, values in where.items():
            rows = rows.filter(pc.is_in(rows[name], pa.array(values) if isinstance(values, list) else values))
        return rows.select(columns)

    def pull(self, table: str, **where: Values) -> pa.Table:
        """Read rows straight from the store, as in `pull("engagements", article=ids)`, to build a neighbourhood."""
        return self._read(table, model_columns(table), where)

    def replace(self, **tables: pa.Table) -> Graph:
        """The same graph with some tables swapped, such as for a cut in time."""
        return _Overlay(self, tables)

    def media(self, hashes: list[str]) -> dict[str, bytes]:
        """Pictures or audio by content hash."""
        return get_media(self._store, hashes)

    def _holds(self, table: str) -> bool:
        return table in self._tables

    def _read(self, table: str, columns: list[str], where: Where) -> pa.Table:
        return self._store.read(table, columns, where or None)

    def _read_whole(self, table: str, columns: list[str]) -> tuple[pa.Table, int | None]:
        """Every row, and the version of the data that they show, unless it changed meanwhile."""
        with self._store.reading():
            before = self._store.state().settled_version
            rows = self._store.read(table, columns)
            return rows, before if self._store.state().settled_version == before else None


class _Overlay(Graph):
    """Some tables of its own, and another graph's for the rest."""

    def __init__(self, base: Graph, tables: Mapping[str, pa.Table]) -> None:
        super().__init__(base._store)
        self._base = base
        self._tables = dict(tables)

    def __getitem__(self, table: str) -> pa.Table:
        return self._tables[table] if table in self._tables else self._base[table]

    def _holds(self, table: str) -> bool:
        return table in self._tables or self._base._holds(table)

    def _read(self, table: str, columns: list[str], where: Where) -> pa.Table:
        return self._base._read(table, columns, where)


class Neighbourhood(_Overlay):
    """A graph that serves some items only. Other nodes may lack neighbours, so they must get no vectors from it."""


def nearby(store: Store, pull: Callable[[Graph], Graph]) -> Graph:
    """The neighbourhood that `pull` gathers or, once that proves wide, the whole tables, which are then quicker.

    Around a story that many accounts shared, two hops reach most of the graph.
    """
    with store.reading():
        counts = store.counts()
        graph = _Rationed(store, max(_FEW_ROWS, _NEIGHBOURHOOD_SHARE * (counts["engagements"] + counts["articles"])))
        try:
            return pull(graph)
        except _TooWideError:
            return Neighbourhood(Graph(store), {})
        finally:
            graph.end_rationing()


class _TooWideError(Exception):
    pass


class _Rationed(Graph):
    """Counts the rows that are pulled, and notices a node that has gone since a link to it was pulled."""

    def __init__(self, store: Store, most_rows: float) -> None:
        super().__init__(store)
        self._rows_left = most_rows
        self._pulled: list[tuple[str, pa.Table]] = []

    def pull(self, table: str, **where: Values) -> pa.Table:
        rows = super().pull(table, **where)
        self._rows_left -= len(rows)
        if self._rows_left < 0:
            raise _TooWideError
        if list(where) == ["id"]:
            asked = pa.table(where)["id"].cast(pa.string())
            refuse_deleted(table, asked.filter(pc.invert(pc.is_in(asked, rows["id"]))), self._pulled)
        self._pulled.append((table, rows))
        return rows

    def end_rationing(self) -> None:
        """A model may pull again as it predicts."""
        self._rows_left = math.inf
        self._pulled.clear()


def model_columns(table: str) -> list[str]:
    """The columns that `pull` gives."""
    return [name for name in _given(table) if name not in _BOOKKEEPING]


def _given(table: str, columns: list[str] | None = None) -> list[str]:
    spec = TABLES[table]
    given = spec.names("given")
    if table in _HIDDEN or spec.computed or not set(columns or ()) <= set(given):
        raise KeyError(f"{table} {columns or ''} is no input to a model")
    return columns or given
