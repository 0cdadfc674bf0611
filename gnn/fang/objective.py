"""FANG's batches and its three losses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gnn.fang.content import Content
from gnn.fang.inputs import Inputs, Stories
from gnn.fang.layers import Network, Reading, Vectors
from gnn.fang.settings import FangSettings
from gnn.sampling import Block
from gnn.sparse import distinct, take_rows
from gnn.training import shuffled_batches

# The authors' pair counts: each anchor gets this many near nodes, and as many far ones.
USER_PAIRS, USER_HOPS = 8, 2
NEWS_PAIRS, NEWS_HOPS = 4, 1
ATTENDED_USERS = 3
NEGATIVE_WEIGHT = 10

# An epoch visits all the labelled articles and as many other articles and sources, or this many if that is more.
_UNLABELLED_ANCHORS = 1_000
# A small graph gets smaller batches, or its epochs would be too few steps to learn anything.
_FEWEST_STEPS, _SMALLEST_BATCH = 5, 32


class Pairs(NamedTuple):
    """`near` and `far` are [anchors, count], with -1 where no such node was found."""

    anchors: np.ndarray
    near: np.ndarray
    far: np.ndarray


class Objective:
    """`targets` holds a class number for each training article, and -1 for every other article."""

    def __init__(
        self, network: Network, inputs: Inputs, content: Content, targets: np.ndarray, settings: FangSettings
    ) -> None:
        self._network, self._inputs, self._content = network, inputs, content
        self._targets, self._settings = targets, settings
        self._labelled = np.flatnonzero(targets >= 0)
        self._others = np.setdiff1d(np.arange(inputs.social.spans["sources"].stop), self._labelled)
        wanted = max(len(self._labelled), _UNLABELLED_ANCHORS) if settings.stance_loss or settings.proximity_loss else 0
        self._others_an_epoch = min(len(self._others), wanted)
        self.carried = {"attended": torch.empty(0, dtype=torch.long)}
        # Where a batch reaches most of the graph, picking out its part costs more than reading the whole.
        reach = inputs.sampler.blocks(inputs.nodes_of(self._labelled[: settings.batch_size]), settings.fanouts)[0]
        self._crowded = len(settings.fanouts) > 1 and 2 * len(reach.nodes) > inputs.social.size and len(reach.edges) > 0
        self._whole: Block | None = None

    def batches(self, random: np.random.Generator) -> Iterator[np.ndarray]:
        """Shuffled articles and sources, each batch joined by the users who drew most attention in the one before.

        Waiting a step lets one sample of the graph serve all three losses.
        """
        others = random.choice(self._others, self._others_an_epoch, replace=False)
        if self._crowded:
            self._whole = self._inputs.sampler.whole_block(self._settings.fanouts[-1], random)
        anchors = np.concatenate([self._labelled, others])
        size = min(self._settings.batch_size, max(len(anchors) // _FEWEST_STEPS, _SMALLEST_BATCH))
        for news in shuffled_batches(anchors, size, random):
            yield np.append(news, self.carried["attended"].numpy())

    def losses(self, anchors: np.ndarray, random: np.random.Generator) -> dict[str, Tensor]:
        settings, social = self._settings, self._inputs.social
        users = social.among("users", anchors)
        stories = self._inputs.stories(anchors[social.among("articles", anchors)])
        groups = []
        if settings.proximity_loss:
            groups = [
                self._pairs(anchors[~users], NEWS_PAIRS, NEWS_HOPS, stories.sources, random),
                self._pairs(anchors[users], USER_PAIRS, USER_HOPS, stories.users.ravel(), random),
            ]
        nodes = np.concatenate([stories.nodes, *(part.ravel() for group in groups for part in group)])
        blocks = self._blocks(np.sort(distinct(nodes[nodes >= 0])[0]), random)
        vectors = self._network.structure(self._inputs, self._content, blocks)

        losses, attended = {}, anchors[:0]
        if len(stories.articles):
            reading = self._network(self._content, stories, vectors)
            if settings.news_loss:
                losses["news"] = self._news(stories, reading, int((~users).sum()))
            if settings.stance_loss and (stories.reactions >= 0).any():
                losses["stance"] = settings.stance_weight * self._stance(stories, reading)
            if settings.proximity_loss:
                attended = _most_attended(stories, reading)
        if settings.proximity_loss:
            among_news, among_users = (_proximity(vectors, pairs) for pairs in groups)
            losses["proximity"] = settings.proximity_weight * (among_news + among_users)
        self.carried["attended"] = torch.from_numpy(attended)
        return losses

    def _blocks(self, seeds: np.ndarray, random: np.random.Generator) -> list[Block]:
        if self._whole is None:
            return self._inputs.sampler.blocks(seeds, self._settings.fanouts, random)
        return [self._whole, *self._inputs.sampler.blocks(seeds, self._settings.fanouts[:-1], random)]

    def _news(self, stories: Stories, reading: Reading, anchors: int) -> Tensor:
        targets = torch.from_numpy(self._targets[stories.articles]).to(reading.logits.device)
        # Dividing by the labels in this batch would weigh a lone label more than one among many.
        expected_labels = anchors * len(self._labelled) / (len(self._labelled) + self._others_an_epoch)
        return functional.cross_entropy(reading.logits, targets, ignore_index=-1, reduction="sum") / expected_labels

    def _stance(self, stories: Stories, reading: Reading) -> Tensor:
        known = np.flatnonzero(stories.reactions >= 0)
        users = take_rows(reading.users.flatten(0, 1), known)
        logits = self._network.stances(users, take_rows(reading.articles, known % len(stories.articles)))
        return functional.cross_entropy(logits, torch.from_numpy(stories.reactions.ravel()[known]).to(logits.device))

    def _pairs(
        self, anchors: np.ndarray, count: int, hops: int, others: np.ndarray, random: np.random.Generator
    ) -> Pairs:
        """For each anchor, `count` nodes from walks that start there, and `count` that those walks missed.

        Far nodes come from the anchors, the near nodes and `others`, whose vectors the batch needs anyway.
        """
        walks = self._inputs.sampler.walk(np.repeat(anchors, count), hops, random).reshape(len(anchors), count, hops)
        near = np.take_along_axis(walks, random.integers(hops, size=(len(anchors), count, 1)), axis=2)[..., 0]
        near = np.where((near < 0) | (near == anchors[:, None]), walks[..., 0], near)
        pool = np.concatenate([anchors, near.ravel(), others])
        far = random.choice(pool[pool >= 0], near.shape)
        visited = np.column_stack([anchors, walks.reshape(len(anchors), count * hops)])
        return Pairs(anchors, near, np.where((far[:, :, None] == visited[:, None]).any(axis=2), -1, far))


def _proximity(vectors: Vectors, pairs: Pairs) -> Tensor:
    """-mean log sig(cos(anchor, near)) - Q mean log sig(-cos(anchor, far))."""
    nodes = np.column_stack(pairs)
    units = functional.normalize(vectors.of(nodes), dim=2)
    cosines = (units[:, :1] * units[:, 1:]).sum(dim=2)
    near, far = pairs.near >= 0, pairs.far >= 0
    weights = np.hstack([near / max(near.sum(), 1), NEGATIVE_WEIGHT * far / max(far.sum(), 1)])
    signs = np.repeat([-1, 1], near.shape[1])
    return (functional.softplus(cosines * cosines.new_tensor(signs)) * cosines.new_tensor(weights)).sum()


def _most_attended(stories: Stories, reading: Reading) -> np.ndarray:
    steps = reading.attention.detach().topk(ATTENDED_USERS, dim=0).indices.cpu().numpy()
    users = np.take_along_axis(stories.users, steps, axis=0)
    return users[users >= 0]
