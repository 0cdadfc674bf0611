"""Who did something and when, before any question of what it shared."""

import logging

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.coordination.platform_bots import platform_bots
from graphdb.graph import Graph
from graphdb.places import place_among
from graphdb.sql import sql

log = logging.getLogger("newsgraph")

_DAY = 86_400
_ACT_COLUMNS = ["id", "user", "created_at"]
_POST_COLUMNS = [*_ACT_COLUMNS, "kind", "text", "urls", "hashtags", "objects", "repost_of"]
_MOST_AT_MIDNIGHT = 0.25


class Acts:
    """The rows of `posts`, and after them those of `links`. Each array has one entry for each act."""

    def __init__(self, graph: Graph) -> None:
        self.posts = graph.select("posts", _POST_COLUMNS)
        self.links = _links(graph, self.posts)
        self.rows = pa.concat_tables([self.posts.select(_ACT_COLUMNS), self.links.select(_ACT_COLUMNS)])

        users = graph.select("users", ["id", "handle"])
        is_bot = pc.is_in(users["id"], platform_bots(users))
        self.account_ids = users["id"].filter(pc.invert(is_bot)).combine_chunks().sort()
        self.account = place_among(self.rows["user"], self.account_ids).astype(np.int64)
        """The author's place in `account_ids`; -1 for nobody and for a platform's bot."""

        self.seconds = self.rows["created_at"].cast(pa.int64()).fill_null(0).to_numpy() // 1_000_000
        dated = self.rows["created_at"].is_valid().to_numpy()
        self.timed = dated & ~_bare_dates(self.seconds, dated)
        self.usable = self.timed & (self.account >= 0)


def _bare_dates(seconds: np.ndarray, dated: np.ndarray) -> np.ndarray:
    """Times at midnight, where there are too many to be real. All of such a day would seem simultaneous."""
    midnight = dated & (seconds % _DAY == 0)
    if midnight.sum() <= _MOST_AT_MIDNIGHT * dated.sum():
        return np.zeros_like(dated)
    log.warning("Posts that have a date but no time of day are left out of the search for coordination.")
    return midnight


def _links(graph: Graph, posts: pa.Table) -> pa.Table:
    """Links by their canonical address where they have one, and loaded stance edges that stand for no post."""
    return sql(
        """WITH linking AS (FROM posts WHERE kind NOT IN ('repost', 'report')),
                pages AS (SELECT post AS id, url AS link FROM about JOIN articles ON article = id WHERE url IS NOT NULL)
           SELECT id, "user", created_at, unnest(CASE WHEN link IS NULL THEN urls ELSE [link] END) AS link
           FROM linking LEFT JOIN pages USING (id)
           UNION ALL
           SELECT post_id, "user", created_at, coalesce(url, id) FROM edges JOIN articles ON article = id
           WHERE post_id IS NULL OR post_id NOT IN (SELECT id FROM linking)""",
        posts=posts.select([*_ACT_COLUMNS, "kind", "urls"]).filter(posts["urls"].is_valid()),
        about=graph.select("about", ["post", "article"]),
        articles=graph.select("articles", ["id", "url"]),
        edges=_loaded_edges(graph),
    )


def _loaded_edges(graph: Graph) -> pa.Table:
    """Those with a time. Only the store knows an edge's origin, but the graph may have been cut to fewer edges."""
    loaded = graph.pull("engagements", origin=["given"])
    loaded = loaded.filter(loaded["created_at"].is_valid())
    shown = graph.select("engagements", ["user", "article", "created_at"], article=loaded["article"].unique())
    return sql('FROM loaded SEMI JOIN shown USING ("user", article, created_at)', loaded=loaded, shown=shown)
