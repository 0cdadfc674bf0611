"""The pages about one story, source, account or cluster."""

import pyarrow as pa

from analytics.content import Content
from analytics.ratings import SHOWN_OF_A_RATING, latest_first
from analytics.views.catalog import ID_COLUMNS, Catalog
from analytics.views.posts import post_texts
from analytics.views.spread import WINDOWS, spread

SIMILAR = 6
LISTED = 25
DRAWN_ACCOUNTS = 150
DRAWN_SHARES = 3_000
LISTED_BURSTS = 100


def story(catalog: Catalog, id: str) -> Content:
    summary = catalog.node("stories", id)
    posts, tables = spread(catalog, id, summary["published_at"])
    summary |= {"posts": posts, "windows": WINDOWS}
    tables = tables | {
        "same_picture": catalog.table(
            f"""SELECT story, title, verdict, label, published_at FROM stories
                WHERE (image = $image OR picture_group = $group) AND story <> $id
                ORDER BY published_at, story LIMIT {LISTED}""",
            {"id": id, "image": summary["image"], "group": summary["picture_group"]},
        ),
        "similar": _similar(catalog, "stories", id, "title, verdict, label"),
        "ratings": _ratings(catalog, "article", id),
    }
    return Content("story", id, summary, tables)


def source(catalog: Catalog, id: str) -> Content:
    summary = catalog.node("sources", id)
    tables = {
        "stories": catalog.table(
            f"""SELECT story, title, verdict, fake_probability, accounts FROM stories WHERE source = $id
                ORDER BY accounts DESC, story LIMIT {LISTED}""",
            {"id": id},
        ),
        "neighbours": catalog.table(
            f"""SELECT target AS source, relation, weight, factuality, predicted_factuality, factuality_score
                FROM source_links link JOIN sources ON target = sources.source WHERE link.source = $id AND target <> $id
                ORDER BY weight DESC NULLS LAST, target, relation LIMIT {LISTED}""",
            {"id": id},
        ),
        "similar": _similar(catalog, "sources", id, "factuality_score"),
        "ratings": _ratings(catalog, "source", id),
    }
    return Content("source", id, summary, tables)


def account(catalog: Catalog, id: str) -> Content:
    summary = catalog.node("accounts", id)
    posts = catalog.neighbourhoods.read("posts", ["id", "created_at"], {"user": [id]})
    latest = catalog.table(f"FROM own ORDER BY created_at DESC NULLS LAST, id LIMIT {LISTED}", own=posts)
    tables = {
        "engagements": catalog.table(
            f"""SELECT story, title, verdict, stance, times, created_at
                FROM (SELECT article AS story, coalesce(stance, 'unknown') AS stance, count(*) AS times,
                             max(created_at) AS created_at
                      FROM own GROUP BY ALL ORDER BY created_at DESC NULLS LAST, story, stance LIMIT {LISTED})
                JOIN stories USING (story) ORDER BY created_at DESC NULLS LAST, story, stance""",
            own=catalog.neighbourhoods.read("engagements", ["article", "stance", "created_at"], {"user": [id]}),
        ),
        "posts": catalog.table(
            """SELECT created_at, kind, text, id AS post FROM latest JOIN texts USING (id)
               ORDER BY created_at DESC NULLS LAST, id""",
            latest=latest,
            texts=post_texts(catalog, latest["id"]),
        ),
        "clusters": catalog.table(
            "SELECT cluster, bursts, score FROM members WHERE account = $id ORDER BY score DESC, cluster", {"id": id}
        ),
        "similar": _similar(catalog, "accounts", id, "handle, risk"),
    }
    return Content("account", id, summary, tables)


def cluster(catalog: Catalog, id: str) -> Content:
    summary = catalog.node("clusters", id)
    members = catalog.table(
        f"""SELECT account, handle, bursts, score, risk FROM members WHERE cluster = $id
            ORDER BY score DESC, account LIMIT {DRAWN_ACCOUNTS}""",
        {"id": id},
    )
    bursts = catalog.table(
        f"""SELECT min(created_at) AS first_at, count(*) AS accounts, burst, min(item) AS item,
                   epoch(max(created_at)) - epoch(min(created_at)) AS seconds, min(kind) AS kind,
                   min(coalesce(post_id, item)) FILTER (kind = 'repost') AS reposted
            FROM cluster_shares WHERE cluster = $id GROUP BY burst ORDER BY first_at, burst LIMIT {LISTED_BURSTS}""",
        {"id": id},
    )
    tables = {
        "members": members,
        "ties": catalog.table(
            """SELECT "user" AS account, target AS other, bursts FROM ties
               WHERE cluster = $id AND "user" IN (FROM shown) AND target IN (FROM shown) ORDER BY ALL""",
            {"id": id},
            shown=members.select(["account"]),
        ),
        "shares": catalog.table(
            f"""SELECT account, handle, burst, created_at FROM cluster_shares SEMI JOIN shown USING (account)
                WHERE cluster = $id ORDER BY created_at, account LIMIT {DRAWN_SHARES}""",
            {"id": id},
            shown=members,
        ),
        "bursts": catalog.table(
            """SELECT first_at, accounts, seconds, bursts.kind, coalesce(text, item) AS text
               FROM bursts LEFT JOIN texts ON reposted = id ORDER BY first_at, burst""",
            bursts=bursts,
            texts=post_texts(catalog, bursts["reposted"]),
        ),
    }
    return Content("cluster", id, summary, tables)


def _ratings(catalog: Catalog, kind: str, id: str) -> pa.Table:
    columns = ", ".join(SHOWN_OF_A_RATING)
    return latest_first(catalog.table(f"SELECT {columns} FROM ratings WHERE {kind} = $id", {"id": id}))[:LISTED]


def _similar(catalog: Catalog, table: str, id: str, columns: str) -> pa.Table:
    name = ID_COLUMNS[table]
    query = f"SELECT {name}, {columns}, similarity FROM {table} JOIN near ON {name} = id ORDER BY similarity DESC, id"
    return catalog.table(query, near=catalog.embeddings[table].nearest(id, SIMILAR))
