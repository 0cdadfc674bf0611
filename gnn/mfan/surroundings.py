"""The observed and hidden edges around some stories, sampled by DGL and laid out as dense rows."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gnn.hashing import mix
from gnn.mfan.links import LinkFinder, Links
from gnn.mfan.settings import MfanSettings
from gnn.mfan.social import Social, Tie
from gnn.sampling import Block, Sampler

EDGE_NUMBERS = len(Tie) + 1


@dataclass(frozen=True)
class Layer:
    """One block: for each output node, up to fan-out neighbours."""

    senders: Tensor
    """[outputs, fan-out]: rows of the layer's input, whose first rows are the outputs themselves."""
    edges: Tensor
    """[outputs, fan-out, EDGE_NUMBERS]: the kind of tie, then a hidden link's cosine."""
    present: Tensor
    """[outputs, fan-out]"""


class Surroundings:
    """Hidden links are sought only for the nodes that `stories` can reach."""

    def __init__(self, social: Social, vectors: np.ndarray, stories: np.ndarray, settings: MfanSettings) -> None:
        self._fanouts = settings.fanouts
        self.links = _links_around(social, vectors, stories, settings) if settings.hidden_links else Links.joined([])
        senders = np.append(social.senders, self.links.targets)
        receivers = np.append(social.receivers, self.links.nodes)
        self._ties = np.append(social.ties, np.full(len(self.links.nodes), Tie.HIDDEN))
        self._cosines = np.append(np.zeros(len(social.ties), np.float32), self.links.cosines)
        digests = mix(social.digests[senders], social.digests[receivers], self._ties, _repeats(social.digests)[senders])
        self._sampler = Sampler(senders, receivers, social.size, digests)
        self._degrees = np.bincount(receivers, minlength=social.size)

    def has_neighbours(self, nodes: np.ndarray) -> np.ndarray:
        return self._degrees[nodes] > 0

    def sample(
        self, stories: np.ndarray, random: np.random.Generator | None, device: torch.device
    ) -> tuple[np.ndarray, list[Layer]]:
        """The nodes that these distinct stories read, and the layers from those nodes to the stories."""
        blocks = self._sampler.blocks(stories, self._fanouts, random)
        return blocks[0].nodes, [self._laid_out(block, device) for block in blocks]

    def _laid_out(self, block: Block, device: torch.device) -> Layer:
        order = np.argsort(block.receivers, kind="stable")
        rows, edges = block.receivers[order], block.edges[order]
        columns = np.arange(len(rows)) - np.searchsorted(rows, rows)
        shape = (block.outputs, columns.max(initial=0) + 1)
        senders = np.zeros(shape, np.int64)
        numbers = np.zeros((*shape, EDGE_NUMBERS), np.float32)
        senders[rows, columns] = block.senders[order]
        numbers[rows, columns, self._ties[edges]] = 1
        numbers[rows, columns, -1] = self._cosines[edges]
        return Layer(*(torch.from_numpy(array).to(device) for array in (senders, numbers, numbers.any(axis=2))))


def _links_around(social: Social, vectors: np.ndarray, stories: np.ndarray, settings: MfanSettings) -> Links:
    finder = LinkFinder(social, vectors, settings)
    found = []
    reached = np.zeros(social.size, bool)
    new = stories
    for _ in settings.fanouts:
        reached[new] = True
        found.append(finder.find(new))
        neighbours = np.union1d(social.senders[reached[social.receivers]], found[-1].targets)
        new = neighbours[~reached[neighbours]]
    return Links.joined(found)


def _repeats(digests: np.ndarray) -> np.ndarray:
    """Numbers the nodes that nothing tells apart, so that a cut through them keeps some instead of none."""
    places = np.arange(len(digests))
    starts_run = np.append(True, digests[1:] != digests[:-1])
    return places - np.maximum.accumulate(np.where(starts_run, places, 0))
