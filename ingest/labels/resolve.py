"""From all stored ratings to labels. Nothing depends on the order in which they were loaded.

Of one rater's judgements of one claim, the latest counts. An analyst outranks other raters. Raters who disagree give
no label, and a label that was loaded is never replaced.
"""

from datetime import datetime

import pyarrow as pa

from graphdb.sql import sql
from graphdb.store import Store
from ingest.labels.wordings import CLASSES, NEITHER, meaning, plain

ANALYST = "analyst"
"""The rater, alone or before a colon and a name, whose verdicts outrank the others."""

LABELS = {
    "veracity": ("articles", "label"),
    "factuality": ("sources", "factuality"),
    "bias": ("sources", "bias"),
    "account": ("users", "label"),
}

JUDGES = "aspect IS DISTINCT FROM 'other' AND coalesce(value, original) NOTNULL"
"""In SQL, whether a rating can bear on a label."""


def judgements(store: Store) -> pa.Table:
    """The ratings with the `node` that each judges, its `topic` (the aspect) and its `meaning`."""
    ratings = sql(
        f"""SELECT *, coalesce(article, source, "user") AS node,
                  coalesce(aspect, CASE WHEN article NOTNULL THEN 'veracity'
                                        WHEN source ISNULL THEN 'account' END) AS asked,
                  coalesce(status, 'currently_rated_helpful') = 'currently_rated_helpful' AS stands
           FROM ratings WHERE {JUDGES}""",
        ratings=store.read("ratings"),
    )
    own = {(row["aspect"], plain(row["original"])): row["value"] for row in store.read("wordings").to_pylist()}

    def understood(asked: str | None, value: str | None, original: str | None) -> tuple[str, str | None]:
        for aspect in [asked] if asked else ["factuality", "bias"]:
            found = own.get((aspect, plain(original or value or ""))) or meaning(aspect, value or original or "")
            if found:
                return aspect, found if found in CLASSES[aspect] else NEITHER
        return asked or "factuality", None

    words = sql("SELECT DISTINCT asked, value, original FROM ratings", ratings=ratings)
    found = [understood(**row) for row in words.to_pylist()]
    for place, name in enumerate(("topic", "meaning")):
        words = words.append_column(name, pa.array([pair[place] for pair in found], pa.string()))
    same = " AND ".join(f"r.{name} IS NOT DISTINCT FROM w.{name}" for name in ("asked", "value", "original"))
    return sql(f"SELECT r.*, topic, meaning FROM ratings r JOIN words w ON {same}", ratings=ratings, words=words)


def verdicts(judged: pa.Table, aspect: str, until: datetime | None = None) -> pa.Table:
    """The `id` of each node that has a rating in some class, and its `value`: empty where raters disagree."""
    return sql(
        """WITH latest AS (
               FROM judged WHERE topic = $aspect AND node NOTNULL AND stands
                                 AND coalesce(rated_at <= $until::TIMESTAMPTZ, true)
               QUALIFY rank() OVER (PARTITION BY node, rater, claim ORDER BY rated_at DESC NULLS LAST) = 1),
           heard AS (
               FROM latest WHERE meaning <> $neither
               QUALIFY rank() OVER (PARTITION BY node ORDER BY split_part(coalesce(rater, ''), ':', 1) <> $analyst) = 1)
           SELECT node AS id, if(min(meaning) = max(meaning), min(meaning), NULL) AS value FROM heard GROUP BY node""",
        {"aspect": aspect, "until": until, "neither": NEITHER, "analyst": ANALYST},
        judged=judged,
    )


def resolved_labels(store: Store, aspect: str, until: datetime | None = None) -> pa.Table:
    """The `id` and `value` of the labels that the ratings give, as they stood at `until`. Undated ratings count."""
    return verdicts(judgements(store), aspect, until).drop_null()
