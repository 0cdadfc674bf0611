"""The shape and speed of each article's cascade, from observed replies, reposts and quotes alone."""

import numpy as np
import pyarrow as pa

from analytics.freshness import is_current
from graphdb.arrow import numbered
from graphdb.chains import PARENTS
from graphdb.memory import release_memory
from graphdb.places import with_places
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
            articles = store.read("articles", ["id", "published_at"])
            engagements = store.read("engagements", ["user", "article", "post_id", "created_at", "delay"])
            engagements = with_places(engagements, store.read("users", ["id"])["id"], "user")
            engagements = with_places(engagements, articles["id"], "article")
            about = with_places(store.read("about"), articles["id"], "article")
            forest = Forest(store.read("posts", ["id", "kind", "user", *PARENTS]), whole=True)
        members = cascade_members(forest, about, engagements)
        del forest
        engagements = engagements.append_column("has_post", engagements["post_id"].is_valid()).drop_columns("post_id")
        release_memory()
        store.write_results(run, {"articles": _measures(articles, engagements, _shapes(cascade_trees(members)))})


def cascade_members(forest: Forest, about: pa.Table, engagements: pa.Table) -> pa.Table:
    """Each `article` with the `place` of each post in its cascade, and the `parent` place in the forest.

    Posts of deleted authors have no stance edge, but are links in the chain all the same.
    """
    owners = pa.table({"article": about["article"], "place": forest.place_of(about["post"])})
    owners = owners.filter(np.append(~forest.is_report, False)[owners["place"]])
    authorless = np.flatnonzero(forest.posts["user"].is_null().to_numpy()).astype(np.int32)
    below = sql(
        "SELECT article, posts.place FROM posts JOIN owners ON root = owners.place",
        posts=pa.table({"place": authorless, "root": forest.root[authorless]}),
        owners=owners,
    )
    engaging = pa.table({"article": engagements["article"], "place": forest.place_of(engagements["post_id"])})
    found = pa.concat_tables([owners, below.cast(owners.schema), engaging])
    found = found.filter(np.append(~forest.is_report, False)[found["place"]])
    articles = found["article"].combine_chunks().dictionary_encode()
    keys = np.sort(articles.indices.to_numpy().astype(np.int64) << 32 | found["place"].to_numpy())
    keys = keys[np.diff(keys, prepend=-1) != 0]
    place = keys.astype(np.int32)
    parent = np.where(forest.root[place] == place, place, forest.parent[place])
    return pa.table({"article": articles.dictionary.take(keys >> 32), "place": place, "parent": parent})


def cascade_trees(members: pa.Table) -> pa.Table:
    """Members with their `depth`, the posts `below` them (themselves included) and the size of their `tree`.

    A post whose parent lies outside the cascade becomes a root, which is its own `parent`.
    """
    article = members["article"].combine_chunks().dictionary_encode().indices.to_numpy().astype(np.int64) << 32
    keys, parent_keys = article | members["place"].to_numpy(), article | members["parent"].to_numpy()
    order = np.argsort(keys, kind="stable")
    found = order[np.searchsorted(keys[order], parent_keys).clip(max=len(keys) - 1)]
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
    """The other tables name an article by its row."""
    return sql(
        """WITH counts AS (SELECT article AS id, count(*) AS edges, count(*) FILTER (NOT has_post) AS without_post,
                                  min(created_at) AS first_seen FROM engagements GROUP BY ALL),
                arrivals AS (SELECT id, "user", min(coalesce(delay, greatest(
                                        epoch(created_at) - epoch(coalesce(published_at, first_seen)), 0))) AS delay
                             FROM engagements JOIN articles ON article = id JOIN counts USING (id)
                             WHERE edges >= 10 AND (delay IS NOT NULL OR created_at IS NOT NULL) GROUP BY ALL),
                ranked AS (SELECT id, delay, row_number() OVER (PARTITION BY id ORDER BY delay) AS nth FROM arrivals),
                earliest AS (SELECT id, min(delay) FILTER (nth = 10) AS tenth,
                                    min(delay) FILTER (nth = 100) AS hundredth
                             FROM ranked WHERE nth IN (10, 100) GROUP BY id)
           SELECT name AS id, coalesce(size, 0) + coalesce(without_post, 0) AS cascade_size,
                  depth AS cascade_depth, breadth AS cascade_breadth, virality AS structural_virality,
                  tenth AS seconds_to_10_accounts, hundredth AS seconds_to_100_accounts
           FROM articles LEFT JOIN shapes USING (id) LEFT JOIN counts USING (id) LEFT JOIN earliest USING (id)""",
        articles=numbered(articles.rename_columns({"id": "name"}), "id"),
        engagements=engagements,
        shapes=shapes,
    )
