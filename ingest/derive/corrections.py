"""A post that is loaded again with another article or other links is no longer about the earlier ones."""

import pyarrow as pa

from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.claims import claim_id
from ingest.derive.links import pages_at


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
