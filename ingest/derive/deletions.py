"""Posts that their authors have deleted."""

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.chains import PARENTS
from graphdb.schema import POSTS
from graphdb.store import Store
from ingest.derive.claims import claim_ids, drop_claims
from ingest.derive.threads import rebuild_threads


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
