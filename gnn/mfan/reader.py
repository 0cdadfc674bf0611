"""What training fixes about how stories are read: the events, the vocabulary and the pictures' main axes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import safetensors.numpy
from scipy.linalg import eigh

from gnn.arrays import allocate
from gnn.hashing import digest_rows
from gnn.images.encoder import REGIONS, PictureEncoder
from gnn.mfan.settings import MfanSettings
from gnn.mfan.words import PADDING, tokenise
from gnn.text.encoder import as_list
from graphdb.errors import ModelError
from graphdb.graph import Graph
from graphdb.places import place_among

PICTURE_AXES = 32

_PICTURES_PER_CHUNK = 1024
_MOST_WORDS = 30_000


@dataclass(frozen=True)
class Reader:
    events: np.ndarray
    """Digests of the events that had labels."""
    vocabulary: np.ndarray
    """The sorted tokens whose vectors training may move. Any other keeps its pretrained vector."""
    picture_mean: np.ndarray
    picture_axes: np.ndarray
    """[features, PICTURE_AXES]. Without rows if training saw too few pictures, and then none is read."""

    @classmethod
    def fit(cls, graph: Graph, stories: pa.Table, settings: MfanSettings, device: str) -> Self:
        events = np.unique(digest_rows(stories.select(["event"]).drop_null()))
        vocabulary = np.empty(0, np.int64)
        if settings.text_cnn:
            tokens = tokenise(as_list(stories["text"]), settings.text_model, settings.max_tokens)
            tokens, counts = np.unique(tokens[tokens != PADDING], return_counts=True)
            commonest_first = np.argsort(-counts, kind="stable")
            size = min((counts > 1).sum(), _MOST_WORDS)
            vocabulary = np.sort(tokens[commonest_first[:size]])
        sample = sorted(stories["image"].drop_null().unique().to_pylist())[:_PICTURES_PER_CHUNK]
        if not settings.image or len(sample) < 2:
            return cls(events, vocabulary, np.empty(0, np.float32), np.empty((0, PICTURE_AXES), np.float32))
        encoder = PictureEncoder(settings.image_model, device=device, cache_folder=graph.cache_folder)
        pictures = _tempered(encoder.encode(sample, graph.media)).mean(axis=1)
        return cls(events, vocabulary, pictures.mean(axis=0), _main_axes(pictures - pictures.mean(axis=0)))

    def is_new(self, events: pa.ChunkedArray) -> np.ndarray:
        """Which of these events are known by name and had no labels, where others had."""
        unseen = ~np.isin(digest_rows(pa.table({"event": events})), self.events)
        return unseen & events.is_valid().to_numpy() & (len(self.events) > 0)

    def slots(self, tokens: np.ndarray) -> np.ndarray:
        """Each token's place in the vocabulary counted from 1, or 0."""
        return (np.searchsorted(self.vocabulary, tokens) + 1) * np.isin(tokens, self.vocabulary)

    def regions(self, graph: Graph, hashes: pa.ChunkedArray, model: str, device: str) -> np.ndarray:
        """[stories, REGIONS, PICTURE_AXES], with zeros for a story without a readable picture."""
        distinct = hashes.drop_null().unique()
        regions = allocate((len(distinct) + 1, REGIONS, PICTURE_AXES), np.float32, graph.cache_folder)
        encoder = PictureEncoder(model, device=device, cache_folder=graph.cache_folder)
        for start in range(0, len(distinct) if len(self.picture_axes) else 0, _PICTURES_PER_CHUNK):
            features = encoder.encode(distinct[start : start + _PICTURES_PER_CHUNK].to_pylist(), graph.media)
            if features.shape[2] != len(self.picture_axes):
                raise ModelError(f"The image model {model} has changed since training. Train again.")
            reduced = (_tempered(features) - self.picture_mean) @ self.picture_axes
            regions[start : start + len(features)] = reduced * features.any(axis=(1, 2), keepdims=True)
        by_story = allocate((len(hashes), REGIONS, PICTURE_AXES), np.float32, graph.cache_folder)
        # Wrapping takes -1 to the last row, which stays empty.
        return regions.take(place_among(hashes, distinct), axis=0, out=by_story, mode="wrap")

    def save(self) -> bytes:
        return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in vars(self).items()})

    @classmethod
    def load(cls, content: bytes) -> Self:
        return cls(**safetensors.numpy.load(content))


def _tempered(features: np.ndarray) -> np.ndarray:
    """Square roots keep a few strong activations from deciding every axis."""
    return np.sign(features) * np.sqrt(np.abs(features))


def _main_axes(centred: np.ndarray) -> np.ndarray:
    """The first principal components, scaled so that a row's coordinates have about unit length."""
    count = min(PICTURE_AXES, len(centred) - 1)
    variances, mixtures = eigh(centred @ centred.T, subset_by_index=(len(centred) - count, len(centred) - 1))
    axes = centred.T @ mixtures / np.sqrt(np.maximum(variances, 1e-6))
    axes /= np.sqrt(max(variances.sum() / len(centred), 1e-6))
    return np.pad(axes, ((0, 0), (PICTURE_AXES - count, 0))).astype(np.float32)
