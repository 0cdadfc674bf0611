"""The rows that are written back to sources."""

import numpy as np
import pyarrow as pa

from analytics.sources.channels.reception import ARTICLE_SCORES, article_record
from gnn.detector import Prediction
from graphdb.schema import SOURCES
from graphdb.sql import sql

UNKNOWN = "unknown"


def result_columns(task: str) -> list[str]:
    probabilities = [f"{name}_probability" for name in SOURCES[task].choices]
    names = [f"predicted_{task}", f"{task}_score", *probabilities, f"{task}_channels", f"{task}_evidence"]
    return [name for name in names if name in SOURCES.names("result")]


def unknown_results(task: str, ids: pa.Array) -> pa.Table:
    return _completed(task, pa.table({"id": ids}), SOURCES.arrow_schema(["id", *result_columns(task)]).empty_table())


def model_results(task: str, ids: pa.Array, prediction: Prediction) -> pa.Table:
    """A kind of material counts once as evidence, however many channels describe it."""
    classes, probabilities = SOURCES[task].choices, prediction.probabilities
    predicted = {
        "id": ids,
        f"predicted_{task}": np.array(classes)[probabilities.argmax(axis=1)],
        f"{task}_score": probabilities @ np.linspace(0, 1, len(classes)),
    } | {f"{name}_probability": values for name, values in zip(classes, probabilities.T, strict=True)}
    known = sql(
        f"""WITH kinds AS (
                SELECT id, list(channel) AS channels, max(items) AS items FROM channels
                GROUP BY id, CASE WHEN starts_with(channel, 'features.') OR channel = 'graph.links' THEN channel
                                  WHEN split_part(channel, '.', 1) IN ('graph', 'headlines') THEN 'articles'
                                  ELSE split_part(channel, '.', 1) END)
            FROM predicted JOIN (SELECT id, list_sort(flatten(list(channels))) AS {task}_channels,
                                        sum(items)::BIGINT AS {task}_evidence FROM kinds GROUP BY id) USING (id)""",
        predicted=pa.table(predicted),
        channels=prediction.evidence["channels"],
    )
    return _completed(task, pa.table({"id": ids}), known)


def with_article_record(results: pa.Table, articles: pa.Table) -> pa.Table:
    """Judge the outlets that are still unknown by the share of their articles that are, or seem, real."""
    scores = sql(
        """SELECT source, CASE label WHEN 'fake' THEN 1 WHEN 'real' THEN 0 ELSE fake_probability END AS fake_probability
           FROM articles""",
        articles=articles,
    )
    known = sql(
        """FROM results WHERE predicted_factuality <> $unknown
           UNION ALL BY NAME
           SELECT id, 1 - fake AS factuality_score, [$channel] AS factuality_channels, articles AS factuality_evidence,
                  CASE WHEN fake > 2 / 3 THEN 'low' WHEN fake < 1 / 3 THEN 'high' ELSE 'mixed' END
                      AS predicted_factuality
           FROM record WHERE id IN (SELECT id FROM results WHERE predicted_factuality = $unknown)""",
        {"unknown": UNKNOWN, "channel": ARTICLE_SCORES},
        results=results,
        record=article_record(scores),
    )
    return _completed("factuality", results.select(["id"]), known)


def _completed(task: str, wanted: pa.Table, known: pa.Table) -> pa.Table:
    rows = sql(
        f"""SELECT * REPLACE (coalesce(predicted_{task}, $unknown) AS predicted_{task})
            FROM wanted LEFT JOIN known USING (id) ORDER BY id""",
        {"unknown": UNKNOWN},
        wanted=wanted,
        known=known,
    )
    schema = SOURCES.arrow_schema(["id", *result_columns(task)])
    return rows.select(schema.names).cast(schema)
