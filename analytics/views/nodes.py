"""The pages about one story, source, account or cluster."""

import pyarrow as pa

from analytics.views.catalog import ID_COLUMNS, Catalog
from analytics.views.content import Content

SIMILAR = 6
LISTED = 25
DRAWN_ACCOUNTS = 150
DRAWN_SHARES = 3_000

# Attention fades over orders of magnitude, so the steps widen.
_WINDOWS = {"5 min": 300, "15 min": 900, "30 min": 1_800}
_WINDOWS |= {f"{hours} h": 3_600 * hours for hours in (1, 2, 4, 8, 16)}
_WINDOWS |= {f"{days} d": 86_400 * days for days in (1, 2, 7)}
_WINDOW = " ".join(f"WHEN delay <= {seconds} THEN {place}" for place, seconds in enumerate(_WINDOWS.values()))
_RATING = "SELECT rater, value, original, rated_at, url FROM ratings WHERE {} = $id ORDER BY rated_at DESC LIMIT 20"

WINDOWS = [*_WINDOWS, "later"]


def story(catalog: Catalog, id: str) -> Content:
    summary = catalog.node("stories", id)
    n = summary.pop("n")
    cascade = catalog.table(f"SELECT * EXCLUDE (story_n) FROM cascades WHERE story_n = {n}")
    summary |= {"posts": cascade["total"][0].as_py() if len(cascade) else 0, "windows": WINDOWS}
    tables = {
        "cascade": cascade.drop_columns("total"),
        "timeline": catalog.table(
            f"""SELECT CASE {_WINDOW} ELSE {len(_WINDOWS)} END AS "window", stance, count(*) AS engagements,
                       count(*) FILTER (predicted) AS predicted
                FROM edges WHERE story_n = {n} AND delay IS NOT NULL GROUP BY ALL ORDER BY ALL"""
        ),
        "attention": catalog.table(
            f"SELECT * EXCLUDE (story_n, place) FROM attention WHERE story_n = {n} ORDER BY place"
        ),
        "same_picture": catalog.table(
            f"""SELECT story, title, verdict, label, published_at FROM stories
                WHERE n <> {n} AND (image = $image OR picture_group = $group)
                ORDER BY published_at, n LIMIT {LISTED}""",
            {"image": summary["image"], "group": summary["picture_group"]},
        ),
        "similar": _similar(catalog, "stories", id, "title, verdict, label"),
        "ratings": catalog.table(_RATING.format("article"), {"id": id}),
    }
    return Content("story", summary, tables)


def source(catalog: Catalog, id: str) -> Content:
    summary = catalog.node("sources", id)
    tables = {
        "stories": catalog.table(
            f"""SELECT story, title, verdict, fake_probability, accounts FROM stories WHERE source = $id
                ORDER BY accounts DESC, n LIMIT {LISTED}""",
            {"id": id},
        ),
        "neighbours": catalog.table(
            f"""SELECT target AS source, relation, weight, factuality, predicted_factuality, factuality_score
                FROM source_links link JOIN sources ON target = sources.source WHERE link.source = $id AND target <> $id
                ORDER BY weight DESC NULLS LAST, target, relation LIMIT {LISTED}""",
            {"id": id},
        ),
        "similar": _similar(catalog, "sources", id, "factuality_score"),
        "ratings": catalog.table(_RATING.format("source"), {"id": id}),
    }
    return Content("source", summary, tables)


def account(catalog: Catalog, id: str) -> Content:
    summary = catalog.node("accounts", id)
    n = summary.pop("n")
    engagements = catalog.table(
        f"""SELECT story, title, verdict, stance, times, created_at
            FROM (SELECT story_n AS n, stance, count(*) AS times, max(created_at) AS created_at FROM edges
                  WHERE account_n = {n} GROUP BY ALL ORDER BY created_at DESC NULLS LAST, n, stance LIMIT {LISTED})
            JOIN stories USING (n) ORDER BY created_at DESC NULLS LAST, n, stance"""
    )
    tables = {
        "engagements": engagements,
        "posts": catalog.table(
            f"""SELECT created_at, kind, text, post FROM posts WHERE account_n = {n}
                ORDER BY created_at DESC NULLS LAST, post LIMIT {LISTED}"""
        ),
        "clusters": catalog.table("SELECT cluster, bursts, score FROM members WHERE account = $id", {"id": id}),
        "similar": _similar(catalog, "accounts", id, "handle, risk"),
    }
    return Content("account", summary, tables)


def cluster(catalog: Catalog, id: str) -> Content:
    summary = catalog.node("clusters", id)
    members = catalog.table(
        f"""SELECT account, handle, bursts, score, risk FROM members WHERE cluster = $id
            ORDER BY score DESC, account LIMIT {DRAWN_ACCOUNTS}""",
        {"id": id},
    )
    tables = {
        "members": members,
        "ties": catalog.table(
            """SELECT "user" AS account, target AS other, bursts FROM ties
               WHERE cluster = $id AND "user" IN (FROM shown) AND target IN (FROM shown)""",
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
            f"""SELECT min(created_at) AS first_at, count(*) AS accounts,
                       epoch(max(created_at)) - epoch(min(created_at)) AS seconds, min(kind) AS kind,
                       coalesce(min(text) FILTER (kind = 'repost'), min(item)) AS text
                FROM cluster_shares WHERE cluster = $id GROUP BY burst ORDER BY first_at, burst LIMIT {4 * LISTED}""",
            {"id": id},
        ),
    }
    return Content("cluster", summary, tables)


def _similar(catalog: Catalog, table: str, id: str, columns: str) -> pa.Table:
    name, near = ID_COLUMNS[table], catalog.embeddings[table].nearest(id, SIMILAR)
    query = f"SELECT {name}, {columns}, similarity FROM {table} JOIN near ON {name} = id ORDER BY similarity DESC, id"
    return catalog.table(query, near=near)
