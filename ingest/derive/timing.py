"""When each article appeared, which is what the delay of its stance edges counts from."""

import pyarrow as pa

from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.forest import Forest


def starts(store: Store, forest: Forest, about: pa.Table) -> pa.Table:
    """For each `article` in `about`: its `start`, its `url`, and whether that start `moved` with these posts.

    An article without a given time starts with the first post about it. One named by its link stores that time,
    and is known to have done so by a post with that very time.
    """
    articles = store.read("articles", ["id", "url", "published_at"], {"id": about["article"].unique()})
    posts = pa.table({"article": about["article"], "created_at": forest.posts["created_at"].take(about["place"])})
    posts = posts.filter(~forest.is_report[about["place"].to_numpy()])
    others = posts.slice(0, 0)
    if not forest.whole:
        movable = sql("SELECT id FROM articles WHERE published_at IS NULL OR id = url", articles=articles)
        links = store.read("about", where={"article": movable["id"]})
        others = sql(
            "SELECT article, created_at FROM links JOIN posts ON post = id WHERE kind <> 'report'",
            links=links,
            posts=store.read("posts", ["id", "kind", "created_at"], {"id": links["post"]}),
        )
    return sql(
        """SELECT id AS article, url,
                  CASE WHEN published_at IS NULL OR (id = url AND bool_or(created_at = published_at))
                       THEN min(created_at) ELSE published_at END AS start,
                  coalesce(start IS DISTINCT FROM published_at AND (id = url OR start = min(created_at) FILTER (here)),
                           false) AS moved
           FROM articles LEFT JOIN (SELECT *, true AS here FROM posts UNION ALL SELECT *, false FROM others) AS posts
                ON id = posts.article
           GROUP BY id, url, published_at""",
        articles=articles,
        posts=posts,
        others=others,
    )


def save_starts(store: Store, articles: pa.Table) -> None:
    query = "SELECT article AS id, start AS published_at FROM articles WHERE moved AND article = url"
    store.upsert("articles", sql(query, articles=articles))


def time_given_engagements(store: Store, articles: pa.ChunkedArray) -> None:
    """Give each loaded stance edge of these articles its delay from its time, or its time from its delay."""
    dated = store.read("articles", ["id", "published_at"], {"id": articles.unique()}).drop_null()
    columns = ["user", "article", "key", "created_at", "delay", "origin"]
    timed = sql(
        """SELECT "user", article, key,
                  coalesce(created_at, make_timestamptz(epoch_us(published_at) + (delay * 1e6)::BIGINT)) AS created_at,
                  coalesce(delay, greatest(epoch_us(created_at) - epoch_us(published_at), 0) / 1e6) AS delay
           FROM edges JOIN dated ON article = id
           WHERE origin = 'given' AND (created_at IS NULL) <> (delay IS NULL) AND abs(coalesce(delay, 0)) < 1e10""",
        edges=store.read("engagements", columns, {"article": dated["id"]}),
        dated=dated,
    )
    store.upsert("engagements", timed)
