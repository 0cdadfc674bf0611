"""FANG as one of the views.

It learns from the stance and proximity losses alone. Trained on labels, it would recall them for the very
articles from which the blend learns how far to trust it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from gnn.detector import Prediction
from gnn.fang.detector import FangDetector
from graphdb.graph import Graph, Neighbourhood
from graphdb.places import place_among

_FOLDER = "fang/"
_MOST_ARTICLE_VISITS = 12_000
"""A large graph gives enough steps in fewer epochs."""


@dataclass(frozen=True)
class Representation:
    """Without a `model`, it adds nothing."""

    model: FangDetector | None

    @classmethod
    def fit(
        cls,
        graph: Graph,
        labels: pa.Table,
        classes: Sequence[str],
        *,
        epochs: int,
        text_model: str,
        seed: int,
        device: str,
    ) -> Self:
        if not epochs:
            return cls(None)
        epochs = min(epochs, math.ceil(_MOST_ARTICLE_VISITS / len(graph["articles"])))
        model = FangDetector(
            seed=seed,
            device=device,
            news_loss=False,
            batch_size=64,
            learning_rate=0.012,
            epochs=epochs,
            text_model=text_model,
            validation_share=0,
        )
        model.fit(graph, labels, classes)
        return cls(model)

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        return self.model.neighbourhood(graph, ids) if self.model else graph

    def read(self, graph: Graph, ids: pa.Array, *, embed: bool) -> tuple[np.ndarray | None, Prediction]:
        """These articles' vectors, and FANG's attention. `embed` adds the vectors of the graph's other nodes."""
        if not self.model:
            return None, Prediction(np.empty(0))
        prediction = self.model.predict(graph if embed else Neighbourhood(graph, {}), ids, embed=True, explain=True)
        articles = prediction.embeddings["articles"]
        rows = articles["embedding"].take(place_among(ids, articles["id"])).combine_chunks()
        return rows.flatten().to_numpy().reshape(len(ids), -1), prediction

    def save(self) -> dict[str, bytes]:
        return {_FOLDER + name: content for name, content in self.model.save().items()} if self.model else {}

    @classmethod
    def load(cls, files: Mapping[str, bytes], device: str) -> Self:
        own = {name.removeprefix(_FOLDER): content for name, content in files.items() if name.startswith(_FOLDER)}
        return cls(FangDetector.load(own, device=device) if own else None)
