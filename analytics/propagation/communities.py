"""Communities of accounts by the Leiden method, and how one-sided each is."""

import numpy as np
import pyarrow as pa

from analytics.freshness import is_current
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
        engagements = store.read("engagements", ["user", "article", "stance"])
        articles = store.read("articles", ["id", "title", "label", "verdict"])
    return sql(
        """WITH stories AS (SELECT community, article, count(DISTINCT id) AS engaged,
                                   count(DISTINCT id) FILTER (stance IN ('share', 'support')) AS spread
                            FROM engagements JOIN users ON "user" = id WHERE community IS NOT NULL GROUP BY ALL),
                judged AS (SELECT id, title, CASE WHEN coalesce(label, verdict) LIKE '%fake' THEN 1
                                                  WHEN coalesce(label, verdict) LIKE '%real' THEN 0 END AS is_fake
                           FROM articles),
                diet AS (SELECT community, count(*) AS stories,
                                first(coalesce(title, id) ORDER BY engaged DESC, id) AS top_story,
                                weighted_avg(is_fake, nullif(spread, 0)) AS fake_share
                         FROM stories JOIN judged ON article = id GROUP BY community)
           SELECT community AS id, accounts, one_sidedness, fake_share, coalesce(stories, 0) AS stories, top_story
           FROM (SELECT community, count(*) AS accounts, max(community_one_sidedness) AS one_sidedness
                 FROM users WHERE community IS NOT NULL GROUP BY community) LEFT JOIN diet USING (community)
           ORDER BY community""",
        users=users,
        engagements=engagements,
        articles=articles,
    )[:limit]


def refresh_communities(store: Store) -> None:
    """Find the communities and write them back, unless they are up to date."""
    if is_current(store, "community"):
        return
    with step("Finding communities"):
        with store.reading():
            run = Run("score", "community", "leiden", store.state().data_version)
            users, follows = store.read("users", ["id"]), store.read("follows")
            engagements = store.read("engagements", ["user", "article", "stance"])
            posts = store.read("posts", ["id", "user", "repost_of"])
        users = users.sort_by("id").append_column("node", pa.array(np.arange(len(users))))
        parts, run.metrics["modularity"] = _leiden(_ties(users, engagements, posts, follows), len(users))
        store.write_results(run, {"users": _describe(users.append_column("part", pa.array(parts)), engagements)})


def _ties(users: pa.Table, engagements: pa.Table, posts: pa.Table, follows: pa.Table) -> pa.Table:
    """Signs of agreement, between node numbers. A story is a node too, so its audience costs no pairs."""
    return sql(
        """WITH spread AS (SELECT "user", article FROM engagements WHERE stance IN ('share', 'support')),
                stories AS (SELECT article,
                                   (SELECT count(*) - 1 FROM users) + row_number() OVER (ORDER BY article) AS node
                            FROM spread GROUP BY article),
                direct AS (SELECT "user", target FROM follows
                           UNION ALL SELECT p."user", o."user" FROM posts p JOIN posts o ON p.repost_of = o.id)
           SELECT a.node AS a, b.node AS b FROM direct JOIN users a ON "user" = a.id JOIN users b ON target = b.id
           WHERE a.node <> b.node
           UNION ALL
           SELECT users.node, stories.node FROM spread JOIN users ON "user" = id JOIN stories USING (article)""",
        users=users,
        engagements=engagements,
        posts=posts,
        follows=follows,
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
                sides AS (SELECT part, article, id, sign(sum(if(stance IN ('share', 'support'), 1, -1))) AS side
                          FROM engagements JOIN users ON "user" = id WHERE stance <> 'comment' GROUP BY ALL),
                stories AS (SELECT part, abs(sum(side)) AS margin, count(*) AS voices
                            FROM sides GROUP BY part, article HAVING voices > 1),
                agreement AS (SELECT part, sum(margin) / sum(voices) AS community_one_sidedness
                              FROM stories GROUP BY part)
           SELECT id, community, community_one_sidedness
           FROM users JOIN communities USING (part) LEFT JOIN agreement USING (part)""",
        {"smallest": MIN_MEMBERS},
        users=users,
        engagements=engagements,
    )
