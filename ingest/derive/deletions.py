"""Posts that their authors have deleted."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.chains import PARENTS
from graphdb.schema import POSTS
from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.claims import claim_ids, drop_claims
from ingest.derive.threads import rebuild_threads


def remember_deletions(store: Store, ids: Collection[str]) -> None:
    posts = pa.table({"id": pa.array(ids, pa.string())})
    store.upsert("deletions", sql("SELECT md5(id) AS digest FROM posts", posts=posts))


def known_as_deleted(store: Store, ids: pa.ChunkedArray) -> pa.Array:
    """Those of these posts that any load has had a notice of deletion for."""
    if not store.counts()["deletions"]:
        return pa.array([], pa.string())
    digests = sql("SELECT md5(id) AS digest FROM posts", posts=pa.table({"id": ids}))["digest"]
    return ids.filter(pc.is_in(digests, store.read("deletions", where={"digest": digests})["digest"])).combine_chunks()


def delete_posts(store: Store, ids: pa.ChunkedArray) -> None:
    """Erase these posts and the edges derived from them. One that others point at stays as a stub."""
    ids = store.read("posts", ["id"], {"id": ids})["id"]
    if not len(ids):
        return
    blank = {name: pa.nulls(len(ids)) for name in POSTS.names()}
    store.upsert("posts", pa.table(blank | {"id": ids}), overwrite=True)
    store.delete("about", {"post": ids})
    drop_claims(store, claim_ids(ids))
    judged = store.read("articles", ["id"], {"id": claim_ids(ids)})
    store.upsert("articles", judged.append_column("text", pa.nulls(len(judged))), overwrite=True)
    rebuild_threads(store, ids)
    for name in PARENTS:
        ids = ids.filter(pc.invert(pc.is_in(ids, store.read("posts", [name], {name: ids})[name])))
    store.delete("posts", {"id": ids})
