"""FANG's network. `d` is the width, and sequences are [steps, articles, ...]."""

import numpy as np
import torch
from torch import Tensor, nn

from gnn.fang.behaviour import ENGAGEMENT_NUMBERS, SUMMARY_NUMBERS
from gnn.fang.content import Content, ContentReader
from gnn.fang.inputs import Inputs, Stories
from gnn.fang.layers import ContentLayer, Network, Reading, Vectors, to_tensor
from gnn.fang.settings import FangSettings
from gnn.ranks.rows import by_rows
from gnn.sampling import Block

_SUMMARY_WIDTH = 64
_SHORT_SEQUENCE = 40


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
        steps, count = real.shape
        long = real[_SHORT_SEQUENCE].nonzero()[:, 0] if steps > _SHORT_SEQUENCE else real.new_empty(0)
        if not 0 < len(long) < count / 2:
            return self._states(sequences, real)
        # Most articles draw few engagements, and need not be padded to the length of the rest.
        short = self._states(sequences[:_SHORT_SEQUENCE], real[:_SHORT_SEQUENCE])
        padded = nn.functional.pad(short, (0, 0, 0, 0, 0, steps - _SHORT_SEQUENCE))
        return padded.index_copy(1, long, self._states(sequences.index_select(1, long), real[:, long]))

    def _states(self, sequences: Tensor, real: Tensor) -> Tensor:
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
            states = by_rows(self.lstm, torch.cat([users.float(), metadata], dim=2), real, axis=1)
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

    def __init__(self, reader: ContentReader, settings: FangSettings) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(SUMMARY_NUMBERS))
        self.register_buffer("scale", torch.ones(SUMMARY_NUMBERS))
        width, dropout = settings.width, settings.dropout
        self.also_read = ContentLayer(reader, width, settings.content_decay)
        self.summary = nn.Sequential(
            nn.Linear(SUMMARY_NUMBERS, _SUMMARY_WIDTH), nn.ReLU(), nn.Dropout(dropout), nn.Linear(_SUMMARY_WIDTH, width)
        )

    def freeze_scale(self, summaries: np.ndarray) -> None:
        """Standardise by these training rows. A number that never varied there taught nothing, and is ignored."""
        spreads = summaries.std(axis=0, dtype=float)
        self.centre.copy_(torch.from_numpy(summaries.mean(axis=0, dtype=float)))
        self.scale.copy_(torch.from_numpy((spreads > 1e-6) / np.maximum(spreads, 0.02)))

    def forward(self, content: Content, stories: Stories) -> Tensor:
        summaries = ((to_tensor(stories.summaries, self.centre) - self.centre) * self.scale).clamp(-4, 4)
        return self.summary(summaries) + self.also_read.weighted(content, stories.also_read)


class Fang(Network):
    """z_a = g(a) + its engagements' vector, classified by one linear layer over [z_a; g(source)].

    With `shortcuts`, z_a also gets a linear map of the article's content, and the spread encoder's vector.
    """

    def __init__(self, reader: ContentReader, classes: int, settings: FangSettings) -> None:
        super().__init__(reader, classes, settings)
        width = settings.width
        self.sage = nn.ModuleList(nn.Linear(2 * width, width) for _ in settings.fanouts)
        self.engagements = EngagementEncoder(width, attention=settings.attention)
        self.classifier = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(2 * width, classes))
        self.shortcuts = settings.shortcuts
        if self.shortcuts:
            self.own = ContentLayer(reader, width, settings.content_decay)
            self.spread = SpreadEncoder(reader, settings)

    def freeze_scale(self, summaries: np.ndarray) -> None:
        if self.shortcuts:
            self.spread.freeze_scale(summaries)

    def structure(self, inputs: Inputs, content: Content, blocks: list[Block]) -> Vectors:
        """g(v), by GraphSAGE: at each layer, h_v <- tanh(W [h_v; mean of the sampled neighbours' h])."""
        hidden = self.input(inputs, content, None if blocks[0].whole else blocks[0].nodes)
        after_whole = False
        for layer, block in zip(self.sage, blocks, strict=True):
            hidden, after_whole = layer(block.beside_mean(hidden, by_number=after_whole)).tanh_(), block.whole
        return Vectors(blocks[-1].nodes[: len(hidden)], hidden)

    def forward(self, content: Content, stories: Stories, vectors: Vectors) -> Reading:
        articles, users = vectors.of(stories.articles), vectors.of(stories.users)
        metadata, real = to_tensor(stories.metadata, users), to_tensor(stories.users >= 0, users)
        engagements, attention = self.engagements(articles, users, metadata, real)
        articles = articles + engagements
        if self.shortcuts:
            articles = articles + self.own(content, stories.articles) + self.spread(content, stories)
        logits = self.classifier(torch.cat([articles, vectors.of(stories.sources)], dim=1))
        return Reading(logits, articles, users, attention)
