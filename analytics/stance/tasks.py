"""The stance of a post towards its story, and of an article's body towards a headline."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from analytics.detection.task import Task, column_labels
from analytics.stance.labelling import label_posts
from gnn.detector import Prediction
from gnn.stance.conversation import CLASSES, Conversations
from graphdb.graph import Graph
from graphdb.schema import PAIR_STANCES
from graphdb.sql import sql


def _posts(graph: Graph) -> pa.Table:
    conversations = Conversations.of(graph)
    posts = conversations.posts
    return pa.table(
        {
            "id": posts["id"],
            "text": posts["text"],
            "event": conversations.of_story("event", np.arange(len(posts))),
            "time": posts["created_at"],
            "group": posts["id"].take(conversations.root),
        }
    )


def _pairs(graph: Graph) -> pa.Table:
    """A body recurs with many headlines, so its pairs stay in one fold."""
    return sql('SELECT id, headline AS text, md5(body) AS "group" FROM pairs', pairs=graph["pairs"])


def _most_probable(classes: tuple[str, ...]) -> Callable[[Graph, pa.Array, Prediction], pa.Table]:
    return lambda _graph, ids, prediction: pa.table(
        {"id": ids, "predicted_stance": pa.array(classes).take(prediction.probabilities.argmax(axis=1))}
    )


STANCE = Task(
    name="stance",
    table="posts",
    classes=CLASSES,
    labels=column_labels("posts", "stance", {name: name for name in CLASSES}),
    how_to_label="Ingest posts with a stance column (support, deny, query or comment).",
    items=_posts,
    results=_most_probable(CLASSES),
    default_model="frozen",
    scorer=label_posts,
)

PAIR = Task(
    name="pair",
    table="pairs",
    classes=PAIR_STANCES,
    labels=column_labels("pairs", "stance"),
    how_to_label="Ingest a pairs table with the columns id, headline, body and stance.",
    items=_pairs,
    results=_most_probable(PAIR_STANCES),
    default_model="entailment",
    baselines=("majority",),
)
