"""A body's stance towards a headline, from frozen sentence vectors and a frozen entailment model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from gnn.detector import Prediction
from gnn.labels import class_numbers
from gnn.scores import balanced_weights
from gnn.settings import Settings, between
from gnn.stance.base import TextDetector
from gnn.stance.head import Head, Recipe
from gnn.stance.overlap import common_stems
from gnn.stance.pair_features import Pairs, read_pairs
from gnn.stance.saved import from_files, to_files
from gnn.text.encoder import DEFAULT_MODEL
from gnn.text.entailment import Entailment
from gnn.text.tfidf import Tfidf
from graphdb.graph import Graph
from graphdb.schema import PAIR_STANCES

_UNRELATED = PAIR_STANCES.index("unrelated")
_SIDES = len(PAIR_STANCES) - 1
"""The stances of a related pair, which come before `unrelated`."""
_WORTH_READING = 0.3
"""The entailment model is spared the pairs that are less likely than this to be related."""
_PAIRS_PER_CHUNK = 30_000


@dataclass(frozen=True)
class PairSettings(Settings):
    encoder: str = DEFAULT_MODEL
    lean: float = between(0.25, 0, 1)
    """From 0, where the three stances of related pairs are taken to be equally common, to 1, as in training."""


class PairStance(TextDetector):
    """One head finds the related pairs, and a second gives those their stance."""

    offered = PairSettings

    def fit(self, graph: Graph, labels: pa.Table, classes: Sequence[str]) -> dict[str, Any]:
        self.classes = list(PAIR_STANCES)
        self.languages = ["en"]
        rows = sorted(zip(*read_pairs(graph, labels["id"]), class_numbers(labels, PAIR_STANCES), strict=True))
        headlines, bodies, targets = (np.array(column, object) for column in zip(*rows, strict=True))
        related = targets != _UNRELATED
        self._common = common_stems(sorted(set(bodies)))
        likeness = self._pairs(headlines, bodies).likeness(self._common)
        recipe = Recipe(inverse_penalty=10, networks=1, network_penalty=0.01)
        gate = Head.fit(likeness, related.astype(int), np.ones(len(related)), 2, recipe, self.seed)

        pairs = self._pairs(headlines[related], bodies[related])
        targets = targets[related].astype(int)
        self._tfidf = Tfidf(min_df=max(2, len(pairs.bodies) // 110), max_features=10_000).fit(pairs.openings)
        weights = balanced_weights(targets, _SIDES)
        recipe = Recipe(inverse_penalty=0.2, steps=600)
        features = pairs.sides(self._entailment, self._tfidf)
        sides = Head.fit(features, targets, weights[targets], _SIDES, recipe, self.seed)
        sides.favour(weights**-self.chosen.lean)
        self._heads = {"related": gate, "sides": sides}
        return {"related": len(targets)}

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        headlines, bodies = (np.array(column, object) for column in read_pairs(graph, ids))
        probabilities = np.full((len(ids), len(PAIR_STANCES)), 1 / _SIDES)
        by_body = np.argsort(bodies)
        for start in range(0, len(ids), _PAIRS_PER_CHUNK):
            rows = by_body[start : start + _PAIRS_PER_CHUNK]
            likeness = self._pairs(headlines[rows], bodies[rows]).likeness(self._common)
            related = self._heads["related"].probabilities(likeness)[:, 1]
            if len(read := rows[related >= _WORTH_READING]):
                sides = self._pairs(headlines[read], bodies[read]).sides(self._entailment, self._tfidf)
                probabilities[read, :_SIDES] = self._heads["sides"].probabilities(sides)
            probabilities[rows] *= related[:, None]
            probabilities[rows, _UNRELATED] = 1 - related
        return Prediction(probabilities)

    def save(self) -> dict[str, bytes]:
        return to_files(self._description() | {"common": self._common}, self._tfidf, self._heads)

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        description, tfidf, heads = from_files(files)
        detector = cls._described(description, device)
        detector._tfidf = tfidf
        detector._heads = heads
        detector._common = description["common"]
        return detector

    @cached_property
    def _entailment(self) -> Entailment:
        return Entailment(device=self.device)

    def _pairs(self, headlines: np.ndarray, bodies: np.ndarray) -> Pairs:
        return Pairs(headlines.tolist(), bodies.tolist(), self._encoder)
