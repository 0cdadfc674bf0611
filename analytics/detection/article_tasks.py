"""The tasks that judge articles."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.task import Task, column_labels
from gnn.detector import Prediction
from gnn.text.articles import TITLE_AND_TEXT
from graphdb.graph import Graph
from graphdb.schema import VERACITIES
from graphdb.sql import sql
from graphdb.store import Store

_CONFIDENT = 0.7
"""The probability from which a verdict names a class."""

RUMOUR_CLASSES = ("non-rumour", "true", "false", "unverified")


def _articles(graph: Graph) -> pa.Table:
    return sql(
        f"SELECT id, {TITLE_AND_TEXT} AS text, source, event, published_at AS time FROM articles",
        articles=graph["articles"],
    )


def _has_evidence(graph: Graph, ids: pa.Array) -> np.ndarray:
    """Whether anything is known of each article, without which its probability is just the base rate."""
    query = "SELECT id FROM articles WHERE trim(concat(title, text, url, image, source)) <> ''"
    described = pc.is_in(ids, sql(query, articles=graph["articles"])["id"])
    engaged = graph.select("engagements", ["article"], article=ids.filter(pc.invert(described)))["article"]
    return pc.or_(described, pc.is_in(ids, engaged)).to_numpy(zero_copy_only=False)


def _fake_results(graph: Graph, ids: pa.Array, prediction: Prediction) -> pa.Table:
    fake, known = prediction.probabilities[:, 1].astype(float), _has_evidence(graph, ids)
    verdict = np.select(
        [known & (fake >= _CONFIDENT), known & (fake <= 1 - _CONFIDENT)],
        ["likely fake", "likely real"],
        "not enough evidence",
    )
    return pa.table({"id": ids, "fake_probability": fake, "verdict": verdict})


def _rumour_results(_graph: Graph, ids: pa.Array, prediction: Prediction) -> pa.Table:
    return pa.table({"id": ids, "rumour_probability": prediction.probabilities[:, 1].astype(float)})


def _most_probable(task: str, classes: tuple[str, ...]) -> Callable[[Graph, pa.Array, Prediction], pa.Table]:
    def results(graph: Graph, ids: pa.Array, prediction: Prediction) -> pa.Table:
        best, unknown = prediction.probabilities.argmax(axis=1), ~_has_evidence(graph, ids)
        predicted = pa.array(np.array(classes)[best], mask=unknown)
        probability = pa.array(prediction.probabilities.max(axis=1).astype(float), mask=unknown)
        return pa.table({"id": ids, f"predicted_{task}": predicted, f"{task}_probability": probability})

    return results


def _rumour_class_labels(store: Store) -> pa.Table:
    return sql(
        """SELECT id, CASE WHEN NOT rumour THEN 'non-rumour' WHEN label = 'real' THEN 'true'
                           WHEN label = 'fake' THEN 'false' ELSE label END AS label
           FROM articles WHERE NOT rumour OR (rumour AND label IS NOT NULL)""",
        articles=store.read("articles", ["id", "label", "rumour"]),
    )


FAKE = Task(
    name="fake",
    table="articles",
    classes=("real", "fake"),
    labels=column_labels("articles", "label", {"real": "real", "fake": "fake"}),
    how_to_label="Ingest an articles table with the columns id and label (fake or real).",
    items=_articles,
    results=_fake_results,
    default_model="blend",
    baselines=("majority", "source", "text"),
)

RUMOUR = replace(
    FAKE,
    name="rumour",
    classes=("non-rumour", "rumour"),
    labels=column_labels("articles", "rumour", {"false": "non-rumour", "true": "rumour"}),
    how_to_label="Ingest an articles table with the columns id and rumour (true or false).",
    results=_rumour_results,
    baselines=("majority", "text"),
)

VERACITY = replace(
    RUMOUR,
    name="veracity",
    classes=VERACITIES,
    labels=column_labels("articles", "label"),
    how_to_label="Ingest an articles table with the columns id and label (fake, real or unverified).",
    results=_most_probable("veracity", VERACITIES),
)

RUMOUR_CLASS = replace(
    RUMOUR,
    name="rumour_class",
    classes=RUMOUR_CLASSES,
    labels=_rumour_class_labels,
    how_to_label="Ingest an articles table with the columns id, rumour (true or false) and, for rumours, label.",
    results=_most_probable("rumour_class", RUMOUR_CLASSES),
)
