"""FANG's layers. `d` is the width, and sequences are [steps, articles, ...]."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from gnn.fang.behaviour import ENGAGEMENT_NUMBERS, NODE_NUMBERS, SUMMARY_NUMBERS
from gnn.fang.content import Content
from gnn.fang.inputs import Inputs, Stories
from gnn.fang.settings import FangSettings
from gnn.fang.social import REACTIONS
from gnn.sampling import Block
from gnn.sparse import distinct, sparse_product, take_rows, used_columns

_STANCE_WIDTH = 4
_SUMMARY_WIDTH = 64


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

    def __init__(self, terms: int, channel_widths: list[int], width: int) -> None:
        super().__init__()
        self.words = nn.Parameter(torch.randn(terms, width) * 0.01)
        self.channels = nn.ParameterList(torch.randn(size, width) * 0.01 for size in channel_widths)

    def forward(self, content: Content, nodes: np.ndarray) -> Tensor:
        result = sparse_product(content.words[nodes], self.words)
        for channel, weights in zip(content.channels, self.channels, strict=True):
            rows = channel.rows[nodes]
            present = rows >= 0
            projected = _tensor(channel.vectors.take(rows[present], axis=0), weights) @ weights
            result = result + (projected if present.all() else take_rows(projected, present.cumsum() * present - 1))
        return result

    def weighted(self, content: Content, weights: csr_array) -> Tensor:
        """`weights @ self(all nodes)`, computed only for the nodes that have a weight."""
        weights, nodes = used_columns(weights)
        return sparse_product(weights, self(content, nodes))


class GraphSage(nn.Module):
    """g(v): at each layer, h_v <- tanh(W [h_v; mean of the sampled neighbours' h])."""

    def __init__(self, terms: int, channel_widths: list[int], width: int, layers: int) -> None:
        super().__init__()
        self.content = ContentLayer(terms, channel_widths, width)
        self.history = nn.Linear(width, width, bias=False)
        self.numbers = nn.Linear(NODE_NUMBERS, width, bias=False)
        self.layers = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(layers))

    def forward(self, inputs: Inputs, content: Content, blocks: list[Block]) -> Vectors:
        nodes = blocks[0].nodes
        # An input row is the node's own content, that of the articles in its history, and its numbers.
        histories, read = used_columns(inputs.histories[nodes])
        described = content.described[nodes]
        needed, places = distinct(np.concatenate([read, nodes[described]]))
        own = np.full(len(nodes), -1)
        own[described] = places[len(read) :]
        projected = self.content(content, needed)
        hidden = (
            take_rows(projected, own)
            + sparse_product(histories, self.history(projected[: len(read)]))
            + self.numbers(_tensor(inputs.numbers.take(nodes, axis=0), projected))
        )
        for layer, block in zip(self.layers, blocks, strict=True):
            hidden = layer(torch.cat([hidden[: block.outputs], block.mean(hidden)], dim=1)).tanh()
        return Vectors(nodes[: len(hidden)], hidden)


class BiLstm(nn.Module):
    """Two bidirectional layers over padded sequences, of total width d.

    Each sequence is reversed within its own length, so padding never reaches a real step. Packed sequences
    would do the same, but they leave the CPU's fused LSTM kernel for one that is many times slower.
    """

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.forwards = nn.ModuleList(nn.LSTM(size, width // 2) for size in (inputs, width))
        self.backwards = nn.ModuleList(nn.LSTM(size, width - width // 2) for size in (inputs, width))

    def forward(self, sequences: Tensor, real: Tensor) -> Tensor:
        steps = torch.arange(len(real), device=real.device)[:, None]
        mirror = torch.where(real, real.sum(dim=0) - 1 - steps, steps)[..., None]

        def reverse(values: Tensor) -> Tensor:
            return values.gather(0, mirror.expand_as(values))

        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            sequences = torch.cat([forwards(sequences)[0], reverse(backwards(reverse(sequences))[0])], dim=2)
        return sequences


class EngagementEncoder(nn.Module):
    """sum_i w_i H_i, where H = BiLSTM([g(user_i); m_i]) and w = (softmax(g(a)' M_e H_i) + softmax(M_m' m_i)) / 2."""

    def __init__(self, width: int, *, attention: bool) -> None:
        super().__init__()
        self.lstm = BiLstm(width + ENGAGEMENT_NUMBERS, width)
        self.attends = attention
        self.by_content = nn.Linear(width, width, bias=False)
        self.by_metadata = nn.Linear(ENGAGEMENT_NUMBERS, 1, bias=False)

    def forward(self, articles: Tensor, users: Tensor, metadata: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        # A hundred recurrent steps would compound bfloat16's rounding.
        with torch.autocast(users.device.type, enabled=False):
            states = self.lstm(torch.cat([users.float(), metadata], dim=2), real)
        if self.attends:
            scores = torch.stack([(self.by_content(articles) * states).sum(dim=2), self.by_metadata(metadata)[..., 0]])
            weights = scores.masked_fill(~real, -1e9).softmax(dim=1).mean(dim=0) * real
        else:
            weights = real / real.sum(dim=0).clamp(min=1)
        return (weights[..., None] * states).sum(dim=0), weights


class SpreadEncoder(nn.Module):
    """An addition to the paper: a summary of all of an article's engagements, and what else its users read."""

    centre: Tensor
    scale: Tensor

    def __init__(self, terms: int, channel_widths: list[int], width: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(SUMMARY_NUMBERS))
        self.register_buffer("scale", torch.ones(SUMMARY_NUMBERS))
        self.content = ContentLayer(terms, channel_widths, width)
        self.own = ContentLayer(terms, channel_widths, width)
        self.summary = nn.Sequential(
            nn.Linear(SUMMARY_NUMBERS, _SUMMARY_WIDTH), nn.ReLU(), nn.Dropout(dropout), nn.Linear(_SUMMARY_WIDTH, width)
        )

    def freeze_scale(self, summaries: np.ndarray) -> None:
        """Standardise by these training rows. A number that never varied there taught nothing, and is ignored."""
        spreads = summaries.std(axis=0, dtype=float)
        self.centre.copy_(torch.from_numpy(summaries.mean(axis=0, dtype=float)))
        self.scale.copy_(torch.from_numpy((spreads > 1e-6) / np.maximum(spreads, 0.02)))

    def forward(self, content: Content, stories: Stories) -> Tensor:
        summaries = ((_tensor(stories.summaries, self.centre) - self.centre) * self.scale).clamp(-4, 4)
        return self.summary(summaries) + self.content.weighted(content, stories.also_read) + self.own(content, stories.articles)


class Fang(nn.Module):
    """z_a = g(a) + its engagements' vector, classified by one linear layer over [z_a; g(source)]."""

    def __init__(self, terms: int, channel_widths: list[int], classes: int, settings: FangSettings) -> None:
        super().__init__()
        self.classes, width = classes, settings.width
        self.structure = GraphSage(terms, channel_widths, width, len(settings.fanouts))
        self.engagements = EngagementEncoder(width, attention=settings.attention)
        self.spread = SpreadEncoder(terms, channel_widths, width, settings.dropout) if settings.behaviour else None
        self.classifier = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(2 * width, classes))
        self.user_stances = nn.Linear(width, len(REACTIONS) * _STANCE_WIDTH, bias=False)
        self.article_stances = nn.Linear(width, len(REACTIONS) * _STANCE_WIDTH, bias=False)

    def forward(self, content: Content, stories: Stories, vectors: Vectors) -> Reading:
        articles, users = vectors.of(stories.articles), vectors.of(stories.users)
        metadata, real = _tensor(stories.metadata, users), _tensor(stories.users >= 0, users)
        engagements, attention = self.engagements(articles, users, metadata, real)
        articles = articles + engagements
        if self.spread:
            articles = articles + self.spread(content, stories)
        logits = self.classifier(torch.cat([articles, vectors.of(stories.sources)], dim=1))
        return Reading(logits, articles, users, attention)

    def stance_logits(self, users: Tensor, articles: Tensor) -> Tensor:
        """(A_c z_u)' (B_c z_a) / sqrt(4) for each reaction c, from pairs of rows."""
        products = self.user_stances(users) * self.article_stances(articles)
        return products.unflatten(1, (len(REACTIONS), _STANCE_WIDTH)).sum(dim=2) / _STANCE_WIDTH**0.5


def _tensor(values: np.ndarray, beside: Tensor) -> Tensor:
    return torch.from_numpy(values).to(beside.device)
