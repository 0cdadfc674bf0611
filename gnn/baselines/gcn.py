"""A two-layer GCN (Kipf and Welling, ICLR 2017) in which every edge is alike: engagements have no order or stance.

Each layer is W times the mean over a node and its neighbours. That form, unlike the symmetric one,
needs no neighbour's degree, and so works on sampled blocks.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from gnn.baselines.settings import BaselineSettings
from gnn.fang.content import Content, ContentReader
from gnn.fang.detector import FangDetector
from gnn.fang.inputs import Inputs, Stories
from gnn.fang.layers import Network, Reading, Vectors, to_tensor
from gnn.fang.settings import FangSettings
from gnn.sampling import Block
from gnn.settings import between, fixed


@dataclass(frozen=True)
class GcnSettings(BaselineSettings):
    fanouts: tuple[int, ...] = fixed((16,))
    time: bool = fixed(False)
    content_decay: float = fixed(0.0)
    node_content_decay: float = between(0.002, 0, 1)


class Gcn(Network):
    """Vectors are [input; first layer] for users and sources, and [first layer; second layer] for articles.

    A user's input already holds the mean of their articles, so blocks add only their ties to other users.
    """

    def __init__(self, reader: ContentReader, classes: int, settings: FangSettings) -> None:
        super().__init__(reader, classes, settings)
        width = settings.width
        self.first, self.second = (nn.Sequential(nn.Linear(width, width), nn.ReLU()) for _ in range(2))
        self.classifier = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(width, classes))

    def structure(self, inputs: Inputs, content: Content, blocks: list[Block]) -> Vectors:
        [block] = blocks
        features = self.input(inputs, content, block.nodes)
        loops = np.arange(block.outputs)
        looped = replace(block, senders=np.append(block.senders, loops), receivers=np.append(block.receivers, loops))
        hidden = self.first(looped.mean(features))
        return Vectors(block.nodes[: block.outputs], torch.cat([features[: block.outputs], hidden], dim=1))

    def forward(self, content: Content, stories: Stories, vectors: Vectors) -> Reading:
        around = np.vstack([stories.articles, stories.sources, stories.users])
        features, hidden = vectors.of(around).chunk(2, dim=2)
        real = to_tensor(around >= 0, features)
        shares = (real / real.sum(dim=0))[..., None]
        first = self.first((shares * features).sum(dim=0))
        second = self.second((shares * torch.cat([first[None], hidden[1:]])).sum(dim=0))
        return Reading(self.classifier(second), torch.cat([first, second], dim=1), hidden[2:], shares[2:, :, 0])


class GcnDetector(FangDetector):
    """Classifies articles from their text and that of the nodes within two edges."""

    name = "GCN"
    settings_class = GcnSettings
    network_class = Gcn
