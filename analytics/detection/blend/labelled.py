"""The labelled articles, in an order and in folds that follow from their content alone."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from analytics.detection.blend.audience import Audience
from analytics.detection.blend.stories import describe
from gnn.hashing import digest_rows, mix, sum_by
from gnn.labels import article_positions
from graphdb.graph import Graph
from graphdb.places import place_among

_FOLDS = 20


def arrange(graph: Graph, audience: Audience, labels: pa.Table, classes: Sequence[str], seed: int) -> pa.Table:
    """Each article's `id`, `label` and `fold`, and the size of its `audience`. Equal texts share a fold.

    They come shuffled, and those whose `label` is empty come last.
    """
    rows = article_positions(labels["id"], graph["articles"])
    articles = describe(graph["articles"].take(rows))
    of_text = digest_rows(articles.select(["headline"]))
    of_link = digest_rows(articles.select(["host", "path"]))
    of_all = mix(seed, of_text, of_link, _digest_reactions(graph, audience, rows))

    numbers = place_among(labels["label"], pa.array(classes))
    fold_keys = np.where(articles["headline"].to_numpy() == "", of_all, mix(seed, of_text))
    columns = {
        "id": labels["id"],
        "label": labels["label"],
        "fold": np.unique(fold_keys, return_inverse=True)[1] % _FOLDS,
        "audience": np.diff(audience.users.indptr)[rows],
    }
    return pa.table(columns).take(np.lexsort((numbers, of_all, numbers < 0)))


def _digest_reactions(graph: Graph, audience: Audience, rows: np.ndarray) -> np.ndarray:
    articles, _ = audience.ends
    theirs = np.isin(articles, rows)
    reactions = digest_rows(graph["engagements"].select(["stance", "created_at", "delay"]).filter(theirs))
    return sum_by(articles[theirs], reactions, len(graph["articles"]))[rows]
