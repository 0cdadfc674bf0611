"""Everything that the network reads about some articles, and batches of it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from gnn.fang import links
from gnn.fang.behaviour import Behaviour
from gnn.fang.settings import FangSettings
from gnn.fang.social import Social
from gnn.sparse import mean_matrix

_SHORTEST, _LENGTH_STEP = 4, 20


def padded(length: int) -> int:
    """A sequence's length, rounded up, since the CPU's LSTM compiles a kernel for each new shape."""
    return _SHORTEST if length <= _SHORTEST else math.ceil(length / _LENGTH_STEP) * _LENGTH_STEP


@dataclass(frozen=True)
class Stories:
    """A batch of articles with their engagements in order of time. Sequences are [steps, articles], padded."""

    articles: np.ndarray
    sources: np.ndarray
    """-1 for an article without one."""
    engagements: np.ndarray
    """Positions in `Social.engagements`, and -1 for padding. So are `users` and `reactions` padded."""
    users: np.ndarray
    reactions: np.ndarray
    metadata: np.ndarray
    summaries: np.ndarray
    also_read: csr_array
    """[articles, all articles]: the other articles that each one's users engaged with, as unit rows."""

    @property
    def nodes(self) -> np.ndarray:
        """The nodes whose structural vectors are needed, with repeats and padding."""
        return np.concatenate([self.articles, self.sources, self.users.ravel()])


class Inputs:
    """The graph prepared for `articles`, the only ones that get sequences."""

    def __init__(self, social: Social, articles: np.ndarray, settings: FangSettings) -> None:
        self.social = social
        self.sampler = links.message_graph(social)
        self.histories = links.histories(social)
        behaviour = Behaviour(social, time=settings.time)
        self.numbers = behaviour.nodes()

        engaged, count = social.engagements, social.spans["articles"].stop
        chosen = links.sequences(social, self.sampler, articles, settings.max_engagements, settings.fanouts)
        self._audiences = mean_matrix(engaged.articles[chosen], engaged.users[chosen], (count, social.size))
        self.lengths = np.diff(self._audiences.indptr)
        # Where the cut falls among look-alikes, which articles the chosen ones read would be a matter of ids.
        slots = engaged.slots[chosen]
        sure = chosen[np.bincount(slots)[slots] == np.bincount(engaged.slots)[slots]]
        self._readers = mean_matrix(engaged.articles[sure], engaged.users[sure], (count, social.size))
        self.summaries = behaviour.summaries(self._audiences @ self.numbers)
        # Each array ends with the row that padding reads.
        self._engagements = np.append(chosen, -1)
        self._users = np.append(engaged.users[chosen], -1)
        self._reactions = np.append(engaged.reactions[chosen], -1)
        self._metadata = np.pad(behaviour.engagements(chosen), ((0, 1), (0, 0)))

    def stories(self, articles: np.ndarray) -> Stories:
        lengths = self.lengths[articles]
        steps = np.arange(padded(lengths.max(initial=1)))[:, None]
        places = np.where(steps < lengths, self._audiences.indptr[articles] + steps, -1)
        return Stories(
            articles,
            self.social.publishers[articles],
            self._engagements[places],
            self._users[places],
            self._reactions[places],
            self._metadata[places],
            self.summaries[articles],
            self._also_read(articles),
        )

    def nodes_of(self, articles: np.ndarray) -> np.ndarray:
        """The articles, their sources and the users in their sequences, sorted."""
        nodes = np.unique(
            np.concatenate([articles, self.social.publishers[articles], self._audiences[articles].indices])
        )
        return nodes[nodes >= 0]

    def _also_read(self, articles: np.ndarray) -> csr_array:
        read = self._readers[articles] @ self.histories
        rows = np.repeat(np.arange(len(articles)), np.diff(read.indptr))
        read.data[read.indices == articles[rows]] = 0
        read.data /= np.sqrt(np.bincount(rows, read.data**2)).clip(1e-12)[rows]
        return read
