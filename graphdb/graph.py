"""The graph as a model may see it: given data only, without labels, ratings or earlier results."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from graphdb.files import get_media
from graphdb.schema import TABLES
from graphdb.store import Store

_HIDDEN = ("ratings", "splits", "wordings", "deletions")


class Graph:
    """Tables that are read on first use: `graph["engagements"]`."""

    def __init__(self, store: Store, load: Callable[[str], pa.Table] | None = None) -> None:
        self._store = store
        self._load = load or self.pull
        self._tables: dict[str, pa.Table] = {}

    def __getitem__(self, table: str) -> pa.Table:
        if table not in self._tables:
            self._tables[table] = self._load(table)
        return self._tables[table]

    @property
    def cache_folder(self) -> Path:
        """Where encoders keep what they have computed from this store's content."""
        return self._store.cache_folder()

    def pull(self, table: str, **where: pa.Array | pa.ChunkedArray | list[str]) -> pa.Table:
        """Read rows straight from the store, as in `pull("engagements", article=ids)`, to build a neighbourhood."""
        spec = TABLES[table]
        if table in _HIDDEN or spec.computed:
            raise KeyError(f"{table} is no input to a model")
        return self._store.read(table, spec.names("given"), where or None)

    def replace(self, **tables: pa.Table) -> Graph:
        """The same graph with some tables swapped, such as for a neighbourhood or a cut in time."""
        return Graph(self._store, lambda table: tables[table] if table in tables else self[table])

    def media(self, hashes: list[str]) -> dict[str, bytes]:
        """Pictures or audio by content hash."""
        return get_media(self._store, hashes)
