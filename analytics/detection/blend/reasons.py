"""An article's score, split by kind of evidence and by labelled story."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from analytics.detection.blend.audience import Audience
from analytics.detection.blend.kernels import KIND_OF, KINDS
from graphdb.graph import Graph
from graphdb.places import place_among

_STORIES = 8


class Reasons:
    """Collects the evidence tables. An effect is a change in the log-odds of one class against the others' mean.

    That class is the second of two, and otherwise the predicted one.
    """

    def __init__(self, labelled: pa.Table, classes: Sequence[str]) -> None:
        self._stories, self._classes = labelled.select(["id", "label"]).rename_columns(["story", "label"]), classes
        self._given = labelled["label"].is_valid().to_numpy()
        self._shares: list[dict] = []
        self._nearest: list[dict] = []

    def add(self, id: str, terms: dict[str, np.ndarray], logits: np.ndarray, probabilities: np.ndarray) -> None:
        """`terms` is the article's likeness to each labelled story, `logits` what a unit of it adds to a class."""
        towards = 1 if len(self._classes) == 2 else int(probabilities.argmax())
        pull = logits[:, towards] - np.delete(logits, towards, axis=1).mean(axis=1)
        kinds, by_kind = list(KINDS), np.zeros((len(KINDS), len(pull)))
        for name, likeness in terms.items():
            for view in (views := name.split("*")):
                by_kind[kinds.index(KIND_OF[view])] += likeness / len(views)

        effects = by_kind @ pull
        shares = np.abs(effects) / (np.abs(effects).sum() or 1)
        self._shares += [
            {"id": id, "evidence": kinds[at], "share": shares[at], "effect": effects[at]}
            | {"towards": self._classes[towards]}
            for at in np.argsort(-shares)
            if shares[at]
        ]

        # A story in the article's own fold has no coefficient, and is no reason. A weak label is not shown as one.
        likeness = by_kind.sum(axis=0) * logits.any(axis=1) * self._given
        rows = np.argsort(-likeness, kind="stable")[: min(_STORIES, (likeness > 0).sum())]
        self._nearest += [
            {"id": id, **story, "likeness": likeness[row], "alike_in": kinds[by_kind[:, row].argmax()]}
            for row, story in zip(rows, self._stories.take(rows).to_pylist(), strict=True)
        ]

    def tables(self) -> dict[str, pa.Table]:
        found = {"evidence": self._shares, "nearest_labelled_stories": self._nearest}
        return {name: pa.Table.from_pylist(rows) for name, rows in found.items() if rows}


def weigh_engagements(attention: pa.Table, graph: Graph, audience: Audience, weights: dict[str, float]) -> pa.Table:
    """FANG's attention table, with each engagement's share in the two views that average over engagements.

    Those are FANG's representation and the audience's taste, and each counts by its term's weight.
    """
    articles = place_among(attention["id"], graph["articles"]["id"])
    users = place_among(attention["user"], audience.user_ids)
    _, pair, repeats = np.unique(articles.astype(np.int64) << 32 | users, return_inverse=True, return_counts=True)

    def shares(values: np.ndarray) -> np.ndarray:
        return values / np.maximum(np.bincount(articles, values), 1e-300)[articles]

    ties = shares(audience.tie_strengths(articles, users) / repeats[pair])
    mixed = shares(weights.get("fang", 1e-6) * attention["weight"].to_numpy() + weights.get("taste", 0.0) * ties)
    return attention.set_column(attention.column_names.index("weight"), "weight", pa.array(mixed.round(9)))
