"""The ranked table of sources."""

import pyarrow as pa

from analytics.detection.scoring import refresh
from graphdb.runs import Run
from graphdb.sql import sql
from graphdb.store import Store

PRIOR_ARTICLES = 2
"""How many average articles are added to each source's own, so that one article decides little."""


def rank_sources(store: Store, *, limit: int | None = None, device: str = "auto") -> pa.Table:
    """Every source, the least factual first, judged by the scores of its articles."""
    refresh(store, device=device)
    with store.reading():
        run = Run("score", "factuality", "article scores", store.state().data_version)
        sources = store.read("sources", ["id", "name", "factuality"])
        articles = store.read("articles", ["source", "fake_probability"])
    ranked = sql(
        """SELECT id, name, articles, factuality,
                  1 - (fake + $prior * (SELECT avg(fake_probability) FROM articles)) / (articles + $prior)
                      AS factuality_score
           FROM sources LEFT JOIN (SELECT source AS id, count(*) AS articles, sum(fake_probability) AS fake
                                   FROM articles GROUP BY ALL) USING (id)
           ORDER BY factuality_score NULLS LAST, id""",
        {"prior": PRIOR_ARTICLES},
        sources=sources,
        articles=articles,
    )
    store.write_results(run, {"sources": ranked.select(["id", "factuality_score"])})
    return ranked[:limit]
