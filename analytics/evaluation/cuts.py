"""The graph as it stood earlier: at one date, or some hours into each story."""

from datetime import datetime

import pyarrow as pa

from graphdb.graph import Graph
from graphdb.sql import sql


def until(graph: Graph, cut: datetime) -> Graph:
    """The graph without anything dated after `cut`. What has no date stays."""

    def early(table: str, time: str) -> pa.Table:
        return sql(f"FROM rows WHERE coalesce({time} <= $cut, true)", {"cut": cut}, rows=graph[table])

    articles = early("articles", "published_at")
    posts = early("posts", "created_at")
    engagements = sql(
        """SELECT engagements.* FROM engagements JOIN articles ON article = id
           WHERE coalesce(created_at <= $cut, epoch(published_at) + delay <= epoch($cut), true)""",
        {"cut": cut},
        engagements=graph["engagements"],
        articles=articles,
    )
    users = sql(
        """FROM users WHERE coalesce(created_at <= $cut, true)
           OR id IN (SELECT "user" FROM engagements UNION SELECT "user" FROM posts)""",
        {"cut": cut},
        users=graph["users"],
        engagements=engagements,
        posts=posts,
    )
    follows = sql(
        'FROM follows SEMI JOIN users a ON "user" = a.id SEMI JOIN users b ON target = b.id',
        follows=graph["follows"],
        users=users,
    )
    followed = sql('FROM follows SEMI JOIN users ON "user" = id', follows=graph["source_follows"], users=users)
    earlier = graph.replace(articles=articles, users=users, follows=follows, source_follows=followed)
    return _keeping(earlier, engagements, posts)


def first_hours(graph: Graph, hours: float) -> Graph:
    """The graph with only the engagement that is known to have come within `hours` of its article."""
    limit = {"seconds": hours * 3600}
    engagements = sql("FROM engagements WHERE delay <= $seconds", limit, engagements=graph["engagements"])
    posts = sql(
        """WITH about_delays AS (
               SELECT post, epoch(created_at) - epoch(published_at) AS delay
               FROM about JOIN posts ON post = posts.id JOIN articles ON article = articles.id),
           delays AS (SELECT post_id AS post, delay FROM engagements UNION ALL FROM about_delays),
           late AS (SELECT post FROM delays GROUP BY post HAVING coalesce(min(delay) > $seconds, true))
           FROM posts ANTI JOIN late ON id = post""",
        limit,
        **{name: graph[name] for name in ("posts", "about", "articles", "engagements")},
    )
    return _keeping(graph, engagements, posts)


def _keeping(graph: Graph, engagements: pa.Table, posts: pa.Table) -> Graph:
    about = sql(
        "FROM about SEMI JOIN posts ON post = posts.id SEMI JOIN articles ON article = articles.id",
        about=graph["about"],
        posts=posts,
        articles=graph["articles"],
    )
    return graph.replace(engagements=engagements, posts=posts, about=about)
