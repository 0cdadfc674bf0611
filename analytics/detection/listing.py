"""The ranked table of articles."""

import logging

import pyarrow as pa

from analytics.detection.registry import ARTICLE_TASKS
from analytics.detection.scoring import refresh
from graphdb.schema import ARTICLES
from graphdb.sql import quoted, sql
from graphdb.store import Store

log = logging.getLogger("newsgraph")

_RESULTS = [name for name in ARTICLES.names("result") if name != "embedding" and not name.endswith("_run")]
_GIVEN = ["label", "source", "published_at", "url"]


def rank_articles(store: Store, *, limit: int | None = None, device: str = "auto") -> pa.Table:
    """Every article with its results, the most likely fake first; without scores, the most widely spread first."""
    problems = [refresh(store, task, device=device) for task in ARTICLE_TASKS]
    with store.reading():
        articles = store.read("articles", ["id", "title", "text", *_RESULTS, *_GIVEN])
        engagements = store.read("engagements", ["article", "user"])
    if all(problems) and len(articles):
        log.info("Ranked by reach. Labels would add each story's probability of being fake. %s", problems[0])
    ranked = sql(
        f"""WITH reach AS (SELECT article AS id, count(DISTINCT "user") AS accounts FROM engagements GROUP BY ALL)
            SELECT id, coalesce(title, text[:200]) AS title, coalesce(accounts, 0) AS accounts,
                   {quoted(_RESULTS)}, {quoted(_GIVEN)}
            FROM articles LEFT JOIN reach USING (id)
            ORDER BY fake_probability DESC NULLS LAST, accounts DESC, id""",
        articles=articles,
        engagements=engagements,
    )
    return ranked[:limit]
