"""Links become articles, and their domains become sources."""

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import joined
from graphdb.schema import ARTICLES
from graphdb.sql import sql
from graphdb.store import Store
from ingest.urls import article_and_source, source_of


def link_articles(store: Store, links: pa.Table) -> tuple[pa.Table, pa.ChunkedArray]:
    """Tie each `post` to the article at its `url`: the one stored with that address, or else a new one named by it.

    Returns the `id` and `source` of new and old link articles, and the posts that gained a tie.
    """
    pages = pages_at(store, links["url"].unique())
    articles = sql("SELECT id, url, source FROM pages WHERE id = url", pages=pages)
    store.upsert("articles", articles, fill_only=True)
    about = sql("SELECT post, id AS article FROM links JOIN pages ON links.url = raw", links=links, pages=pages)
    return articles, store.upsert("about", about, stubs=False).new["post"]


def pages_at(store: Store, raw: pa.Array) -> pa.Table:
    """For each of these `raw` links that leads to an article: its `url`, `source` and `id`."""
    found = [article_and_source(url) or (None, None) for url in raw.to_pylist()]
    urls, sources = (pa.array([pair[side] for pair in found], pa.string()) for side in (0, 1))
    return sql(
        """SELECT raw, url, source, coalesce(stored.id, url) AS id
           FROM pages LEFT JOIN (SELECT url, coalesce(min(id) FILTER (id <> url), url) AS id FROM stored GROUP BY url)
                AS stored USING (url)
           WHERE url IS NOT NULL""",
        pages=pa.table({"raw": raw, "url": urls, "source": sources}),
        stored=store.read("articles", ["id", "url"], {"url": urls}),
    )


def drop_unused_links(store: Store, ids: pa.ChunkedArray) -> None:
    """Delete those of these articles that are a bare link, to which nothing else refers."""
    if not len(ids):
        return
    bare = sql(
        "SELECT id FROM articles WHERE id = url AND coalesce(title, text, label, event, image) IS NULL",
        articles=store.read("articles", where={"id": ids}),
    )["id"]
    for table in ("about", "engagements", "ratings"):
        used = store.read(table, ["article"], {"article": bare})["article"]
        bare = bare.filter(pc.invert(pc.is_in(bare, used)))
    store.delete("articles", {"id": bare})


def settle_articles(store: Store, ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Give these articles the source that their address implies, and whatever an earlier link to it gathered.

    Returns the ids of their sources.
    """
    articles = store.read("articles", ["id", "url", "source"], {"id": ids})
    addressed = articles.filter(articles["url"].is_valid())
    _absorb_link_articles(store, addressed["url"])
    # Read again, since some may just have been merged away.
    unsourced = addressed["id"].filter(addressed["source"].is_null())
    bare = store.read("articles", ["id", "url"], {"id": unsourced})
    sources = pa.array([source_of(url) for url in bare["url"].to_pylist()], pa.string())
    store.upsert("articles", pa.table({"id": bare["id"], "source": sources}), fill_only=True)
    return joined(articles["source"], pa.chunked_array([sources])).drop_null()


def _absorb_link_articles(store: Store, urls: pa.ChunkedArray) -> None:
    """Merge an article that is named by its address into one that has its own id and the same address."""
    moves = sql(
        "SELECT url AS old, min(id) FILTER (id <> url) AS new FROM stored GROUP BY url "
        "HAVING bool_or(id = url) AND bool_or(id <> url)",
        stored=store.read("articles", ["id", "url"], {"url": urls}),
    )
    if not len(moves):
        return

    def moved(table: str, column: str, columns: list[str] | None = None) -> pa.Table:
        rows = store.read(table, columns, {column: moves["old"]})
        query = f"SELECT rows.* REPLACE (new AS {column}) FROM rows JOIN moves ON rows.{column} = old"
        return sql(query, rows=rows, moves=moves)

    # The link article's time was only that of its first post.
    kept = [name for name in ARTICLES.names("given", "label") if name != "published_at"]
    store.upsert("articles", moved("articles", "id", kept), fill_only=True)
    for table in ("about", "engagements", "ratings"):
        store.upsert(table, moved(table, "article"))
    store.delete("articles", {"id": moves["old"]})
