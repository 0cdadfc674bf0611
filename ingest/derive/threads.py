"""Keeping the stored stance edges in line with the posts."""

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import joined
from graphdb.chains import PARENTS
from graphdb.memory import release_memory
from graphdb.places import place_among
from graphdb.schema import ENGAGEMENTS
from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.claims import claim_ids, settle_claims, subjects
from ingest.derive.edges import Edges
from ingest.derive.forest import Forest
from ingest.derive.timing import save_starts, starts

_KEY = 'USING ("user", article, key)'
_EDGES_AT_ONCE = 2_500_000


def rebuild_threads(store: Store, posts: pa.ChunkedArray | None = None) -> None:
    """Bring the derived `ENGAGED` edges in line with these posts and all that depends on them; by default, with all.

    Loaded edges are left alone.
    """
    if posts is not None and not len(posts):
        return
    with store.writing("derive stance edges"):
        forest, about, articles = _survey(store, posts)
        moved = articles.filter(articles["moved"])["article"]
        if posts is not None and not forest.whole and len(moved):
            # An earlier first post changes the delays in the article's other threads too.
            links = store.read("about", where={"article": moved})
            others = links["post"].filter(pc.not_equal(links["article"], claim_ids(links["post"])))
            if pc.any(pc.invert(pc.is_in(others, posts))).as_py():
                forest, about, articles = _survey(store, joined(posts, others))
        stored = forest.read(store, "engagements", [*ENGAGEMENTS.key, "post_id", "origin"], "post_id").drop_null()
        edges = _timed(forest, Edges(store, forest, about), articles)
        del forest, about
        release_memory()
        _replace(store, stored, edges)
        # Last, so that a load that is killed before this finds the same starts to have moved.
        save_starts(store, articles)


def restate_edges(store: Store, forest: Forest) -> None:
    """Give the edges of these posts the stances that the forest holds. A loaded edge keeps a given one."""
    with store.writing("write stances on edges"):
        loaded = loaded_edges(store, None if forest.whole else forest.posts["id"])
        _fill_loaded(store, loaded, forest.posts)
        edges = Edges(store, forest, subjects(store, forest))
        for start in range(0, len(edges), _EDGES_AT_ONCE):
            rows = _without(edges.rows(slice(start, start + _EDGES_AT_ONCE)), loaded)
            # An edge is new only where a load broke off before deriving it.
            rebuild_threads(store, store.upsert("engagements", rows, overwrite=True, stubs=False).new["key"])


def loaded_edges(store: Store, posts: pa.ChunkedArray | None) -> pa.Table:
    """The stance edges that were loaded with one of these posts, or with any."""
    columns = [*ENGAGEMENTS.key, "post_id", "origin", "stance", "stance_origin"]
    edges = store.read("engagements", columns, {"origin": ["given"]} if posts is None else {"post_id": posts})
    return edges.filter(pc.and_(pc.equal(edges["origin"], "given"), edges["post_id"].is_valid()))


def _survey(store: Store, posts: pa.ChunkedArray | None) -> tuple[Forest, pa.Table, pa.Table]:
    forest = Forest.around(store, posts)
    forest.posts = forest.posts.drop_columns(list(PARENTS))
    release_memory()
    about = settle_claims(store, forest)
    articles = starts(store, forest, about, posts)
    release_memory()
    return forest, about, articles


def _timed(forest: Forest, edges: Edges, articles: pa.Table) -> pa.Table:
    rows, created_at = edges.rows(), forest.posts["created_at"].take(edges.post)
    start = articles["start"].take(place_among(edges.about["article"], articles["article"])[edges.link])
    micros = pc.subtract(created_at.cast(pa.int64()), start.cast(pa.int64()))
    delay = pc.divide(pc.max_element_wise(micros, 0, skip_nulls=False).cast(pa.float64(), safe=False), 1e6)
    more = {"created_at": created_at, "delay": delay, "post_id": rows["key"], "origin": pa.repeat("derived", len(rows))}
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | more)


def _replace(store: Store, stored: pa.Table, edges: pa.Table) -> None:
    if len(stored):
        query = f"SELECT \"user\", article, key FROM stored ANTI JOIN edges {_KEY} WHERE origin = 'derived'"
        store.delete("engagements", sql(query, stored=stored, edges=edges))
    given = stored.filter(pc.equal(stored["origin"], "given"))
    store.upsert("engagements", _without(edges, given), overwrite=True, stubs=False)


def _without(edges: pa.Table, others: pa.Table) -> pa.Table:
    return sql(f"FROM edges ANTI JOIN others {_KEY}", edges=edges, others=others) if len(others) else edges


def _fill_loaded(store: Store, loaded: pa.Table, posts: pa.Table) -> None:
    filled = sql(
        """SELECT edges.user, article, key, coalesce(posts.stance, predicted_stance) AS stance,
                  CASE WHEN coalesce(posts.stance, predicted_stance) = 'support' THEN predicted_sentiment
                  END AS sentiment,
                  CASE WHEN posts.stance IS NOT NULL THEN 'given'
                       WHEN predicted_stance IS NOT NULL THEN 'predicted' END AS stance_origin
           FROM edges JOIN posts ON posts.id = post_id
           WHERE edges.stance IS NULL OR edges.stance_origin = 'predicted'""",
        edges=loaded,
        posts=posts,
    )
    store.upsert("engagements", filled, overwrite=True)
