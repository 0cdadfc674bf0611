"""The ranked table of accounts."""

import pyarrow as pa

from analytics.contenders import contenders, only
from analytics.coordination.listing import refresh_clusters
from analytics.detection.registry import ARTICLE_TASKS
from analytics.detection.scoring import refresh, score
from analytics.freshness import is_current
from analytics.sources.scoring import refresh_sources
from graphdb.pending import pending
from graphdb.sql import sql
from graphdb.store import Store

_INPUTS = (*ARTICLE_TASKS, "stance", "factuality", "cluster")


def rank_accounts(store: Store, *, limit: int | None = None, device: str = "auto") -> pa.Table:
    """Every account with its `risk` and `reasons`: the highest first and, among equals, the most active."""
    refresh_accounts(store, device=device)
    with store.reading():
        ids = contenders(store, "users", ["risk"], limit)
        users = store.read("users", ["id", "handle", "risk", "reasons", "followers", "label"], only("id", ids))
        posts = store.read("posts", ["user"], only("user", ids))
    ranked = sql(
        """SELECT id, handle, risk, reasons, coalesce(written, 0) AS posts, followers, label
           FROM users LEFT JOIN (SELECT "user" AS id, count(*) AS written FROM posts GROUP BY ALL) USING (id)
           ORDER BY risk DESC NULLS LAST, posts DESC, id""",
        users=users,
        posts=posts,
    )
    return ranked[:limit]


def refresh_accounts(store: Store, *, device: str = "auto") -> None:
    """Bring the risks up to date, and first the stances, the scores of stories and sources, and the clusters."""
    if _stances_would_count(store):
        from analytics.stance.labelling import label_stances

        label_stances(store, device=device)
    refresh_sources(store, device=device)
    refresh_clusters(store)
    refresh(store, "account", device=device)
    if not is_current(store, "account", *_INPUTS):
        score(store, task="account", device=device)


def _stances_would_count(store: Store) -> bool:
    """Whether there is anything doubtful to spread, and a post of which it is not known whether it does."""
    with store.reading():
        fake_stories = store.read("articles", ["id"], {"label": ["fake"]})
        low_sources = store.read("sources", ["id"], {"factuality": ["low"]})
        if not len(fake_stories) and not len(low_sources):
            return False
        if (touched := pending(store, "stance")) is not None:
            return len(touched) > 0
        edges = store.read("engagements", ["post_id", "stance", "stance_origin"])
    query = "FROM edges WHERE post_id IS NOT NULL AND (stance IS NULL OR stance_origin = 'predicted') LIMIT 1"
    return len(sql(query, edges=edges)) > 0
