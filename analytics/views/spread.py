"""How one story spread: its cascade, its stances over time, and the posts that drew the model's attention."""

from datetime import datetime

import pyarrow as pa

from analytics.propagation.trees import cascade_members, cascade_trees
from analytics.views.catalog import Catalog
from analytics.views.posts import post_texts
from graphdb.arrow import joined
from ingest.derive.forest import Forest

DRAWN_POSTS = 1_000
"""A larger cascade is summarised by the posts that drew most responses."""

# Attention fades over orders of magnitude, so the steps widen.
_WINDOWS = {"5 min": 300, "15 min": 900, "30 min": 1_800}
_WINDOWS |= {f"{hours} h": 3_600 * hours for hours in (1, 2, 4, 8, 16)}
_WINDOWS |= {f"{days} d": 86_400 * days for days in (1, 2, 7)}
_WINDOW = " ".join(f"WHEN delay <= {seconds} THEN {place}" for place, seconds in enumerate(_WINDOWS.values()))
_EDGE_COLUMNS = ["article", "user", "post_id", "stance", "stance_origin", "created_at", "delay"]

WINDOWS = [*_WINDOWS, "later"]


def spread(catalog: Catalog, story: str, published_at: datetime | None) -> tuple[int, dict[str, pa.Table]]:
    """The size of the cascade, and the tables `cascade`, `timeline` and `attention`."""
    if (key := ("spread", story)) in catalog.remembered:
        return catalog.remembered[key]
    edges = catalog.table(
        """SELECT article, "user", post_id, coalesce(stance, 'unknown') AS stance, stance_origin,
                  coalesce(delay, epoch(created_at) - coalesce($start::DOUBLE, epoch(min(created_at) OVER ()))) AS delay
           FROM given""",
        {"start": published_at and published_at.timestamp()},
        given=catalog.neighbourhoods.read("engagements", _EDGE_COLUMNS, {"article": [story]}),
    )
    timeline = catalog.table(
        f"""SELECT CASE {_WINDOW} ELSE {len(_WINDOWS)} END AS "window", stance, count(*) AS engagements,
                   count(*) FILTER (stance_origin = 'predicted') AS predicted
            FROM edges WHERE delay IS NOT NULL GROUP BY ALL ORDER BY ALL""",
        edges=edges,
    )
    size, cascade = _cascade(catalog, story, edges)
    found = size, {"cascade": cascade, "timeline": timeline, "attention": _attention(catalog, story)}
    # Only the large are costly, and there are few of them.
    if size > DRAWN_POSTS:
        catalog.remembered[key] = found
    return found


def _cascade(catalog: Catalog, story: str, edges: pa.Table) -> tuple[int, pa.Table]:
    about = catalog.neighbourhoods.read("about", ["post", "article"], {"article": [story]})
    forest = Forest.around(catalog.neighbourhoods, joined(about["post"], edges["post_id"]).drop_null())
    trees = cascade_trees(cascade_members(forest, about, edges))
    posts = forest.posts.select(["id", "kind", "user"]).take(trees["place"])
    # An engagement without a post is a root of its own, under a negative number.
    # A post has more below it than any of its responses has, so those that are kept include their ancestors.
    drawn = catalog.table(
        f"""FROM (SELECT place AS node, nullif(parent, place) AS parent, below, id, kind, posts."user",
                         coalesce(stance, 'unknown') AS stance, delay
                  FROM trees POSITIONAL JOIN posts LEFT JOIN edges ON post_id = id
                  UNION ALL
                  SELECT -row_number() OVER (), NULL, 1, NULL, NULL, "user", stance, delay
                  FROM edges WHERE post_id IS NULL)
            ORDER BY below DESC, kind = 'repost', hash("user", delay), id LIMIT {DRAWN_POSTS}""",
        trees=trees,
        posts=posts,
        edges=edges,
    )
    size = len(trees) + edges["post_id"].null_count
    return size, catalog.table(
        """SELECT node, parent, below, kind, text[:280] AS text, account, handle, stance, delay
           FROM drawn LEFT JOIN texts USING (id) LEFT JOIN accounts ON "user" = account ORDER BY delay, id""",
        drawn=drawn,
        texts=catalog.neighbourhoods.read("posts", ["id", "text"], {"id": drawn["id"]}),
    )


def _attention(catalog: Catalog, story: str) -> pa.Table:
    columns = ["place", "user", "post_id", "stance", "delay", "weight"]
    attended = catalog.neighbourhoods.read("attention", columns, {"article": [story]})
    return catalog.table(
        """SELECT account, handle, stance, delay, weight, kind, text
           FROM attended JOIN accounts ON "user" = account LEFT JOIN texts ON post_id = id ORDER BY place""",
        attended=attended,
        texts=post_texts(catalog, attended["post_id"]),
    )
