"""Communities of accounts by the Leiden method, and how one-sided each is."""

import numpy as np
import pyarrow as pa

from analytics.freshness import is_current
from graphdb.arrow import numbered
from graphdb.memory import release_memory
from graphdb.places import with_places
from graphdb.progress import step
from graphdb.runs import Run
from graphdb.sql import sql
from graphdb.store import Store

MIN_MEMBERS = 3


def rank_communities(store: Store, *, limit: int | None = None) -> pa.Table:
    """The communities, largest first, each with the story that most of its members engaged."""
    refresh_communities(store)
    with store.reading():
        users = store.read("users", ["id", "community", "community_one_sidedness"])
        articles = store.read("articles", ["id", "title", "label", "verdict"])
        engagements = _engagements(store, users, articles)
    return sql(
        """WITH stories AS (SELECT community, article, count(*) AS engaged, count(*) FILTER (spreads) AS spread
                            FROM (SELECT "user", article, bool_or(side = 1) AS spreads FROM engagements GROUP BY ALL)
                            JOIN users USING ("user") WHERE community IS NOT NULL GROUP BY ALL),
                judged AS (SELECT article, id, title,
                                  CASE WHEN coalesce(label, verdict) LIKE '%fake' THEN 1
                                       WHEN coalesce(label, verdict) LIKE '%real' THEN 0 END AS is_fake
                           FROM articles),
                diet AS (SELECT community, count(*) AS stories,
                                first(coalesce(title, id) ORDER BY engaged DESC, id) AS top_story,
                                weighted_avg(is_fake, nullif(spread, 0)) AS fake_share
                         FROM stories JOIN judged USING (article) GROUP BY community)
           SELECT community AS id, accounts, one_sidedness, fake_share, coalesce(stories, 0) AS stories, top_story
           FROM (SELECT community, count(*) AS accounts, max(community_one_sidedness) AS one_sidedness
                 FROM users WHERE community IS NOT NULL GROUP BY community) LEFT JOIN diet USING (community)
           ORDER BY community""",
        users=numbered(users, "user"),
        engagements=engagements,
        articles=numbered(articles, "article"),
    )[:limit]


def refresh_communities(store: Store) -> None:
    """Find the communities and write them back, unless they are up to date."""
    if is_current(store, "community"):
        return
    with step("Finding communities"):
        with store.reading():
            run = Run("score", "community", "leiden", store.state().data_version)
            users, articles = (store.read(table, ["id"]).sort_by("id") for table in ("users", "articles"))
            engagements = _engagements(store, users, articles)
            ties = _ties(engagements, _direct_ties(store, users), len(users))
        release_memory()
        parts, run.metrics["modularity"] = _leiden(ties, len(users))
        store.write_results(run, {"users": _describe(users.append_column("part", pa.array(parts)), engagements)})


def _engagements(store: Store, users: pa.Table, articles: pa.Table) -> pa.Table:
    """Each edge between rows of these tables, with its `side`: 1 for the story, -1 against, or none."""
    edges = store.read("engagements", ["user", "article", "stance"])
    return sql(
        """SELECT "user", article, CASE WHEN stance IN ('share', 'support') THEN 1 WHEN stance <> 'comment' THEN -1
                                   END::TINYINT AS side FROM edges WHERE "user" NOTNULL AND article NOTNULL""",
        edges=with_places(with_places(edges, users["id"], "user"), articles["id"], "article"),
    )


def _direct_ties(store: Store, users: pa.Table) -> pa.Table:
    """Who follows or reposts whom, as rows of `users`."""
    return sql(
        """SELECT "user", target FROM follows
           UNION ALL SELECT p."user", o."user" FROM posts p JOIN posts o ON p.repost_of = o.id""",
        follows=with_places(store.read("follows"), users["id"], "user", "target"),
        posts=with_places(store.read("posts", ["id", "user", "repost_of"]), users["id"], "user"),
    )


def _ties(engagements: pa.Table, direct: pa.Table, users: int) -> pa.Table:
    """Signs of agreement, between node numbers. A story is a node too, so its audience costs no pairs."""
    return sql(
        """WITH stories AS (SELECT article, ($users - 1 + row_number() OVER (ORDER BY article))::INT AS node
                            FROM engagements WHERE side = 1 GROUP BY article)
           SELECT "user" AS a, target AS b FROM direct WHERE a <> b
           UNION ALL SELECT "user", node FROM engagements JOIN stories USING (article) WHERE side = 1""",
        {"users": users},
        engagements=engagements,
        direct=direct,
    )


def _leiden(ties: pa.Table, users: int) -> tuple[np.ndarray, float | None]:
    """The part that each account falls in, and the modularity of the partition."""
    from graspologic_native import leiden_csr
    from scipy.sparse import csr_array

    if not len(ties):
        return np.arange(users), None
    a, b = ties["a"].to_numpy(), ties["b"].to_numpy()
    size = max(users, int(b.max()) + 1)
    matrix = csr_array((np.ones(2 * len(a)), (np.r_[a, b], np.r_[b, a])), (size, size)).sign()
    indptr, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
    modularity, parts = leiden_csr(indptr, indices, matrix.data, size, seed=1)
    return np.fromiter(map(parts.get, range(users)), np.int64, users), modularity


def _describe(users: pa.Table, engagements: pa.Table) -> pa.Table:
    """One-sidedness is |for - against| / (for + against), over the stories on which several members took a side."""
    return sql(
        """WITH communities AS (SELECT part, row_number() OVER (ORDER BY count(*) DESC, min(id)) AS community
                                FROM users GROUP BY part HAVING count(*) >= $smallest),
                sides AS (SELECT part, article, "user", sign(sum(side)) AS side
                          FROM engagements JOIN users USING ("user") WHERE side NOTNULL GROUP BY ALL),
                stories AS (SELECT part, abs(sum(side)) AS margin, count(*) AS voices
                            FROM sides GROUP BY part, article HAVING voices > 1),
                agreement AS (SELECT part, sum(margin) / sum(voices) AS community_one_sidedness
                              FROM stories GROUP BY part)
           SELECT id, community, community_one_sidedness
           FROM users JOIN communities USING (part) LEFT JOIN agreement USING (part)""",
        {"smallest": MIN_MEMBERS},
        users=numbered(users, "user"),
        engagements=engagements,
    )
