"""Some stories' text, pictures and surroundings, ready to be cut into batches."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gnn.arrays import allocate, blocks
from gnn.mfan.links import Links
from gnn.mfan.nodes import NUMBERS, plain_numbers, start_vectors
from gnn.mfan.reader import Reader
from gnn.mfan.settings import MfanSettings
from gnn.mfan.social import Social
from gnn.mfan.surroundings import Layer, Surroundings
from gnn.mfan.words import PADDING, tokenise, word_vectors
from gnn.sparse import mean_matrix, sparse_product, used_columns
from gnn.text.encoder import as_list
from graphdb.graph import Graph

MODALITIES = ("text", "picture", "social graph")


@dataclass(frozen=True)
class Batch:
    stories: Tensor
    """[stories, node width]"""
    retold: Tensor
    """[stories, node width]: the mean of each story's own row and those of its hidden links."""
    words: Tensor
    """[stories, tokens, word width]: pretrained vectors, and zeros past a text's end."""
    slots: Tensor
    """[stories, tokens]: places in the reader's vocabulary."""
    regions: Tensor
    """[stories, regions, axes]"""
    nodes: Tensor
    """[sampled nodes, node width]"""
    layers: list[Layer]
    present: Tensor
    """[stories, MODALITIES]: what each story has, of what the model reads."""
    new_event: Tensor
    """[stories]"""


class Inputs:
    """`stories` are sorted, distinct nodes of `social`. A batch names them by their places in that array."""

    def __init__(
        self,
        graph: Graph,
        social: Social,
        stories: np.ndarray,
        reader: Reader,
        settings: MfanSettings,
        device: torch.device,
    ) -> None:
        self.stories, self._device, self._folder = stories, device, graph.cache_folder
        rows = social.stories.take(stories)
        vectors = start_vectors(social, settings.text_model, str(device), graph.cache_folder)
        self.surroundings = Surroundings(social, vectors, stories, settings) if settings.graph else None
        self.nodes = self._node_features(social, vectors)
        self.own = self._filled(len(stories), self.nodes.shape[1], np.float32, lambda some: self.nodes[stories[some]])
        self.retold = self._retold(self.surroundings.links, social.kinds["articles"]) if self.surroundings else self.own
        self._read_words(rows["text"], reader, settings)
        self._regions = reader.regions(graph, rows["image"], settings.image_model, str(device))
        self._new_event = reader.is_new(rows["event"])

        has_text = np.take(vectors.any(axis=1), stories) & settings.text
        has_picture = self._regions.any(axis=(1, 2))
        has_graph = self.surroundings.has_neighbours(stories) if self.surroundings else np.zeros(len(stories), bool)
        self.present = torch.from_numpy(np.column_stack([has_text, has_picture, has_graph]))

    def batch(self, places: np.ndarray, random: np.random.Generator | None = None) -> Batch:
        """With `random`, neighbours are drawn at random. Without, a story gets the same ones in every batch."""
        stories = self.stories[places]
        longest = self._lengths[places].max(initial=1)
        nodes, layers = self.surroundings.sample(stories, random, self._device) if self.surroundings else (stories, [])
        features = self._moved(self.nodes.index_select(0, torch.from_numpy(nodes))).float()
        return Batch(
            stories=features[: len(stories)],
            retold=self._moved(self.retold[places]),
            words=self.words[self._moved(self._tokens[places, :longest])],
            slots=self._moved(self._slots[places, :longest]),
            regions=self._moved(self._regions[places]),
            nodes=features,
            layers=layers,
            present=self._moved(self.present[places]),
            new_event=self._moved(self._new_event[places]),
        )

    def _moved(self, values: np.ndarray | Tensor) -> Tensor:
        return torch.as_tensor(values, device=self._device)

    def _node_features(self, social: Social, vectors: np.ndarray) -> Tensor:
        numbers = plain_numbers(social)
        width = vectors.shape[1] + NUMBERS
        return self._filled(social.size, width, np.float16, lambda rows: np.hstack([vectors[rows], numbers[rows]]))

    def _read_words(self, texts: pa.ChunkedArray, reader: Reader, settings: MfanSettings) -> None:
        """`words` gets a vector for each distinct token, and `_tokens` points at those rows."""
        if settings.text_cnn:
            tokens = tokenise(as_list(texts), settings.text_model, settings.max_tokens)
            words = word_vectors(np.unique(tokens), settings.text_model)
        else:
            tokens = np.full((len(texts), 1), PADDING)
            words = torch.zeros(1, 1)
        self.words = words.to(self._device)
        self._tokens = np.unique(tokens, return_inverse=True)[1]
        self._slots = reader.slots(tokens)
        self._lengths = (tokens != PADDING).sum(axis=1)

    def _retold(self, links: Links, articles: slice) -> Tensor:
        own = np.flatnonzero(np.isin(links.nodes, self.stories))
        rows = np.append(links.nodes[own], self.stories)
        columns = np.append(links.targets[own], self.stories)
        means = mean_matrix(np.searchsorted(self.stories, rows), columns, (len(self.stories), articles.stop))

        def averaged(rows: slice) -> Tensor:
            weights, read = used_columns(means[rows])
            return sparse_product(weights, self.nodes.index_select(0, torch.tensor(read)).float())

        return self._filled(len(self.stories), self.nodes.shape[1], np.float32, averaged)

    def _filled(self, count: int, width: int, dtype: type, values: Callable[[slice], np.ndarray | Tensor]) -> Tensor:
        """A matrix that is memory-mapped if large, from a block of its rows at a time."""
        matrix = allocate((count, width), dtype, self._folder)
        for rows in blocks(matrix):
            matrix[rows] = np.asarray(values(rows))
        return torch.from_numpy(matrix)
