"""When each article appeared, which is what the delay of its stance edges counts from."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.forest import Forest


def starts(store: Store, forest: Forest, about: pa.Table, changed: pa.ChunkedArray | None) -> pa.Table:
    """For each `article` in `about`: its `start`, its `url`, and whether the `changed` posts have `moved` that start.

    An article without a given time starts with the first post about it. One named by its link stores that time,
    and is known to have done so by a post with that very time. A claim has the time of its own post.
    """
    articles = store.read("articles", ["id", "url", "published_at"], {"id": about["article"].unique()})
    about = about.filter(~forest.is_report[about["place"].to_numpy()])
    owners = forest.posts.select(["id", "created_at"]).take(about["place"])
    is_new = np.ones(len(about), bool) if changed is None or forest.whole else pc.is_in(owners["id"], changed)
    is_new = pc.or_(is_new, about["made"])
    posts = pa.table(
        {
            "article": about["article"],
            "created_at": owners["created_at"],
            "is_new": is_new,
            "is_claim": about["is_claim"],
        }
    )
    if not forest.whole:
        posts = pa.concat_tables([posts, _rivals(store, articles, posts)])
    return sql(
        """SELECT id AS article, url,
                  CASE WHEN published_at IS NULL OR (id = url AND bool_or(created_at = published_at))
                       THEN min(created_at) ELSE published_at END AS start,
                  coalesce(start IS DISTINCT FROM published_at
                           AND (id = url OR start = min(created_at) FILTER (is_new)), false)
                  OR coalesce(bool_or(is_claim AND is_new), false) AS moved
           FROM articles LEFT JOIN posts ON id = posts.article GROUP BY id, url, published_at""",
        articles=articles,
        posts=posts,
    )


def _rivals(store: Store, articles: pa.Table, posts: pa.Table) -> pa.Table:
    """All posts about those of the articles whose start is not stored, or may be moved by one of these posts."""
    unsettled = sql(
        """SELECT DISTINCT id FROM articles JOIN posts ON id = article
           WHERE published_at IS NULL OR (id = url AND is_new AND created_at <= published_at)""",
        articles=articles,
        posts=posts,
    )
    links = store.read("about", where={"article": unsettled["id"]})
    return sql(
        """SELECT article, created_at, false AS is_new, false AS is_claim FROM links JOIN posts ON post = id
           WHERE kind <> 'report'""",
        links=links,
        posts=store.read("posts", ["id", "kind", "created_at"], {"id": links["post"]}),
    ).cast(posts.schema)


def save_starts(store: Store, articles: pa.Table) -> None:
    query = "SELECT article AS id, start AS published_at FROM articles WHERE moved AND article = url"
    store.upsert("articles", sql(query, articles=articles))


def time_given_engagements(store: Store, articles: pa.ChunkedArray) -> None:
    """Give each loaded stance edge of these articles its delay from its time, or its time from its delay."""
    if not len(articles):
        return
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
