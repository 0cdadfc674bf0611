"""FANG's batches and its three losses."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gnn.fang.content import Content
from gnn.fang.inputs import Inputs, Stories
from gnn.fang.network import Fang, Reading, Vectors
from gnn.fang.settings import FangSettings
from gnn.sparse import take_rows
from gnn.training import shuffled_batches

# The authors' pair counts: each anchor gets this many near nodes, and as many far ones.
USER_PAIRS, USER_HOPS = 8, 2
NEWS_PAIRS, NEWS_HOPS = 4, 1
ATTENDED_USERS = 3
NEGATIVE_WEIGHT = 10

# An epoch visits all the labelled articles and as many other articles and sources, or this many if that is more.
_UNLABELLED_ANCHORS = 1_000


class Objective:
    """`targets` holds a class number for each training article, and -1 for every other article."""

    def __init__(
        self, network: Fang, inputs: Inputs, content: Content, targets: np.ndarray, settings: FangSettings
    ) -> None:
        self._network, self._inputs, self._content = network, inputs, content
        self._targets, self._settings = targets, settings
        self._labelled = np.flatnonzero(targets >= 0)
        self._others = np.setdiff1d(np.arange(inputs.social.spans["sources"].stop), self._labelled)
        self._others_an_epoch = min(len(self._others), max(len(self._labelled), _UNLABELLED_ANCHORS))

    def batches(self, random: np.random.Generator) -> list[np.ndarray]:
        """Shuffled articles and sources."""
        others = random.choice(self._others, self._others_an_epoch, replace=False)
        return shuffled_batches(np.concatenate([self._labelled, others]), self._settings.batch_size, random)

    def losses(self, anchors: np.ndarray, random: np.random.Generator) -> dict[str, Tensor]:
        settings = self._settings
        articles = anchors[self._inputs.social.among("articles", anchors)]
        losses, attended = {}, np.empty(0, int)
        if len(articles):
            stories = self._inputs.stories(articles)
            reading = self._network(self._content, stories, self._encode(stories.nodes, random))
            attended = _most_attended(stories, reading)
            if settings.news_loss:
                losses["news"] = self._news(stories, reading, len(anchors))
            if settings.stance_loss and (stories.reactions >= 0).any():
                losses["stance"] = settings.stance_weight * self._stance(stories, reading)
        if settings.proximity_loss:
            losses["proximity"] = settings.proximity_weight * self._proximity(anchors, attended, random)
        return losses

    def _encode(self, nodes: np.ndarray, random: np.random.Generator) -> Vectors:
        blocks = self._inputs.sampler.blocks(np.unique(nodes), self._settings.fanouts, random)
        return self._network.structure(self._inputs, self._content, blocks)

    def _news(self, stories: Stories, reading: Reading, anchors: int) -> Tensor:
        targets = torch.from_numpy(self._targets[stories.articles]).to(reading.logits.device)
        # Dividing by the labels in this batch would weigh a lone label more than one among many.
        expected_labels = anchors * len(self._labelled) / (len(self._labelled) + self._others_an_epoch)
        return functional.cross_entropy(reading.logits, targets, ignore_index=-1, reduction="sum") / expected_labels

    def _stance(self, stories: Stories, reading: Reading) -> Tensor:
        known = np.flatnonzero(stories.reactions >= 0)
        users = take_rows(reading.users.flatten(0, 1), known)
        logits = self._network.stance_logits(users, take_rows(reading.articles, known % len(stories.articles)))
        return functional.cross_entropy(logits, torch.from_numpy(stories.reactions.ravel()[known]).to(logits.device))

    def _proximity(self, news: np.ndarray, users: np.ndarray, random: np.random.Generator) -> Tensor:
        """-mean log sig(cos(anchor, near)) - Q mean log sig(-cos(anchor, far)), apart in the two subgraphs."""
        spans = self._inputs.social.spans
        groups = [
            self._pairs(news, NEWS_PAIRS, NEWS_HOPS, slice(0, spans["sources"].stop), random),
            self._pairs(users, USER_PAIRS, USER_HOPS, spans["users"], random),
        ]
        nodes = np.concatenate([part.ravel() for group in groups for part in group])
        encoded = self._encode(nodes[nodes >= 0], random)
        vectors = Vectors(encoded.nodes, functional.normalize(encoded.values, dim=1))
        terms = []
        for anchors, near, far in groups:
            centres = vectors.of(anchors)[:, None]
            for others, sign, weight in ((near, 1, 1), (far, -1, NEGATIVE_WEIGHT)):
                costs = functional.softplus(-sign * (centres * vectors.of(others)).sum(dim=2))
                real = others >= 0
                terms.append(weight * (costs * torch.from_numpy(real).to(costs)).sum() / max(real.sum(), 1))
        return torch.stack(terms).sum()

    def _pairs(
        self, anchors: np.ndarray, count: int, hops: int, span: slice, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The anchors, `count` nodes from walks that start at each, and `count` from anywhere else; -1 for none."""
        walks = self._inputs.sampler.walk(np.repeat(anchors, count), hops, random).reshape(len(anchors), count, hops)
        near = np.take_along_axis(walks, random.integers(hops, size=(len(anchors), count, 1)), axis=2)[..., 0]
        near = np.where((near < 0) | (near == anchors[:, None]), walks[..., 0], near)
        far = random.integers(span.start, span.stop, near.shape)
        visited = np.column_stack([anchors, walks.reshape(len(anchors), count * hops)])
        return anchors, near, np.where((far[:, :, None] == visited[:, None]).any(axis=2), -1, far)


def _most_attended(stories: Stories, reading: Reading) -> np.ndarray:
    steps = reading.attention.detach().topk(ATTENDED_USERS, dim=0).indices.cpu().numpy()
    users = np.take_along_axis(stories.users, steps, axis=0)
    return users[users >= 0]
