"""The ranked table of accounts."""

import pyarrow as pa

from analytics.coordination.listing import refresh_clusters
from analytics.detection.registry import ARTICLE_TASKS
from analytics.detection.scoring import refresh, score
from analytics.freshness import is_current
from analytics.sources.listing import rank_sources
from graphdb.runs import active_run
from graphdb.sql import sql
from graphdb.store import Store

_INPUTS = (*ARTICLE_TASKS, "stance", "factuality", "cluster")


def rank_accounts(store: Store, *, limit: int | None = None, device: str = "auto") -> pa.Table:
    """Every account with its `risk` and `reasons`: the highest first and, among equals, the most active."""
    refresh_accounts(store, device=device)
    with store.reading():
        users = store.read("users", ["id", "handle", "risk", "reasons", "followers", "label"])
        posts = store.read("posts", ["user"])
    return sql(
        """SELECT id, handle, risk, reasons, coalesce(posts, 0) AS posts, followers, label
           FROM users LEFT JOIN (SELECT "user" AS id, count(*) AS posts FROM posts GROUP BY ALL) USING (id)
           ORDER BY risk DESC NULLS LAST, 5 DESC, id""",
        users=users,
        posts=posts,
    )[:limit]


def refresh_accounts(store: Store, *, device: str = "auto") -> None:
    """Bring the risks up to date, and first the scores and clusters from which they follow."""
    refresh(store, "fake", device=device)
    if active_run(store, "factuality", "score") and not is_current(store, "factuality"):
        rank_sources(store, limit=1, device=device)
    refresh_clusters(store)
    refresh(store, "account", device=device)
    if not is_current(store, "account", *_INPUTS):
        score(store, task="account", device=device)
