"""The shape and speed of each article's cascade, from observed replies, reposts and quotes alone."""

import numpy as np
import pyarrow as pa

from analytics.freshness import is_current
from graphdb.progress import step
from graphdb.runs import Run
from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.forest import Forest

MEASURES = (
    *("cascade_size", "cascade_depth", "cascade_breadth", "structural_virality"),
    *("seconds_to_10_accounts", "seconds_to_100_accounts"),
)


def rank_cascades(store: Store, *, limit: int | None = None) -> pa.Table:
    """Every article's measures, the largest cascade first."""
    refresh_cascades(store)
    query = f"""SELECT id, coalesce(title, text[:200]) AS title, {", ".join(MEASURES)}
                FROM articles ORDER BY cascade_size DESC, id"""
    return sql(query, articles=store.read("articles", ["id", "title", "text", *MEASURES]))[:limit]


def refresh_cascades(store: Store) -> None:
    """Measure the cascades and write the figures back, unless they are up to date."""
    if is_current(store, "cascade"):
        return
    with step("Measuring cascades"):
        with store.reading():
            run = Run("score", "cascade", "observed edges", store.state().data_version)
            forest, about = Forest.around(store, None), store.read("about")
            articles = store.read("articles", ["id", "published_at"])
            engagements = store.read("engagements", ["user", "article", "post_id", "created_at", "delay"])
        shapes = _shapes(cascade_trees(cascade_members(forest, about, engagements)))
        store.write_results(run, {"articles": _measures(articles, engagements, shapes)})


def cascade_members(forest: Forest, about: pa.Table, engagements: pa.Table) -> pa.Table:
    """Each `article` with the `place` of each post in its cascade, and the `parent` place in the forest.

    Posts of deleted authors have no stance edge, but are links in the chain all the same.
    """
    posts = pa.table(
        {
            "place": forest.places,
            "parent": np.where(forest.root == forest.places, forest.places, forest.parent),
            "root": forest.root,
            "id": forest.posts["id"],
            "authorless": forest.posts["user"].is_null(),
        }
    ).filter(~forest.is_report)
    return sql(
        """WITH owners AS (SELECT article, place, parent FROM about JOIN posts ON post = id)
           FROM owners
           UNION SELECT article, place, parent FROM engagements JOIN posts ON post_id = id
           UNION SELECT article, posts.place, posts.parent FROM posts JOIN owners ON root = owners.place
                 WHERE authorless""",
        posts=posts,
        about=about,
        engagements=engagements,
    )


def cascade_trees(members: pa.Table) -> pa.Table:
    """Members with their `depth`, the posts `below` them (themselves included) and the size of their `tree`.

    A post whose parent lies outside the cascade becomes a root, which is its own `parent`.
    """
    article = members["article"].combine_chunks().dictionary_encode().indices.to_numpy().astype(np.int64) << 32
    keys, parent_keys = article | members["place"].to_numpy(), article | members["parent"].to_numpy()
    order = np.argsort(keys)
    found = order[np.searchsorted(keys, parent_keys, sorter=order).clip(max=len(keys) - 1)]
    parent = np.where(keys[found] == parent_keys, found, np.arange(len(keys)))
    root, depth, below = _tree_figures(parent)
    place = members["place"]
    figures = {"parent": place.take(parent), "depth": depth, "below": below, "tree": below[root]}
    return pa.table({"article": members["article"], "place": place, **figures})


def _shapes(trees: pa.Table) -> pa.Table:
    # The edge above a post lies on the path of every pair that it separates.
    return sql(
        """SELECT article AS id, sum(posts)::BIGINT AS size, max(depth) AS depth, max(posts) AS breadth,
                  sum(steps) / nullif(sum(pairs), 0) AS virality
           FROM (SELECT article, depth, count(*) AS posts, sum(below * (tree - below)) AS steps,
                        sum((tree - 1) / 2) AS pairs
                 FROM trees GROUP BY ALL)
           GROUP BY article""",
        trees=trees,
    )


def _tree_figures(parent: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's root, its depth, and the size of its subtree. A root is its own parent."""
    root, depth = parent, (parent != np.arange(len(parent))).astype(np.int64)
    while (root[root] != root).any():
        root, depth = root[root], depth + depth[root]
    below = np.ones(len(parent), np.int64)
    levels = np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1])
    for level in reversed(levels[1:]):
        np.add.at(below, parent[level], below[level])
    return root, depth, below


def _measures(articles: pa.Table, engagements: pa.Table, shapes: pa.Table) -> pa.Table:
    return sql(
        """WITH counts AS (SELECT article AS id, count(*) FILTER (post_id IS NULL) AS without_post,
                                  min(created_at) AS first_seen FROM engagements GROUP BY ALL),
                arrivals AS (SELECT id, "user", min(coalesce(delay, greatest(
                                        epoch(created_at) - epoch(coalesce(published_at, first_seen)), 0))) AS delay
                             FROM engagements JOIN articles ON article = id JOIN counts USING (id)
                             WHERE delay IS NOT NULL OR created_at IS NOT NULL GROUP BY ALL),
                earliest AS (SELECT id, min(delay, 100) AS delays FROM arrivals GROUP BY id)
           SELECT id, coalesce(size, 0) + coalesce(without_post, 0) AS cascade_size, depth AS cascade_depth,
                  breadth AS cascade_breadth, virality AS structural_virality,
                  delays[10] AS seconds_to_10_accounts, delays[100] AS seconds_to_100_accounts
           FROM articles LEFT JOIN shapes USING (id) LEFT JOIN counts USING (id) LEFT JOIN earliest USING (id)""",
        articles=articles,
        engagements=engagements,
        shapes=shapes,
    )
