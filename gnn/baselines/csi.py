"""CSI (Ruchansky, Seo and Liu, CIKM 2017): a recurrent model of engagement, without a graph or stances.

The original describes users by an SVD of who engaged with what, which cannot place a new user.
Here they have FANG's input features, so a saved model scores new articles.
"""

from dataclasses import dataclass

import torch
from torch import nn

from gnn.baselines.settings import BaselineSettings
from gnn.fang.behaviour import ENGAGEMENT_NUMBERS
from gnn.fang.content import Content, ContentReader
from gnn.fang.detector import FangDetector
from gnn.fang.inputs import Inputs, Stories
from gnn.fang.layers import ContentLayer, Network, Reading, Vectors, to_tensor
from gnn.fang.settings import FangSettings
from gnn.fang.social import REACTIONS
from gnn.ranks.rows import by_rows
from gnn.sampling import Block
from gnn.settings import fixed


@dataclass(frozen=True)
class CsiSettings(BaselineSettings):
    fanouts: tuple[int, ...] = fixed((0,))


class Csi(Network):
    """Capture: an LSTM over [user; timing], whose last state joins the text. Score: the users' mean suspicion.

    Integrate: one linear layer over both.
    """

    def __init__(self, reader: ContentReader, classes: int, settings: FangSettings) -> None:
        super().__init__(reader, classes, settings)
        width = settings.width
        self.capture = nn.LSTM(width + ENGAGEMENT_NUMBERS - len(REACTIONS), width)
        self.text = ContentLayer(reader, width, settings.content_decay)
        self.suspicion = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1), nn.Sigmoid())
        self.integrate = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(width + 1, classes))

    def structure(self, inputs: Inputs, content: Content, blocks: list[Block]) -> Vectors:
        return Vectors(blocks[0].nodes, self.input(inputs, content, blocks[0].nodes).tanh())

    def forward(self, content: Content, stories: Stories, vectors: Vectors) -> Reading:
        users = vectors.of(stories.users)
        real = to_tensor(stories.users >= 0, users)
        timing = to_tensor(stories.metadata, users)[..., len(REACTIONS) :]
        lengths = real.sum(dim=0)
        last = torch.arange(len(real), device=real.device)[:, None] == lengths - 1
        # A hundred recurrent steps would compound bfloat16's rounding.
        with torch.autocast(users.device.type, enabled=False):
            states = by_rows(lambda steps: self.capture(steps)[0], torch.cat([users.float(), timing], dim=2), axis=1)
        articles = (states * last[..., None]).sum(dim=0) + self.text(content, stories.articles)
        shares = real / lengths.clamp(min=1)
        suspicion = (shares[..., None] * self.suspicion(users)).sum(dim=0)
        return Reading(self.integrate(torch.cat([articles, suspicion], dim=1)), articles, users, shares)


class CsiDetector(FangDetector):
    """Classifies articles from their text and the sequence of their users. `time=False` gives the paper's CSI(-t)."""

    name = "CSI"
    settings_class = CsiSettings
    network_class = Csi
