"""The ranked table of accounts."""

import pyarrow as pa

from analytics.detection.scoring import refresh
from graphdb.runs import Run
from graphdb.sql import sql
from graphdb.store import Store

PRIOR_STORIES = 5
"""How many true stories are added to each account's own, so that one share decides little."""


def rank_accounts(store: Store, *, limit: int | None = None, device: str = "auto") -> pa.Table:
    """Every account, by the share of likely fake stories among those that it passed on or backed."""
    refresh(store, device=device)
    with store.reading():
        run = Run("score", "account", "article scores", store.state().data_version)
        users = store.read("users", ["id", "handle"])
        articles = store.read("articles", ["id", "fake_probability", "verdict"])
        engagements = store.read("engagements", ["user", "article", "stance"])
    ranked = sql(
        """WITH spread AS (SELECT DISTINCT "user", article FROM engagements WHERE stance IN ('share', 'support')),
                record AS (SELECT "user" AS id, count(*) AS stories, count(*) FILTER (verdict = 'likely fake') AS fake
                           FROM spread JOIN articles ON article = id GROUP BY ALL)
           SELECT id, handle, coalesce(fake / (stories + $prior), 0) AS risk,
                  CASE WHEN fake > 0 THEN [format('{} of the {} stories it spread are likely fake', fake, stories)]
                  END AS reasons
           FROM users LEFT JOIN record USING (id) ORDER BY risk DESC, id""",
        {"prior": PRIOR_STORIES},
        users=users,
        articles=articles,
        engagements=engagements,
    )
    store.write_results(run, {"users": ranked.select(["id", "risk", "reasons"])})
    return ranked[:limit]
