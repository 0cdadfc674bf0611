"""Articles as the model sees them: one matrix for each view, in which a row of zeros means no evidence."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from analytics.detection.blend.retellings import Retellings
from analytics.detection.blend.stories import Stories
from gnn.text.clean import clean
from gnn.text.encoder import TextEncoder, choose_model
from gnn.text.tfidf import Tfidf
from gnn.vectors import unit_rows
from graphdb.errors import ModelError
from graphdb.graph import Graph
from graphdb.places import place_among
from graphdb.sql import sql

Matrix: TypeAlias = Any
"""A dense array or a sparse CSR array, of float32."""
Views = dict[str, Matrix]

_MOST_TOKENS = 64
_VOCABULARIES: dict[str, dict[str, Any]] = {
    "words": {"characters": (3, 5), "min_df": 1, "max_features": 60_000},
    "link_form": {"words": None, "characters": (2, 5), "max_features": 5_000},
    "author": {"words": (1, 1), "max_features": 5_000},
    "reply_words": {"words": (1, 1), "max_features": 10_000},
}


@dataclass
class Reader:
    """Turns articles into views. The first reading, of the labelled articles, fixes vocabularies and scales."""

    text_model: str
    device: str
    tfidf: dict[str, Tfidf] = field(default_factory=dict)
    frozen: dict[str, Any] = field(default_factory=dict)

    def read(self, stories: Stories, places: np.ndarray, vectors: Mapping[str, np.ndarray]) -> Views:
        """The views of these places among the stories asked for. `vectors` are further views, NaN where absent."""
        graph, rows = stories.graph, stories.rows[places]
        articles = stories.described(rows)
        measures = stories.measures(rows, articles)
        numbers = measures.views()
        columns = articles.select(["text", "slug", "host", "path", "headline"]).to_pydict()
        texts = {
            "words": [clean(f"{text} {slug}") for text, slug in zip(columns["text"], columns["slug"], strict=True)],
            "link_form": [_form(host + path) for host, path in zip(columns["host"], columns["path"], strict=True)],
            "author": [clean(text) if text else "" for text in measures.author_texts()],
            "reply_words": [clean(text) if text else "" for text in measures.reply_texts()],
        }
        views: Views = {name: self._standardised(name, values) for name, values in (numbers | dict(vectors)).items()}
        views |= {name: self._weighed(name, values) for name, values in texts.items()}
        views |= {
            name: self._bag(name, np.arange(len(rows)), articles[name], len(rows)) for name in ("source", "event")
        }
        views["citations"] = self._citations(graph, articles)
        if self.text_model == "auto":
            self.text_model = choose_model(columns["headline"]) if any(columns["headline"]) else "none"
        if self.text_model == "none":
            return views
        views["meaning"] = self._encode(graph, articles)
        views["taste"] = stories.tastes(places, partial(self._encode, graph), self._centre(views["meaning"]))
        return views | self._retold(stories, rows, views)

    def save(self) -> dict[str, bytes]:
        files = {f"{name}.tfidf.json": tfidf.save() for name, tfidf in self.tfidf.items()}
        return files | {"reader.json": json.dumps({"text_model": self.text_model, "frozen": self.frozen}).encode()}

    @classmethod
    def load(cls, files: Mapping[str, bytes], device: str) -> Self:
        tfidf = {name: Tfidf.load(files[f"{name}.tfidf.json"]) for name in _VOCABULARIES}
        return cls(device=device, tfidf=tfidf, **json.loads(files["reader.json"]))

    def _encode(self, graph: Graph, articles: pa.Table) -> np.ndarray:
        encoder = TextEncoder(
            self.text_model, device=self.device, cache_folder=graph.cache_folder, max_tokens=_MOST_TOKENS
        )
        return encoder.encode(map(clean, articles["headline"].to_pylist()))

    def _centre(self, meaning: np.ndarray) -> np.ndarray:
        centre = np.array(self.frozen.setdefault("centre", meaning.mean(axis=0, dtype=float).tolist()), np.float32)
        if len(centre) != meaning.shape[1]:
            raise ModelError(f"The text model {self.text_model} has changed since training. Train again.")
        return centre

    def _retold(self, stories: Stories, asked: np.ndarray, views: Views) -> Views:
        """Each article's meaning, style and replies, pooled with those of its retellings."""
        if not self.frozen["event"]:
            return {}
        stretches = stories.stretches
        compared = np.union1d(asked, np.flatnonzero(np.isin(stretches, stretches[asked]) & (stretches >= 0)))
        described = stories.described(compared)
        meaning, measures = self._encode(stories.graph, described), stories.measures(compared, described)
        found, rows = Retellings.find(meaning, stretches[compared]), np.searchsorted(compared, asked)
        weights, retold = found.weights[rows], np.isfinite(found.density[rows, :1])
        pooled = {"retold_meaning": unit_rows(views["meaning"] + 2 * (weights @ meaning)) * retold}
        for name, values in (("style", measures.style()), ("replies", measures.replies())):
            pooled[f"retold_{name}"] = (0.3 * views[name] + weights @ self._standardised(name, values)) * retold
        return pooled | {"retold": self._standardised("retold", found.density[rows])}

    def _standardised(self, name: str, values: np.ndarray) -> np.ndarray:
        """Columns centred and scaled so that rows have about unit length. An unknown value counts as typical."""
        if name not in self.frozen:
            known = np.ma.masked_invalid(values.astype(float))
            spreads = known.std(axis=0).filled(0)
            self.frozen[name] = [known.mean(axis=0).filled(0).tolist(), np.where(spreads > 1e-6, spreads, 0).tolist()]
        means, spreads = np.array(self.frozen[name])
        varied = spreads > 0
        scores = np.nan_to_num((values[:, varied] - means[varied]) / spreads[varied]).clip(-3, 3)
        return (scores / np.sqrt(max(varied.sum(), 1))).astype(np.float32)

    def _weighed(self, name: str, texts: list[str]) -> sparse.csr_array:
        if name not in self.tfidf:
            self.tfidf[name] = Tfidf(**_VOCABULARIES[name]).fit(texts)
        return sparse.csr_array(self.tfidf[name].transform(texts))

    def _bag(self, name: str, rows: np.ndarray, tokens: pa.ChunkedArray, size: int) -> sparse.csr_array:
        """Unit rows that say only which articles have a token in common, never what it is called."""
        if name not in self.frozen:
            self.frozen[name] = pc.unique(tokens).drop_null().to_pylist()
        columns = place_among(tokens, pa.array(self.frozen[name], pa.string()))
        weights, known = np.bincount(rows)[rows] ** -0.5, columns >= 0
        shape = (size, len(self.frozen[name]))
        return sparse.csr_array((weights[known], (rows[known], columns[known])), shape, np.float32)

    def _citations(self, graph: Graph, articles: pa.Table) -> sparse.csr_array:
        ties = sql(
            """WITH ties AS (SELECT source, 'to ' || target AS tie FROM citations
                             UNION ALL SELECT target, 'from ' || source FROM citations)
               SELECT place, tie FROM articles JOIN ties USING (source)""",
            citations=graph["citations"],
            articles=pa.table({"place": np.arange(len(articles)), "source": articles["source"]}),
        )
        return self._bag("citations", ties["place"].to_numpy(), ties["tie"], len(articles))


def _form(link: str) -> str:
    """A link without its words: `news.example/2020/big-story.html` becomes `w.w/0000/s.html`."""
    return re.sub(r"(w[-_])+w", "s", re.sub(r"[^\W\d_]+(?<!html)", "w", re.sub(r"\d", "0", link)))
