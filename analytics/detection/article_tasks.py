"""The tasks that judge articles."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.task import Task, column_labels
from gnn.detector import Prediction
from graphdb.graph import Graph
from graphdb.sql import sql

CONFIDENT = 0.7
"""The probability from which a verdict names a class."""


def _articles(graph: Graph) -> pa.Table:
    return sql(
        """SELECT id, CASE WHEN starts_with(text, title) THEN text ELSE concat_ws(' ', title, text) END AS text,
                  source, event, published_at AS time FROM articles""",
        articles=graph["articles"],
    )


def _has_evidence(graph: Graph, ids: pa.Array) -> np.ndarray:
    """Whether anything is known of each article, without which its probability is just the base rate."""
    known = sql(
        """SELECT id FROM articles
           WHERE trim(concat(title, text, url, image, source)) <> '' OR id IN (SELECT article FROM engagements)""",
        articles=graph["articles"],
        engagements=graph["engagements"],
    )
    return pc.is_in(ids, known["id"]).to_numpy(zero_copy_only=False)


def _fake_results(graph: Graph, ids: pa.Array, prediction: Prediction) -> pa.Table:
    fake, known = prediction.probabilities[:, 1].astype(float), _has_evidence(graph, ids)
    verdict = np.select(
        [known & (fake >= CONFIDENT), known & (fake <= 1 - CONFIDENT)],
        ["likely fake", "likely real"],
        "not enough evidence",
    )
    return pa.table({"id": ids, "fake_probability": fake, "verdict": verdict})


FAKE = Task(
    name="fake",
    table="articles",
    classes=("real", "fake"),
    labels=column_labels("articles", "label", {"real": "real", "fake": "fake"}),
    how_to_label="Ingest an articles table with the columns id and label (fake or real).",
    items=_articles,
    results=_fake_results,
    default_model="fang",
    baselines=("majority", "source", "text"),
)
