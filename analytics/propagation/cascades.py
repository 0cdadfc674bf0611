"""The shape and speed of each article's cascade, from observed replies, reposts and quotes alone."""

import pyarrow as pa

from analytics.freshness import is_current
from analytics.propagation.trees import cascade_members, cascade_trees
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
