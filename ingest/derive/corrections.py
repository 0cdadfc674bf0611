"""What a table that the user has corrected and loaded again takes back: posts' links, and undated ratings."""

import pyarrow as pa

from graphdb.sql import sql
from graphdb.store import Store
from ingest.defaults import DIGEST_LENGTH
from ingest.derive.claims import claim_id
from ingest.derive.links import pages_at
from ingest.labels.resolve import judgements


def unlink_corrected(store: Store, posts: pa.ChunkedArray, given: list[pa.Table], links: list[pa.Table]) -> pa.Table:
    """Delete and return the `about` rows of these posts that a load's `given` articles and `links` replace.

    Call it before the posts are written, while their earlier links are still known.
    """
    about = store.read("about", where={"post": posts})
    if not len(about):
        return about
    named = pa.concat_tables([about.slice(0, 0), *given])
    stale = sql(
        """FROM about SEMI JOIN named USING (post) ANTI JOIN named AS kept USING (post, article)
           WHERE article <> $prefix || post""",
        {"prefix": claim_id("")},
        about=about,
        named=named,
    )
    if links:
        left = _left_behind(store, about["post"], pa.concat_tables(links))
        query = """FROM stale UNION
                   FROM about SEMI JOIN unlinked USING (post, article) ANTI JOIN named USING (post, article)"""
        stale = sql(query, stale=stale, about=about, unlinked=left, named=named)
    store.delete("about", stale)
    return stale


def _left_behind(store: Store, posts: pa.ChunkedArray, links: pa.Table) -> pa.Table:
    """Each `post` with an `article` that its stored links lead to, and its new links do not."""
    both = sql(
        """WITH lost AS (FROM (SELECT id AS post, unnest(urls) AS url FROM stored)
                         SEMI JOIN links USING (post) ANTI JOIN links AS kept USING (post, url))
           SELECT post, url, false AS stays FROM lost
           UNION ALL SELECT post, url, true FROM links SEMI JOIN lost USING (post)""",
        stored=store.read("posts", ["id", "urls"], {"id": posts}),
        links=links,
    )
    return sql(
        "SELECT post, id AS article FROM links JOIN pages ON links.url = raw GROUP BY ALL HAVING NOT bool_or(stays)",
        links=both,
        pages=pages_at(store, both["url"].unique()),
    )


def drop_corrected_ratings(store: Store, own: pa.ChunkedArray, loaded: pa.ChunkedArray) -> int:
    """Delete the undated ratings that the same rater's `own` ones replace, and count them.

    They are keyed by content, so a corrected one would otherwise contradict its successor for ever.
    """
    if not len(own) or store.counts()["ratings"] <= len(loaded.unique()):
        return 0
    stale = sql(
        """WITH undated AS (SELECT id, meaning, aspect, [node, topic, rater, claim, url] AS matter FROM judged
                            WHERE rated_at IS NULL AND node NOTNULL AND regexp_full_match(id, $digest))
           SELECT id FROM undated ANTI JOIN loaded USING (id)
           SEMI JOIN (FROM undated SEMI JOIN own USING (id) WHERE coalesce(meaning, aspect) NOTNULL) USING (matter)""",
        {"digest": f"[0-9a-f]{{{DIGEST_LENGTH}}}"},
        judged=judgements(store),
        own=pa.table({"id": own}),
        loaded=pa.table({"id": loaded}),
    )
    return store.delete("ratings", stale)
