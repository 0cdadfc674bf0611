"""The posts and times that tie a cluster."""

import pyarrow as pa

from analytics.content import Content
from analytics.coordination.listing import refresh_clusters
from graphdb.errors import NotFoundError
from graphdb.sql import sql
from graphdb.store import Store

NOTE = "A lead for review. Acting together can be innocent, as with one newsroom's accounts or an open campaign."


def explain_cluster(store: Store, id: str, *, device: str = "auto") -> Content:
    """Its `members`, its `shared_items` burst by burst, the `posts` in them, and its strongest `ties`."""
    refresh_clusters(store)
    with store.reading():
        cluster = store.read("clusters", where={"id": [id]}).drop_columns("id").to_pylist()
        members = store.read("members", where={"cluster": [id]})
        shared = store.read("cluster_shares", where={"cluster": [id]})
        ties = store.read("ties", where={"user": members["user"]})
        users = store.read("users", ["id", "handle", "created_at", "followers"], {"id": members["user"]})
        posts = synchronised_posts(store, shared).drop_columns("cluster")
    if not cluster:
        raise NotFoundError(f"The cluster '{id}' has changed with the data. `clusters` lists the present ones.")
    tables = {
        "members": sql(
            """SELECT id, handle, bursts, score, created_at, followers FROM members JOIN users ON "user" = id
               ORDER BY score DESC, id""",
            members=members,
            users=users,
        ),
        "shared_items": sql(
            """SELECT burst, kind, item, count(*) AS accounts, min(created_at) AS first_at,
                      epoch(max(created_at)) - epoch(first_at) AS seconds
               FROM shared GROUP BY burst, kind, item ORDER BY burst""",
            shared=shared,
        ),
        "posts": posts,
        "ties": sql(
            'SELECT "user", target, bursts FROM ties WHERE cluster = $id ORDER BY bursts DESC, "user", target',
            {"id": id},
            ties=ties,
        ),
    }
    return Content("cluster", id, cluster[0] | {"note": NOTE}, tables)


def synchronised_posts(store: Store, shared: pa.Table) -> pa.Table:
    """Rows of `cluster_shares` in order of time, each with its post's text."""
    return sql(
        """SELECT cluster, burst, created_at, "user", kind, item, post_id, text
           FROM shared LEFT JOIN posts ON post_id = id ORDER BY cluster, burst, created_at, "user" """,
        shared=shared,
        posts=store.read("posts", ["id", "text"], {"id": shared["post_id"]}),
    )
