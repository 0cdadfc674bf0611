"""The posts behind an account's risk."""

import pyarrow as pa

from analytics.accounts.listing import refresh_accounts
from analytics.accounts.spreading import judged_stories, reactions
from analytics.content import Content
from analytics.coordination.evidence import synchronised_posts
from analytics.ratings import ratings_of
from graphdb.runs import active_run
from graphdb.sql import sql
from graphdb.store import Store

NOTE = "A lead for review, not a finding: people pass on false stories in good faith. Read the posts first."

_LATEST_POSTS = 100


def explain_account(store: Store, id: str, *, device: str = "auto") -> Content:
    """The doubtful stories that it spread, those that it disputed, its clusters, and its posts."""
    refresh_accounts(store, device=device)
    own = {"user": [id]}
    with store.reading():
        run = active_run(store, "account", "score")
        user = store.read("users", ["handle", "risk", "reasons", "label", "followers", "created_at"], {"id": [id]})
        posts = store.read("posts", ["id", "kind", "created_at", "text", "repost_of"], own)
        sided = reactions(store, store.read("engagements", where=own))
        stories = judged_stories(store, sided["article"])
        members = store.read("members", ["cluster", "bursts", "score"], own)
        synchronised = synchronised_posts(store, store.read("cluster_shares", where=own))
        tables = {
            "stories_spread": _stories(sided, stories, posts, "spreads AND finding IS NOT NULL"),
            "stories_disputed": _stories(sided, stories, posts, "disputes"),
            "clusters": sql(
                "SELECT cluster, size, members.bursts, score FROM members JOIN clusters ON cluster = id ORDER BY ALL",
                members=members,
                clusters=store.read("clusters", ["id", "size"], {"id": members["cluster"]}),
            ),
            "synchronised_posts": synchronised.drop_columns("user"),
            "latest_posts": sql("FROM posts ORDER BY created_at DESC NULLS LAST, id", posts=posts)[:_LATEST_POSTS],
            "ratings": ratings_of(store, "user", id),
        }
    summary = user.to_pylist()[0] | {"posts": len(posts), "model": run and run.model, "note": NOTE}
    summary["reasons"] = summary["reasons"] or None
    return Content("user", id, summary, tables)


def _stories(sided: pa.Table, stories: pa.Table, posts: pa.Table, condition: str) -> pa.Table:
    return sql(
        f"""SELECT sided.created_at, post_id, text, stance, stance_origin, finding, title, article
            FROM sided JOIN stories USING (article) LEFT JOIN posts ON post_id = id
            WHERE {condition} ORDER BY "false" DESC, low DESC, sided.created_at, article, key""",
        sided=sided,
        stories=stories,
        posts=posts,
    )
