"""The ranked table of articles."""

import logging

import pyarrow as pa

from analytics.contenders import contenders, only
from analytics.detection.scoring import refresh_articles
from graphdb.sql import quoted, sql
from graphdb.store import Store

log = logging.getLogger("newsgraph")

_RESULTS = ["fake_probability", "verdict", "rumour_probability", "predicted_veracity", "predicted_rumour_class"]
_GIVEN = ["label", "source", "published_at", "url"]


def rank_articles(store: Store, *, limit: int | None = None, device: str = "auto") -> pa.Table:
    """Every article with its results, the most likely fake first; without scores, the most widely spread first."""
    problem = refresh_articles(store, device=device)
    with store.reading():
        ids = contenders(store, "articles", ["fake_probability", "rumour_probability"], limit)
        articles = store.read("articles", ["id", "title", "text", *_RESULTS, *_GIVEN], only("id", ids))
        engagements = store.read("engagements", ["article", "user"], only("article", ids))
    if problem and len(articles):
        log.info("Ranked by reach. Labels would add each story's probability of being fake. %s", problem)
    ranked = sql(
        f"""WITH reach AS (SELECT article AS id, count(DISTINCT "user") AS accounts FROM engagements GROUP BY ALL)
            SELECT id, coalesce(title, text[:200]) AS title, coalesce(accounts, 0) AS accounts,
                   {quoted(_RESULTS)}, {quoted(_GIVEN)}
            FROM articles LEFT JOIN reach USING (id)
            ORDER BY fake_probability DESC NULLS LAST, rumour_probability DESC NULLS LAST, accounts DESC, id""",
        articles=articles,
        engagements=engagements,
    )
    return ranked[:limit]
