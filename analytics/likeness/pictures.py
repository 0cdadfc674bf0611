"""Stories that reuse a picture."""

from functools import partial

import pyarrow as pa

from analytics.freshness import is_current
from graphdb.files import get_media
from graphdb.runs import Run
from graphdb.sql import sql
from graphdb.store import Store


def rank_pictures(store: Store, *, limit: int | None = None) -> pa.Table:
    """Each reused picture, those that span most events first, then the most used."""
    refresh_pictures(store)
    return sql(
        """SELECT picture_group, count(*) AS stories, count(DISTINCT image) AS versions,
                  count(DISTINCT event) AS events, min(published_at) AS first_at, max(published_at) AS last_at,
                  first(id ORDER BY published_at, id) AS first_story,
                  first(coalesce(title, text[:200]) ORDER BY published_at, id) AS title
           FROM articles WHERE picture_group IS NOT NULL
           GROUP BY picture_group ORDER BY events DESC, stories DESC, picture_group""",
        articles=store.read("articles", ["id", "title", "text", "image", "event", "published_at", "picture_group"]),
    )[:limit]


def refresh_pictures(store: Store) -> None:
    """Write back `picture_group`, unless it is up to date. A picture that only one story shows has none."""
    if is_current(store, "picture"):
        return
    with store.reading():
        run = Run("score", "picture", "perceptual hash", store.state().data_version)
        articles = store.read("articles", ["id", "image"]).drop_null()
    rows = sql(
        """SELECT id, CASE WHEN count(*) OVER alike > 1 THEN (min(image) OVER alike)[:12] END AS picture_group
           FROM articles JOIN groups USING (image) WINDOW alike AS (PARTITION BY number)""",
        articles=articles,
        groups=_groups(store, articles["image"].unique()),
    )
    store.write_results(run, {"articles": rows})


def _groups(store: Store, images: pa.Array) -> pa.Table:
    if not len(images):
        return pa.table({"image": images, "number": pa.array([], pa.int64())})
    from gnn.images.fingerprints import fingerprints, group_numbers

    prints = fingerprints(images.to_pylist(), partial(get_media, store), store.cache_folder())
    return pa.table({"image": images, "number": group_numbers(prints)})
