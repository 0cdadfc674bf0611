"""What counts as spreading a story, and which stories count against an account."""

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.chains import PARENTS
from graphdb.sql import sql
from graphdb.store import Store
from ingest.urls import canonical_url

_PREDICTED_LOW_WEIGHT = 0.5


def judged_stories(store: Store, ids: pa.ChunkedArray) -> pa.Table:
    """These articles, with how `false` each is and how `low` its source's factuality is, from 0 to 1.

    A label outranks a prediction. A story that is false, or known to be real, is not also held against its source.
    """
    columns = ["id", "url", "title", "text", "source", "label", "fake_probability", "verdict"]
    with store.reading():
        articles = store.read("articles", columns, {"id": ids.unique()})
        sources = store.read("sources", ["id", "factuality", "predicted_factuality"])
    return sql(
        """SELECT a.id AS article, coalesce(title, text[:200], url) AS title, source,
                  CASE WHEN label = 'fake' THEN 1 WHEN label IS NULL AND verdict = 'likely fake' THEN fake_probability
                       ELSE 0 END::DOUBLE AS "false",
                  CASE WHEN "false" > 0 OR label = 'real' THEN 0 WHEN factuality = 'low' THEN 1
                       WHEN factuality IS NULL AND predicted_factuality = 'low' THEN $predicted
                       ELSE 0 END::DOUBLE AS low,
                  CASE WHEN label = 'fake' THEN 'labelled fake' WHEN "false" > 0 THEN 'likely fake'
                       WHEN low = 1 THEN 'source rated low' WHEN low > 0 THEN 'source predicted low' END AS finding
           FROM articles a LEFT JOIN sources s ON source = s.id""",
        {"predicted": _PREDICTED_LOW_WEIGHT},
        articles=articles,
        sources=sources,
    )


def reactions(store: Store, engagements: pa.Table) -> pa.Table:
    """The `sides_taken` in some of the store's edges."""
    with store.reading():
        posts = store.read("posts", ["id", *PARENTS], {"id": engagements["post_id"]})
        parents = pc.coalesce(posts["repost_of"], posts["quote_of"], posts["reply_to"])
        above = store.read("engagements", ["post_id", "article", "stance"], {"post_id": parents.unique()})
        return sides_taken(engagements, posts, above, citing_fact_checks(store))


def sides_taken(edges: pa.Table, posts: pa.Table, above: pa.Table, checking: pa.Table) -> pa.Table:
    """The edges that take a side, each with whether it `spreads` its story and whether it `disputes` it.

    Only `share` and `support` spread, and not where they pass on or second a post that denies or questions the story,
    come with a link to a fact-check, or come from an account that also denies or questions it.
    `above` has the edges of the posts' parents, and `checking` the posts with such a link.
    """
    return sql(
        """WITH marked AS (
               SELECT sided.*, sided.stance IN ('deny', 'query') AS disputes,
                      coalesce(objection AND (sided.stance = 'share' OR repost_of IS NOT NULL
                                              OR stance_origin = 'predicted'), false)
                      OR coalesce((sided.stance = 'share' OR stance_origin = 'predicted')
                                  AND (post_id IN (FROM checking) OR repost_of IN (FROM checking)), false) AS excused
               FROM (FROM edges WHERE stance IN ('share', 'support', 'deny', 'query')) AS sided
               LEFT JOIN posts ON post_id = id
               LEFT JOIN (SELECT DISTINCT post_id AS parent, article AS story, true AS objection FROM above
                          WHERE stance IN ('deny', 'query'))
                    ON parent = coalesce(repost_of, quote_of, reply_to) AND story = sided.article)
           SELECT * EXCLUDE (excused),
                  NOT excused AND NOT bool_or(disputes) OVER (PARTITION BY "user", article) AS spreads
           FROM marked""",
        edges=edges,
        posts=posts,
        above=above,
        checking=checking,
    )


def citing_fact_checks(store: Store) -> pa.Table:
    """The posts that link to a page on which an article was rated."""
    ratings = store.read("ratings", ["url", "article"]).drop_null()
    urls = [canonical_url(url) for url in ratings["url"].unique().to_pylist()]
    pages = store.read("articles", ["id"], {"url": urls})["id"]
    # A page that was itself rated is a story, and no check of one.
    checks = pages.filter(pc.invert(pc.is_in(pages, ratings["article"])))
    return store.read("about", ["post"], {"article": checks})
