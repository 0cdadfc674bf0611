"""Writing resolved labels to the graph, after every load."""

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.claims import claim_id
from ingest.derive.threads import rebuild_threads
from ingest.labels.resolve import LABELS, judgements, verdicts
from ingest.labels.sections import move_to_sections
from ingest.labels.wordings import NEITHER

_SHOWN_WORDS = 8


def apply_ratings(store: Store) -> list[str]:
    """Bring the labels that come from ratings in line with all stored ratings. Returns an account in sentences."""
    judged = judgements(store)
    _tie_posts_to_claims(store, judged)
    move_to_sections(store)
    values = sql(
        """SELECT id, if(stands AND meaning <> $neither, meaning, NULL) AS value FROM judged
           WHERE original NOTNULL AND (value ISNULL OR meaning NOTNULL)""",
        {"neither": NEITHER},
        judged=judged,
    )
    store.upsert("ratings", values, overwrite=True)
    account = []
    for aspect in LABELS:
        own = sql("FROM judged WHERE topic = $aspect", {"aspect": aspect}, judged=judged)
        if len(own):
            nodes = _label(store, aspect, own)
            account += [_outcome(aspect, own, nodes), *_unmapped(aspect, own)]
    return account


def _tie_posts_to_claims(store: Store, judged: pa.Table) -> None:
    """A rated post is an article, even if it links to another or draws no response."""
    rated = sql(
        """SELECT DISTINCT article[length($prefix) + 1:] AS post, article FROM judged
           WHERE starts_with(article, $prefix)""",
        {"prefix": claim_id("")},
        judged=judged,
    )
    posts = store.read("posts", ["id", "kind"], {"id": rated["post"]}).drop_null()
    about = sql("FROM rated SEMI JOIN posts ON post = id", rated=rated, posts=posts)
    rebuild_threads(store, store.upsert("about", about).new["post"])


def _label(store: Store, aspect: str, judged: pa.Table) -> pa.Table:
    """Write the labels of one aspect, and return the rated nodes.

    A post that is rated and not loaded is `absent`, and gets no label: there would be nothing to learn from.
    """
    table, label = LABELS[aspect]
    origin = f"{label}_origin"
    rated = judged["node"].unique()
    own = rated.filter(pc.starts_with(rated, claim_id("")))
    claims = store.read("about", where={"article": own if table == "articles" else []})
    nodes = sql(
        f"""SELECT id, {label} AS stored, value, found.id NOTNULL AND value ISNULL AS disputed,
                   {label} NOTNULL AND {origin} IS DISTINCT FROM 'ratings' AS given,
                   starts_with(id, $prefix) AND id NOT IN (SELECT $prefix || post FROM claims) AS absent
            FROM nodes LEFT JOIN found USING (id)""",
        {"prefix": claim_id("")},
        nodes=store.read(table, ["id", label, origin], {"id": rated}),
        found=verdicts(judged, aspect),
        claims=claims,
    )
    labels = sql(
        f"""SELECT id, if(absent, NULL, value) AS {label}, if(absent OR value ISNULL, NULL, 'ratings') AS {origin}
            FROM nodes WHERE NOT given""",
        nodes=nodes,
    )
    store.upsert(table, labels, overwrite=True)
    return nodes


def _outcome(aspect: str, judged: pa.Table, nodes: pa.Table) -> str:
    [count] = sql(
        """SELECT count(*) AS ratings, count(*) FILTER (NOT absent) AS matched, count(*) FILTER (NOT stands) AS waiting,
                  count(*) FILTER (meaning ISNULL) AS unmapped,
                  count(DISTINCT node) FILTER (NOT absent AND NOT given AND nodes.value NOTNULL) AS labelled,
                  count(DISTINCT node) FILTER (disputed) AS conflicted,
                  count(DISTINCT node) FILTER (given AND stored <> nodes.value) AS overruled
           FROM judged LEFT JOIN nodes ON node = nodes.id""",
        judged=judged,
        nodes=nodes,
    ).to_pylist()
    table, _ = LABELS[aspect]
    parts = "Ratings of {0}: {matched:,} of {ratings:,} matched, {unmapped:,} unmapped; "
    parts += "{1} labelled: {labelled:,}, conflicted: {conflicted:,}"
    parts += "; {overruled:,} keep a given label that the ratings contradict" if count["overruled"] else ""
    parts += "; {waiting:,} notes are not rated helpful" if count["waiting"] else ""
    return parts.format(aspect, table, **count) + "."


def _unmapped(aspect: str, judged: pa.Table) -> list[str]:
    words = sql(
        """SELECT left(coalesce(original, value), 40) AS words, count(*) AS count FROM judged
           WHERE meaning ISNULL GROUP BY ALL ORDER BY count DESC, words""",
        judged=judged,
    )
    if not len(words):
        return []
    shown = [f"'{row['words']}' ({row['count']:,})" for row in words[:_SHOWN_WORDS].to_pylist()]
    if len(words) > _SHOWN_WORDS:
        shown.append("…")
    remedy = "Load a wordings table with the columns aspect, original and value to map them."
    return [f"Unmapped words for {aspect}: {', '.join(shown)}. {remedy}"]
