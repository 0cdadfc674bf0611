"""A pass without randomness, in which no article's result depends on which others are asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import torch

from gnn.fang.behaviour import elapsed
from gnn.fang.content import Content
from gnn.fang.inputs import Inputs, padded
from gnn.fang.layers import Network
from gnn.fang.settings import FangSettings
from gnn.fang.social import NODE_TABLES, Social

_STEPS_A_BATCH = 50_000


@dataclass(frozen=True)
class Scores:
    """`logits` has a row for each article, `vectors` one for each of `nodes`, `weights` one for each engagement."""

    logits: torch.Tensor
    nodes: np.ndarray
    vectors: np.ndarray
    weights: np.ndarray
    """NaN for an engagement that is in no sequence."""

    def embeddings(self, social: Social) -> dict[str, pa.Table]:
        tables = {}
        for table in NODE_TABLES:
            vectors = self.vectors[social.among(table, self.nodes)]
            lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]).cast(pa.list_(pa.float32()))
            tables[table] = pa.table({"id": social.ids(table, self.nodes), "embedding": lists})
        return tables

    def attention(self, social: Social, articles: np.ndarray) -> pa.Table:
        """The engagements read for these articles, in order of time. Each article's weights sum to 1."""
        read = np.flatnonzero(np.isfinite(self.weights) & np.isin(social.engagements.articles, articles))
        shown = social.tables["engagements"].select(["article", "user", "stance", "sentiment", "created_at", "post_id"])
        rows = shown.take(social.engagements.rows[read])
        return pa.table(
            {
                "id": rows["article"],
                **{name: rows[name] for name in ("user", "stance", "sentiment")},
                "delay": pa.array(elapsed(social)[read], from_pandas=True),
                **{name: rows[name] for name in ("created_at", "post_id")},
                "weight": self.weights[read],
            }
        )


class Scoring:
    """The blocks for sorted `articles`, and for sorted `nodes`, which include all that those articles need."""

    def __init__(self, inputs: Inputs, articles: np.ndarray, nodes: np.ndarray, settings: FangSettings) -> None:
        self._inputs, self._articles, self._nodes = inputs, articles, nodes
        self._blocks = inputs.sampler.blocks(nodes, settings.fanouts)

    def nodes_read(self) -> np.ndarray:
        """The nodes whose content this pass reads, sorted."""
        nodes = self._blocks[0].nodes
        read = np.zeros(self._inputs.social.size, bool)
        read[nodes] = read[self._inputs.histories[nodes].indices] = True
        return np.flatnonzero(read)

    @torch.no_grad()
    def run(self, network: Network, content: Content) -> Scores:
        content = replace(content, mapped={})
        structural = network.structure(self._inputs, content, self._blocks)
        vectors = structural.values.cpu().numpy().copy()
        logits = torch.empty(len(self._articles), network.classes)
        weights = np.full(len(self._inputs.social.engagements.rows), np.nan)
        for rows in self._batches():
            stories = self._inputs.stories(self._articles[rows])
            reading = network(content, stories, structural)
            logits[rows] = reading.logits.cpu()
            vectors[np.searchsorted(self._nodes, stories.articles)] = reading.articles.cpu().numpy()
            real = stories.engagements >= 0
            weights[stories.engagements[real]] = reading.attention.cpu().numpy()[real]
        return Scores(logits, self._nodes, vectors, weights)

    def _batches(self) -> Iterator[np.ndarray]:
        """Places among the articles. Sequences of like length waste the least padding."""
        lengths = self._inputs.lengths[self._articles]
        left = np.argsort(-lengths, kind="stable")
        while len(left):
            rows, left = np.split(left, [max(1, _STEPS_A_BATCH // padded(lengths[left[0]]))])
            yield rows
