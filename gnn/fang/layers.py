"""What FANG and its baselines share. `d` is the width, and sequences are [steps, articles, ...]."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from gnn import arrays
from gnn.fang.behaviour import NODE_NUMBERS
from gnn.fang.content import Content, ContentReader
from gnn.fang.inputs import Inputs, Stories
from gnn.fang.settings import FangSettings
from gnn.fang.social import REACTIONS
from gnn.ranks.rows import by_rows
from gnn.sampling import Block
from gnn.sparse import sparse_product, take_rows, used_columns

_STANCE_WIDTH = 4


@dataclass(frozen=True)
class Vectors:
    """The structural vectors g(v) of some sorted nodes."""

    nodes: np.ndarray
    values: Tensor

    def of(self, nodes: np.ndarray) -> Tensor:
        """[*nodes.shape, d], with zeros for -1."""
        rows = np.where(nodes < 0, -1, np.searchsorted(self.nodes, nodes))
        return take_rows(self.values, rows.ravel()).unflatten(0, nodes.shape)


@dataclass(frozen=True)
class Reading:
    """What the network makes of a batch of articles."""

    logits: Tensor
    articles: Tensor
    users: Tensor
    attention: Tensor


class ContentLayer(nn.Module):
    """A linear map of a node's TF-IDF row and dense channels, each zero where the node lacks it."""

    def __init__(self, reader: ContentReader, width: int, weight_decay: float) -> None:
        super().__init__()
        self.weight_decay = weight_decay
        self.words = nn.Parameter(torch.randn(reader.tfidf.dimensions, width) * 0.01)
        self.channels = nn.ParameterList(torch.randn(size, width) * 0.01 for size in reader.widths)

    def forward(self, content: Content, nodes: np.ndarray) -> Tensor:
        """[nodes, d]."""
        return self.add(self.words.new_zeros(len(nodes), self.words.shape[1]), content, nodes)

    def add(self, result: Tensor, content: Content, nodes: np.ndarray | None) -> Tensor:
        """Add the map of these nodes, or of all, in place."""
        if content.mapped is None:
            return self._add(result, content, nodes)
        if self not in content.mapped:
            content.mapped[self] = self._map_all(content)
        return result.add_(content.mapped[self] if nodes is None else take_rows(content.mapped[self], nodes))

    def _map_all(self, content: Content) -> Tensor:
        """The channels are read a block at a time, as they need not fit in memory."""
        mapped = self.words.new_zeros(len(content.has_words), self.words.shape[1])
        if content.words.nnz:
            mapped += sparse_product(content.words, self.words)
        for channel, weights in zip(content.channels, self.channels, strict=True):
            having = to_tensor(np.flatnonzero(channel.rows >= 0), mapped)
            for rows in arrays.blocks(channel.vectors):
                mapped.index_add_(0, having[rows], (to_tensor(channel.vectors[rows], mapped) @ weights).float())
        return mapped

    def _add(self, result: Tensor, content: Content, nodes: np.ndarray | None) -> Tensor:
        """Work is done only for the nodes that have each part."""
        if len(having := np.flatnonzero(_rows(content.has_words, nodes))):
            words = content.words[having if nodes is None else nodes[having]]
            result.index_add_(0, to_tensor(having, result), sparse_product(words, self.words))
        for channel, weights in zip(content.channels, self.channels, strict=True):
            rows = _rows(channel.rows, nodes)
            having = np.flatnonzero(rows >= 0)
            vectors = to_tensor(_rows(channel.vectors, None if nodes is None else rows[having]), result)
            if len(having) == len(result):
                # Column-major weights get their gradient from a quicker product.
                result.addmm_(vectors, weights.T.contiguous().T)
            else:
                result.index_add_(0, to_tensor(having, result), (vectors @ weights).float())
        return result

    def weighted(self, content: Content, weights: csr_array) -> Tensor:
        """`weights @ self(all nodes)`, computed only for the nodes that have a weight."""
        weights, nodes = used_columns(weights)
        return sparse_product(weights, self(content, nodes))


class NodeInput(nn.Module):
    """A node's first vector, from its own content, that of the articles in its history, and its numbers."""

    def __init__(self, reader: ContentReader, width: int, content_decay: float) -> None:
        super().__init__()
        self.content = ContentLayer(reader, width, content_decay)
        self.history = nn.Linear(width, width, bias=False)
        self.numbers = nn.Linear(NODE_NUMBERS, width, bias=False)

    def forward(self, inputs: Inputs, content: Content, nodes: np.ndarray | None) -> Tensor:
        """[nodes, d]. None stands for every node, whose features are then read where they lie."""
        return by_rows(partial(self._read, inputs, content), np.arange(inputs.social.size) if nodes is None else nodes)

    def _read(self, inputs: Inputs, content: Content, asked: np.ndarray) -> Tensor:
        nodes = None if len(asked) == inputs.social.size and (np.diff(asked) > 0).all() else asked
        histories, read = used_columns(inputs.histories if nodes is None else inputs.histories[nodes])
        hidden = sparse_product(histories, self.history(self.content(content, read)))
        hidden.addmm_(to_tensor(_rows(inputs.numbers, nodes), hidden), self.numbers.weight.T)
        return self.content.add(hidden, content, nodes)


class StanceScorer(nn.Module):
    """(A_c z_u)' (B_c z_a) / sqrt(4) for each reaction c, from pairs of rows."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.users, self.articles = (nn.Linear(width, len(REACTIONS) * _STANCE_WIDTH, bias=False) for _ in range(2))

    def forward(self, users: Tensor, articles: Tensor) -> Tensor:
        products = self.users(users) * self.articles(articles)
        return products.unflatten(1, (len(REACTIONS), _STANCE_WIDTH)).sum(dim=2) / _STANCE_WIDTH**0.5


class Network(nn.Module, ABC):
    """A model in two stages: vectors for nodes from sampled blocks, then a reading of articles from those."""

    def __init__(self, reader: ContentReader, classes: int, settings: FangSettings) -> None:
        super().__init__()
        self.classes = classes
        self.input = NodeInput(reader, settings.width, settings.node_content_decay)
        if settings.stance_loss:
            self.stances = StanceScorer(settings.width)

    def freeze_scale(self, summaries: np.ndarray) -> None:
        """Fit any scaler to the training articles' summaries."""

    @abstractmethod
    def structure(self, inputs: Inputs, content: Content, blocks: list[Block]) -> Vectors:
        """The vectors of the blocks' seeds."""

    @abstractmethod
    def forward(self, content: Content, stories: Stories, vectors: Vectors) -> Reading:
        """`vectors` must hold `stories.nodes`."""

    def parameter_groups(self, weight_decay: float) -> list[dict[str, Any]]:
        """Layers that read content have a decay of their own, as they overfit long before the rest."""
        layers = [layer for layer in self.modules() if isinstance(layer, ContentLayer)]
        theirs = {weight for layer in layers for weight in layer.parameters()}
        return [
            {"params": [weight for weight in self.parameters() if weight not in theirs], "weight_decay": weight_decay},
            *({"params": list(layer.parameters()), "weight_decay": layer.weight_decay} for layer in layers),
        ]


def to_tensor(values: np.ndarray, beside: Tensor) -> Tensor:
    """The array on the device of another tensor."""
    return torch.from_numpy(values).to(beside.device)


def _rows(values: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    return values if rows is None else values.take(rows, axis=0)
