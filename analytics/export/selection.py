"""The whole graph, or the part around one story or cluster, as tables."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from analytics.propagation.trees import cascade_members
from graphdb.arrow import filtered, joined
from graphdb.errors import InputError, NotFoundError
from graphdb.schema import NODE_TABLES, RELATIONSHIPS, RUNS, TABLES
from graphdb.store import Store
from graphdb.tables import Relationship, Table
from ingest.derive.forest import Forest

Tables = dict[str, pa.Table]

_GRAPH_TABLES = [table for table in TABLES.values() if (table.label or table.relationship) and table is not RUNS]


def select(store: Store, *, story: str | None = None, cluster: str | None = None) -> Tables:
    """The node and edge tables that have rows. Every edge's ends are among the nodes."""
    if story is not None and cluster is not None:
        raise InputError("Name a story or a cluster, not both.")
    with store.reading():
        if story is not None:
            tables = _induced(store, _story_nodes(store, story))
        elif cluster is not None:
            tables = _induced(store, _cluster_nodes(store, cluster))
        else:
            tables = {table.name: store.read(table.name) for table in _GRAPH_TABLES}
    return {name: rows for name, rows in tables.items() if len(rows)}


def nodes_in(tables: Tables) -> Iterator[tuple[Table, pa.Table]]:
    """Each kind of node that is present, with its rows."""
    return ((table, tables[table.name]) for table in NODE_TABLES if table.name in tables)


def edges_in(tables: Tables) -> Iterator[tuple[Relationship, pa.Table]]:
    """Each kind of relationship that is present, with the rows that have both of its ends."""
    for edge in RELATIONSHIPS:
        if (rows := tables.get(edge.table.name)) is not None:
            rows = filtered(rows, pc.and_(rows[edge.start].is_valid(), rows[edge.end].is_valid()).to_numpy())
            if len(rows):
                yield edge, rows


def _story_nodes(store: Store, story: str) -> dict[str, pa.ChunkedArray]:
    article = _existing(store, "articles", story)
    about = store.read("about", where={"article": [story]})
    engagements = store.read("engagements", ["user", "article", "post_id"], {"article": [story]})
    forest = Forest.around(store, _union(about["post"], engagements["post_id"]))
    posts = forest.posts.take(cascade_members(forest, about, engagements)["place"])
    return {
        "articles": article["id"],
        "sources": article["source"],
        "ratings": store.read("ratings", ["id"], {"article": [story]})["id"],
        "posts": _union(posts["id"], about["post"]),
        "users": _union(posts["user"], engagements["user"]),
    }


def _cluster_nodes(store: Store, cluster: str) -> dict[str, pa.ChunkedArray]:
    clusters = _existing(store, "clusters", cluster)["id"]
    users = store.read("members", ["user"], {"cluster": [cluster]})["user"]
    shared = store.read("cluster_shares", ["post_id"], {"cluster": [cluster]})["post_id"]
    articles = store.read("engagements", ["article"], {"user": users})["article"]
    return {
        "clusters": clusters,
        "users": users,
        "posts": _union(shared, store.read("posts", ["repost_of"], {"id": shared})["repost_of"]),
        "articles": articles,
        "sources": store.read("articles", ["source"], {"id": articles})["source"],
    }


def _induced(store: Store, nodes: dict[str, pa.ChunkedArray]) -> Tables:
    """These nodes, and the edges among them."""
    tables = {}
    for table in _GRAPH_TABLES:
        # A node's id, or an edge's start.
        anchor = table.columns[0]
        rows = store.read(table.name, where={anchor.name: nodes.get(anchor.refers_to or table.name, _union())})
        for link in (column for column in table.columns if column.refers_to):
            inside = pc.is_in(rows[link.name], nodes.get(str(link.refers_to), _union()), skip_nulls=True)
            if table.relationship:
                rows = rows.filter(inside)
            else:
                place = rows.column_names.index(link.name)
                rows = rows.set_column(place, link.name, pc.if_else(inside, rows[link.name], None))
        tables[table.name] = rows
    return tables


def _existing(store: Store, table: str, id: str) -> pa.Table:
    if not len(found := store.read(table, where={"id": [id]})):
        raise NotFoundError(f"No {TABLES[table].label} has the id '{id}'. 'newsgraph {table}' lists them.")
    return found


def _union(*columns: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([joined(*columns).unique().drop_null()])
