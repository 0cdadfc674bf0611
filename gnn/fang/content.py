"""What nodes say: TF-IDF, sentence vectors and precomputed vectors."""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack

from gnn.fang.social import Channel, Social
from gnn.text.clean import clean
from gnn.text.encoder import TextEncoder, choose_model
from gnn.text.tfidf import Tfidf
from graphdb.errors import ModelError

log = logging.getLogger("newsgraph")

_TEXT_COLUMNS = {"articles": ["title", "text"], "sources": ["name", "description"], "users": ["description"]}
_MAX_CHARACTERS = 2_000
_MAX_TOKENS = 64
_MAX_TERMS = 8_192
_MAX_ENCODED_PROFILES = 20_000


@dataclass(frozen=True)
class Content:
    """`words` has a row for every node. `channels` holds the sentence vectors, then each precomputed channel."""

    words: csr_array
    channels: list[Channel]
    mapped: dict[object, Any] | None = None
    """In a pass that changes no weight, each layer's map of every node, so that none is computed twice."""

    @cached_property
    def has_words(self) -> np.ndarray:
        return np.diff(self.words.indptr) > 0

    def matrix(self) -> csr_array:
        """[nodes, terms + all channels' widths], with zeros for what a node lacks."""
        # The added row is the one that -1 reads.
        dense = (csr_array(np.pad(channel.vectors, ((0, 1), (0, 0))))[channel.rows] for channel in self.channels)
        return hstack([self.words, *dense], "csr")


@dataclass(frozen=True)
class ContentReader:
    """All that is fixed at training about how content becomes numbers."""

    tfidf: Tfidf
    text_model: str | None
    sentence_width: int
    encodes_profiles: bool
    scales: dict[str, tuple[list[float], list[float]]]
    """For each precomputed channel, what to subtract from its columns and what to divide them by."""

    @classmethod
    def fit(cls, social: Social, text_model: str, device: str, cache_folder: Path) -> ContentReader:
        nodes, texts = _texts(social, np.arange(social.size))
        profiles = int(social.among("users", nodes).sum())
        encodes_profiles = profiles <= _MAX_ENCODED_PROFILES
        encoded = texts if encodes_profiles else texts[: len(texts) - profiles]
        model = None if text_model == "none" or not encoded else text_model
        model = choose_model(encoded) if model == "auto" else model
        if model and not encodes_profiles:
            log.info("FANG reads the %s account profiles by TF-IDF alone, to save time.", f"{profiles:,}")
        width = _encoder(model, device, cache_folder).dimensions if model else 0
        tfidf = Tfidf(words=(1, 1), min_df=1, max_features=_MAX_TERMS).fit(texts)
        scales = {name: _scale(channel.vectors) for name, channel in social.channels.items()}
        return cls(tfidf, model, width, encodes_profiles, scales)

    @property
    def widths(self) -> list[int]:
        """The width of each of `Content.channels`."""
        return [self.sentence_width] * bool(self.text_model) + [len(means) for means, _ in self.scales.values()]

    def read(self, social: Social, nodes: np.ndarray, device: str, cache_folder: Path) -> Content:
        """The content of these sorted nodes. Other nodes' texts are not encoded."""
        nodes, texts = _texts(social, nodes)
        rows = self.tfidf.transform(texts).tocoo()
        words = csr_array((rows.data, (nodes[rows.row], rows.col)), (social.size, self.tfidf.dimensions))
        channels = [self._precomputed(social, name) for name in self.scales]
        if self.text_model:
            nodes = nodes if self.encodes_profiles else nodes[~social.among("users", nodes)]
            vectors = _encoder(self.text_model, device, cache_folder).encode(texts[: len(nodes)])
            if vectors.shape[1] != self.sentence_width:
                raise ModelError(f"The text model {self.text_model} has changed since training; train again.")
            channels.insert(0, Channel.of(nodes, vectors, social.size))
        return Content(words, channels)

    def save(self) -> dict[str, bytes]:
        state = {name: value for name, value in vars(self).items() if name != "tfidf"}
        return {"tfidf.json": self.tfidf.save(), "content.json": json.dumps(state).encode()}

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> ContentReader:
        return cls(Tfidf.load(files["tfidf.json"]), **json.loads(files["content.json"]))

    def _precomputed(self, social: Social, name: str) -> Channel:
        means, spreads = np.array(self.scales[name], np.float32)
        given = social.channels.get(name) or Channel.of(np.empty(0, int), np.empty((0, len(means)), "f"), social.size)
        if (width := given.vectors.shape[1]) != len(means):
            raise ModelError(
                f"The feature channel '{name}' has {width} numbers, but had {len(means)} in training; train again."
            )
        return Channel(given.rows, (given.vectors - means) / spreads)


def _encoder(model: str, device: str, cache_folder: Path) -> TextEncoder:
    return TextEncoder(model, device=device, cache_folder=cache_folder, max_tokens=_MAX_TOKENS)


def _texts(social: Social, nodes: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Those of the sorted nodes that have a text, and their texts."""
    chunks = []
    for table, names in _TEXT_COLUMNS.items():
        rows = social.tables[table].select(names).take(nodes[social.among(table, nodes)] - social.spans[table].start)
        parts = [pc.utf8_slice_codeunits(column.fill_null(""), 0, _MAX_CHARACTERS) for column in rows.columns]
        chunks += pc.utf8_trim_whitespace(pc.binary_join_element_wise(*parts, " ")).chunks
    texts = pa.chunked_array(chunks, pa.string())
    present = pc.not_equal(texts, "")
    return nodes[present.to_numpy()], [clean(text) for text in texts.filter(present).to_pylist()]


def _scale(vectors: np.ndarray) -> tuple[list[float], list[float]]:
    """Standardise each column, then bring a vector to about the unit length of the other kinds."""
    means, spreads = vectors.mean(axis=0, dtype=float), vectors.std(axis=0, dtype=float)
    return means.tolist(), (np.where(spreads > 1e-9, spreads, 1) * np.sqrt(len(means))).tolist()
