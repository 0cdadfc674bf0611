"""One version of the graph in memory, so that pages neither wait for the store nor hold it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from analytics.propagation.cascades import cascade_members, cascade_trees
from graphdb.errors import NotFoundError
from graphdb.progress import step
from graphdb.runs import list_runs
from graphdb.schema import TABLES
from graphdb.sql import connect
from graphdb.store import Store
from ingest.derive.forest import Forest

DRAWN_POSTS = 1_000
"""A larger cascade is summarised by the posts that drew most responses."""

_NODES = {"stories": "articles", "sources": "sources", "accounts": "users"}
_WHOLE = (
    *("engagements", "about", "ratings", "citations", "audiences"),
    *("clusters", "members", "cluster_shares", "ties", "attention"),
)
_POST_COLUMNS = ["id", "kind", "user", "text", "created_at", "repost_of", "reply_to", "quote_of"]

ID_COLUMNS = {"stories": "story", "sources": "source", "accounts": "account", "clusters": "cluster"}


@dataclass(frozen=True)
class Embeddings:
    """Sorted ids, and their vectors at unit length."""

    ids: pa.Array
    vectors: np.ndarray

    @classmethod
    def of(cls, nodes: pa.Table) -> "Embeddings":
        nodes = nodes.select(["id", "embedding"]).drop_null().sort_by("id")
        if not len(nodes):
            return cls(nodes["id"].combine_chunks(), np.empty((0, 1), np.float32))
        vectors = nodes["embedding"].combine_chunks().flatten().to_numpy().reshape(len(nodes), -1)
        return cls(nodes["id"].combine_chunks(), vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def nearest(self, id: str, count: int) -> pa.Table:
        """The `id` and cosine `similarity` of the nearest other nodes."""
        place = self.ids.index(id).as_py()
        cosines = self.vectors @ self.vectors[place] if place >= 0 else np.empty(0)
        near = np.argpartition(-cosines, count)[: count + 1] if len(cosines) > count else np.arange(len(cosines))
        near = near[near != place][:count]
        return pa.table({"id": self.ids.take(near), "similarity": cosines[near].astype(float)})


class Catalog:
    """The tables of `catalog.sql`. It never changes, and is safe to share between threads."""

    def __init__(self, store: Store) -> None:
        with step("Reading the graph"):
            with store.reading():
                self.state, self.runs = store.state(), list_runs(store)
                tables = {name: store.read(name) for name in (*_NODES.values(), *_WHOLE)}
                posts = store.read("posts", _POST_COLUMNS)
            self.counts = {name: len(rows) for name, rows in tables.items()}
            self.counts["posts"] = len(posts) - posts["kind"].null_count
            self.embeddings = {name: Embeddings.of(tables[table]) for name, table in _NODES.items()}
            self.remembered: dict[Any, Any] = {}
            """For answers that are costly and the same for everyone."""
            self._database = connect()
            self._arrange(tables, Forest(posts, whole=True))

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

    def _arrange(self, tables: dict[str, pa.Table], forest: Forest) -> None:
        tables = {
            name: rows.drop_columns(["embedding"] if "embedding" in TABLES[name].names() else [])
            for name, rows in tables.items()
        }
        tables["trees"] = cascade_trees(cascade_members(forest, tables["about"], tables["engagements"]))
        tables["posts"] = forest.posts.append_column("place", pa.array(forest.places))
        with self._database.cursor() as cursor:
            for name, rows in tables.items():
                cursor.register(f"_{name}", rows)
            cursor.execute(f"SET VARIABLE drawn_posts = {DRAWN_POSTS}")
            cursor.execute(Path(__file__).with_name("catalog.sql").read_text())
            # Requests run side by side, so each does best on one thread.
            cursor.execute("SET threads = 1")
