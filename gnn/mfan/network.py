"""MFAN (Zheng et al., "Multi-modal Feature-enhanced Attention Networks for Rumor Detection", IJCAI 2022).

The text is embedded apart from the rest, so that adversarial steps repeat only what depends on it.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gnn.mfan.inputs import Batch
from gnn.mfan.layers import CoAttention, Rows, SignedAttention, TextCnn
from gnn.mfan.reader import PICTURE_AXES
from gnn.mfan.settings import MfanSettings
from gnn.mfan.shortcut import Shortcut
from gnn.ranks.rows import by_rows

TEXT, PICTURE, GRAPH = range(3)

# Inputs have about unit length, where PyTorch's initial weights expect cells of unit size.
_GAIN = 4.0
# Averaging the network's and the shortcut's logits makes them too timid.
_BOLDNESS = 1.25


class Fused(NamedTuple):
    logits: Tensor
    embeddings: Tensor
    summaries: dict[int, Tensor]
    """Each modality's first row, before the modalities attend to one another in pairs."""


class Mfan(nn.Module):
    centre: Tensor
    """The mean of the training stories' node features."""
    prior: Tensor
    """The logarithms of the classes' shares among the labels. Training itself weighs the classes equally."""

    def __init__(self, settings: MfanSettings, *, node_width: int, word_width: int, words: int, classes: int) -> None:
        super().__init__()
        self.settings, width, heads = settings, settings.width, settings.heads
        self.register_buffer("centre", torch.zeros(node_width))
        self.register_buffer("prior", torch.zeros(classes))
        self.dropout = nn.Dropout(settings.dropout)

        self.sentence = nn.Linear(node_width, width)
        self.word = nn.Linear(word_width, width, bias=False)
        self.word_offsets = nn.Embedding.from_pretrained(torch.zeros(words + 1, width), freeze=False, padding_idx=0)
        self.text_cnn = TextCnn(width)
        self.region = nn.Linear(PICTURE_AXES, width)
        self.node = nn.Linear(node_width, width)
        self.graph_layers = nn.ModuleList(
            SignedAttention(width, heads, signed=settings.signed) for _ in settings.fanouts
        )
        self.attend = CoAttention(width, heads)
        self.align_text = nn.Linear(width, width, bias=False)
        self.align_graph = nn.Linear(width, width, bias=False)

        modalities = settings.text + settings.image + settings.graph
        fused = max(modalities * (modalities - 1), 1) if settings.co_attention else modalities
        self.hidden = nn.Linear(fused * width, width)
        self.classify = nn.Linear(width, classes)
        self.shortcut = Shortcut(node_width, classes)

    def embed_text(self, batch: Batch) -> Tensor:
        """[stories, 1 + tokens, width]: the sentence, then each token."""
        sentence = self.sentence(_GAIN * self.dropout(batch.stories - self.centre)) * self.settings.sentence
        tokens = self.word(_GAIN * batch.words) + self.word_offsets(batch.slots)
        return torch.cat([sentence[:, None], tokens], dim=1)

    def context(self, batch: Batch) -> dict[int, Rows]:
        """The picture and the graph, each after attending to itself."""
        found = {}
        if self.settings.image:
            regions = self.dropout(batch.regions)
            present = regions.new_ones(regions.shape[:2], dtype=torch.bool)
            found[PICTURE] = Rows.of(self.region(regions.mean(dim=1)).relu(), self.region(regions).relu(), present)
        if self.settings.graph:
            nodes = self.dropout(self.node(_GAIN * (batch.nodes - self.centre)))
            for attend, layer in zip(self.graph_layers, batch.layers, strict=True):
                heard, neighbours = attend(nodes, layer)
                nodes = nodes[: len(heard)] + heard
            # The story's own row is left to the text, so that this modality holds only what surrounds it.
            found[GRAPH] = Rows.of(heard, neighbours, layer.present)
        return {name: self._attended(rows, rows) for name, rows in found.items()}

    def fuse(self, batch: Batch, text: Tensor, context: dict[int, Rows], shown: Tensor) -> Fused:
        """Classify from `embed_text` and `context`, using only the modalities marked in `shown`."""
        rows = {name: found.only_for(shown[:, name]) for name, found in context.items()}
        if self.settings.text:
            read = self._read(batch, text)
            read = self._attended(read, read)
            enriched = self._attended(read, rows[PICTURE]) if PICTURE in rows else read
            rows = {TEXT: enriched.only_for(shown[:, TEXT]), **rows}
        summaries = {name: found.values[:, 0] for name, found in rows.items()}
        parts = list(summaries.values())
        if self.settings.co_attention and len(rows) > 1:
            others = {name: [row for other, row in summaries.items() if other != name] for name in rows}
            parts = [self.attend(torch.stack(others[name], dim=1), rows[name]).flatten(1) for name in rows]
        embeddings = self.hidden(self.dropout(torch.cat(parts, dim=1)))
        return Fused(self.classify(self.dropout(embeddings.relu())), embeddings, summaries)

    def verdict(self, batch: Batch, fused: Fused, shown: Tensor) -> Tensor:
        """The logits that are reported: the network's, the shortcut's and the prior."""
        settings = self.settings
        new = batch.new_event[:, None]
        prior = (1 - torch.where(new, settings.new_event_balance, settings.balance)) * self.prior
        if not settings.shortcut:
            return fused.logits + prior
        direct = self.shortcut(self.shortcut_features(batch.stories, batch.retold, shown))
        share = torch.where(new, settings.new_event_network_share, settings.network_share)
        return _BOLDNESS * (share * fused.logits + (1 - share) * direct) + prior

    def shortcut_features(self, own: Tensor, retold: Tensor, shown: Tensor) -> Tensor:
        """Without the graph a story is its only telling, and without `sentence` its own row is not read."""
        own = (own - self.centre) * (shown[:, TEXT, None] & self.settings.sentence)
        linked = shown[:, GRAPH, None] & self.settings.hidden_links
        return torch.stack([own, torch.where(linked, retold - self.centre, own)], dim=1)

    def forward(self, batch: Batch) -> Fused:
        fused = self.fuse(batch, self.embed_text(batch), self.context(batch), batch.present)
        return fused._replace(logits=self.verdict(batch, fused, batch.present))

    def misalignment(self, text: Tensor, graph: Tensor) -> Tensor:
        """The mean squared difference between each story's projected text and its own projected graph row.

        Both projections are standardised over the stories, so shrinking them or making them constant gains nothing.
        """
        first, second = (
            functional.batch_norm(projected.float(), None, None, training=True)
            for projected in (self.align_text(text), self.align_graph(graph))
        )
        return functional.mse_loss(first, second)

    def _read(self, batch: Batch, text: Tensor) -> Rows:
        present = batch.words.any(dim=2)
        if not self.settings.text_cnn:
            return Rows.of(text[:, 0], text[:, :0], present[:, :0])
        tokens = by_rows(self.text_cnn, self.dropout(text[:, 1:]), present)
        return Rows.of(text[:, 0] + tokens.amax(dim=1), tokens, present)

    def _attended(self, queries: Rows, rows: Rows) -> Rows:
        return Rows(self.attend(queries.values, rows), queries.present) if self.settings.co_attention else queries
