"""A thread's opening post, when it links to nothing and draws responses, is itself the article."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.forest import Forest

_PREFIX = "post:"


def claim_id(post: str) -> str:
    """The id of the article that a post itself is. Its text and time follow the post's."""
    return _PREFIX + post


def claim_ids(posts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(_PREFIX, posts, "")


def subjects(store: Store, forest: Forest) -> pa.Table:
    """What the forest's posts are about: each `place` with an `article`, and whether that `is_claim`."""
    about = forest.read(store, "about", ["post", "article"], "post")
    is_claim = pc.equal(about["article"], claim_ids(about["post"]))
    return pa.table({"place": forest.place_of(about["post"]), "article": about["article"], "is_claim": is_claim})


def settle_claims(store: Store, forest: Forest) -> pa.Table:
    """Make and unmake claims, and return the `subjects` as they then are, each with whether it was just `made`."""
    about = subjects(store, forest)
    places, is_claim = about["place"].to_numpy(), about["is_claim"].to_numpy()

    linked, answered, claimed = np.zeros((3, len(forest.posts)), bool)
    linked[places[~is_claim]] = True
    answered[forest.root[forest.root != forest.places]] = True
    opens = (forest.parent == forest.places) & ~linked & ~forest.is_report

    # A later record may have given the post a link or a parent.
    outgrown = is_claim & ~opens[places]
    dropped = drop_claims(store, about["article"].filter(outgrown))
    kept = ~pc.is_in(about["article"], dropped).to_numpy()
    claimed[places[is_claim & kept]] = True
    new = np.flatnonzero(opens & answered & ~forest.is_stub & ~claimed)
    claimed[new] = True

    posts = store.read("posts", ["id", "text", "created_at"], {"id": forest.posts["id"].filter(claimed)})
    store.upsert("articles", pa.table([claim_ids(posts["id"]), *posts.columns[1:]], ["id", "text", "published_at"]))
    openers = forest.posts["id"].take(new)
    store.upsert("about", pa.table({"post": openers, "article": claim_ids(openers)}), stubs=False)
    made = pa.table([new.astype(np.int32), claim_ids(openers), np.ones(len(new), bool)], about.column_names)
    about = pa.concat_tables([about.filter(kept), made])
    return about.append_column("made", pa.array(np.arange(len(about)) >= kept.sum()))


def drop_claims(store: Store, ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Delete these claims, but for those about which the input has said anything. Returns the deleted ids."""
    if not len(ids):
        return ids
    dropped = sql(
        """SELECT id FROM claims ANTI JOIN ratings ON article = id
           WHERE coalesce(label, rumour::VARCHAR, title, image, event) IS NULL""",
        claims=store.read("articles", ["id", "label", "rumour", "title", "image", "event"], {"id": ids}),
        ratings=store.read("ratings", ["article"], {"article": ids}),
    )["id"]
    store.delete("articles", {"id": dropped})
    return dropped
