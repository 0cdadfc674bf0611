"""One version of the nodes in memory, so that pages neither wait for the store nor hold it."""

from pathlib import Path
from typing import Any, cast

import pyarrow as pa

from analytics.views.embeddings import Embeddings
from analytics.views.indexed import IndexedCopy
from graphdb.errors import NotFoundError
from graphdb.progress import step
from graphdb.runs import list_runs
from graphdb.schema import TABLES
from graphdb.sql import connect
from graphdb.store import Store

_NODES = {"stories": "articles", "sources": "sources", "accounts": "users"}
_SMALL = ("ratings", "citations", "audiences", "clusters", "members", "cluster_shares", "ties")
_COUNTED = {"engagements": ["user", "article", "created_at"], "posts": ["kind", "user"]}

ID_COLUMNS = {"stories": "story", "sources": "source", "accounts": "account", "clusters": "cluster"}


class Catalog:
    """The tables of `catalog.sql`. It never changes, and is safe to share between threads."""

    def __init__(self, store: Store) -> None:
        with step("Reading the graph"):
            with store.reading():
                self.state = store.state()
                self.runs = list_runs(store)
                self.neighbourhoods = store if store.reads_concurrently else cast(Store, IndexedCopy(store))
                """Where a page reads the posts and engagements of its node."""
                tables = {name: store.read(name, _shown_columns(name)) for name in (*_NODES.values(), *_SMALL)}
                tables |= {name: self.neighbourhoods.read(name, columns) for name, columns in _COUNTED.items()}
            self.counts = {name: len(rows) for name, rows in tables.items()}
            # A post without a kind is a stub.
            self.counts["posts"] -= tables["posts"]["kind"].null_count
            self.embeddings = {name: Embeddings.of(tables[table]) for name, table in _NODES.items()}
            self.remembered: dict[Any, Any] = {}
            """For answers that are costly and the same for everyone."""
            self._database = connect()
            self._arrange(tables)

    def table(self, query: str, parameters: dict[str, Any] | None = None, /, **tables: pa.Table) -> pa.Table:
        with self._database.cursor() as cursor:
            for name, rows in tables.items():
                cursor.register(name, rows)
            return cursor.sql(query, params=parameters).to_arrow_table()

    def node(self, table: str, id: str) -> dict[str, Any]:
        """One row of `stories`, `sources`, `accounts` or `clusters`."""
        column = ID_COLUMNS[table]
        # Finding the row first spares reading every column of every row.
        found = self.table(f"SELECT rowid AS place FROM {table} WHERE {column} = $id", {"id": id})["place"]
        if not len(found):
            raise NotFoundError(f"No {column} has the id '{id}'. Search the list of {table} for it.")
        [row] = self.table(f"SELECT * EXCLUDE (search) FROM {table} WHERE rowid = {found[0]}").to_pylist()
        return row

    def _arrange(self, tables: dict[str, pa.Table]) -> None:
        with self._database.cursor() as cursor:
            for name, rows in tables.items():
                cursor.register(f"_{name}", rows.drop_columns(["embedding"] if name in _NODES.values() else []))
            cursor.execute(Path(__file__).with_name("catalog.sql").read_text())
            # Requests run side by side, so each does best on one thread.
            cursor.execute("SET threads = 1")


def _shown_columns(table: str) -> list[str]:
    return [name for name in TABLES[table].names() if name != "wikipedia" and not name.endswith("_run")]
