"""How an outlet's articles fare: the stances that they meet, and what the article model made of them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from analytics.sources.channels.channel import Channel, as_matrix, averaged
from graphdb.graph import Graph
from graphdb.places import place_among
from graphdb.schema import STANCES
from graphdb.sql import sql

ARTICLE_SCORES = "graph.article_scores"
EMBEDDING = "graph.embedding"

_PRIOR_ARTICLES = 2
"""How many undecided articles are added to each outlet's own, so that one article decides little."""


@dataclass(frozen=True)
class Findings:
    """The article model's results. They hold only for the training run `model_run`."""

    scores: pa.Table
    """Rows of `source` and `fake_probability`, one for each article."""
    embeddings: pa.Table
    """Rows of `id` and `embedding`, for the outlets that published any."""
    model_run: str | None = None


def article_record(scores: pa.Table) -> pa.Table:
    """For each outlet's `id`, its scored `articles` and their `fake` share, drawn towards one half."""
    return sql(
        """SELECT source AS id, count(*) AS articles, (sum(fake_probability) + $prior / 2) / (count(*) + $prior) AS fake
           FROM scores WHERE source IS NOT NULL AND fake_probability IS NOT NULL GROUP BY ALL""",
        {"prior": _PRIOR_ARTICLES},
        scores=scores,
    )


def article_scores(findings: Findings, ids: pa.Array) -> Channel:
    return _channel(article_record(findings.scores), ids)


def embedding(findings: Findings, ids: pa.Array) -> Channel:
    rows = findings.embeddings.filter(place_among(findings.embeddings["id"], ids) >= 0)
    fits, vectors = as_matrix(EMBEDDING, rows["embedding"])
    return averaged(place_among(rows["id"], ids)[fits], vectors)


def stances(graph: Graph, ids: pa.Array) -> Channel:
    """The share of each stance among the reactions to an article, averaged over the outlet's articles."""
    shares = ", ".join(f"avg((stance = '{stance}')::INT) AS {stance}" for stance in STANCES)
    means = ", ".join(f"avg({stance}) AS {stance}" for stance in STANCES)
    articles = graph.select("articles", ["id", "source"], source=ids)
    met = sql(
        f"""WITH met AS (SELECT article, {shares} FROM engagements WHERE stance IS NOT NULL GROUP BY article)
            SELECT source AS id, count(*) AS articles, {means}
            FROM met JOIN articles ON article = id GROUP BY source""",
        engagements=graph.select("engagements", ["article", "stance"], article=articles["id"]),
        articles=articles,
    )
    return _channel(met, ids)


def _channel(table: pa.Table, ids: pa.Array) -> Channel:
    """From rows of `id`, a count and numbers."""
    rows = place_among(table["id"], ids)
    counts, *columns = (column.to_numpy()[rows >= 0] for column in table.columns[1:])
    return Channel(rows[rows >= 0], np.column_stack(columns).astype(np.float32), counts)
