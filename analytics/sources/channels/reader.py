"""Every channel of a list of outlets, each computed when it is asked for."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from analytics.sources.channels import reception
from analytics.sources.channels.audio import audio_vectors
from analytics.sources.channels.channel import ABSENT, Channel, as_matrix, averaged
from analytics.sources.channels.links import Links
from analytics.sources.channels.material import gather, own_words
from analytics.sources.channels.style import STYLE_VERSION, style_vectors
from analytics.sources.settings import SourceSettings
from gnn.text.cache import VectorCache
from gnn.text.encoder import TextEncoder, choose_model
from graphdb.graph import Graph
from graphdb.places import place_among

LINKS = "graph.links"
LINK_COUNTS = "graph.link_counts"
TOKENS_READ = 256

_SUPPLIED = "features."
_OWN_WRITING = ("articles", "headlines", "youtube", "captions")
_SHARES = ("audience_bands",)
"""The kinds whose numbers count as shares of their sum."""


class Reader:
    """Channels that need no rating. `text_model` is settled on first use, if it is `auto`."""

    def __init__(
        self,
        graph: Graph,
        ids: pa.Array,
        settings: SourceSettings,
        text_model: str,
        device: str,
        findings: reception.Findings | None,
    ) -> None:
        self.graph, self.ids, self.text_model, self.device = graph, ids, text_model, device
        self.links = Links(graph)
        self._material = gather(graph, ids, settings)
        self._makers: dict[str, Callable[[], Channel]] = {
            LINK_COUNTS: partial(self.links.counts, ids),
            "graph.stances": partial(reception.stances, graph, ids),
        }
        if findings:
            self._makers[reception.ARTICLE_SCORES] = partial(reception.article_scores, findings, ids)
            self._makers[reception.EMBEDDING] = partial(reception.embedding, findings, ids)
        views = (
            ("text", "text", self._meaning),
            ("style", "text", self._style),
            ("numbers", "numbers", self._numbers),
            ("audio", "media", self._audio),
        )
        for kind, items in self._material.items():
            for view, column, make in views:
                if items[column].null_count < len(items) and (view != "style" or kind in _OWN_WRITING):
                    self._makers[f"{kind}.{view}"] = partial(make, kind)

    def names(self) -> list[str]:
        """The channels that some of these outlets may have."""
        supplied = self.graph.select("features", ["channel"], node=self.ids)["channel"].unique().to_pylist()
        return sorted({*self._makers, *(_SUPPLIED + name for name in supplied)})

    def read(self, name: str) -> Channel:
        if name in self._makers:
            return self._makers[name]()
        return self._supplied(name.removeprefix(_SUPPLIED)) if name.startswith(_SUPPLIED) else ABSENT

    def texts(self, kind: str) -> tuple[np.ndarray, list[str]]:
        """The owner and the words of each item of this kind that has some."""
        if kind not in self._material:
            return np.array([], int), []
        items = self._having(kind, "text")
        return items["owner"].to_numpy(), own_words(items) if kind in _OWN_WRITING else items["text"].to_pylist()

    @cached_property
    def encoder(self) -> TextEncoder:
        if self.text_model == "auto":
            texts = (text for items in self._material.values() for text in items["text"].to_pylist())
            self.text_model = choose_model(texts)
        folder = self.graph.cache_folder
        return TextEncoder(self.text_model, device=self.device, cache_folder=folder, max_tokens=TOKENS_READ)

    def _having(self, kind: str, column: str) -> pa.Table:
        return self._material[kind].filter(self._material[kind][column].is_valid())

    def _meaning(self, kind: str) -> Channel:
        owners, texts = self.texts(kind)
        return averaged(owners, self.encoder.encode(texts))

    def _style(self, kind: str) -> Channel:
        owners, texts = self.texts(kind)
        cache = VectorCache(repr(("style", STYLE_VERSION)), self.graph.cache_folder)
        return averaged(owners, cache.through(texts, style_vectors, "Measuring style"))

    def _numbers(self, kind: str) -> Channel:
        fits, numbers = as_matrix(f"{kind}.numbers", self._material[kind]["numbers"])
        if kind in _SHARES:
            with np.errstate(invalid="ignore", divide="ignore"):
                numbers = numbers / np.nansum(numbers, axis=1, keepdims=True)
        return averaged(self._material[kind]["owner"].to_numpy()[fits], numbers)

    def _audio(self, kind: str) -> Channel:
        items = self._having(kind, "media")
        return averaged(items["owner"].to_numpy(), audio_vectors(self.graph, items["media"].to_pylist()))

    def _supplied(self, name: str) -> Channel:
        """Released data writes an absent channel as zeros, so only a single number may be zero."""
        rows = self.graph.pull("features", node=self.ids, channel=pa.repeat(name, len(self.ids)))
        fits, vectors = as_matrix(_SUPPLIED + name, rows["vector"])
        present = (np.isfinite(vectors) & ((vectors != 0) | (vectors.shape[1] == 1))).any(axis=1)
        owners = place_among(rows["node"], self.ids)[fits][present]
        return Channel(owners, vectors if present.all() else vectors[present], np.ones(len(owners), int))
