"""Articles as the model sees them: one matrix for each view, in which a row of zeros means no evidence."""

import re

import numpy as np
import pyarrow as pa
from scipy import sparse

from analytics.detection.blend.kernels import present
from analytics.detection.blend.matrices import Views
from analytics.detection.blend.measures import Measures
from analytics.detection.blend.retellings import Retellings
from analytics.detection.blend.scales import Scales
from analytics.detection.blend.stories import Stories
from analytics.detection.blend.tastes import Tastes
from gnn.text.clean import clean
from gnn.text.encoder import TextEncoder
from gnn.vectors import unit_rows
from graphdb.sql import sql

_MOST_TOKENS = 64
# In the pooled views, what an article's own values count for beside those of its retellings.
_OWN_MEANING, _OWN_MEASURES = 0.5, 0.3


class Reader:
    """Reads the views of `stories`, a part at a time. `fang` holds their FANG vectors, if the model has any."""

    def __init__(self, stories: Stories, fang: np.ndarray | None, scales: Scales, device: str) -> None:
        self._stories, self._fang, self._scales, self._device = stories, fang, scales, device
        self._tastes: Tastes | None = None

    def read(self, places: np.ndarray) -> Views:
        """The views of these places among the stories asked for."""
        rows, scales = self._stories.rows[places], self._scales
        articles = self._stories.described(rows)
        measures = self._stories.measures(rows, articles)
        users = self._stories.audience.unit_rows(rows)
        numbers = measures.views()
        if self._fang is not None:
            # FANG has nothing to say of an article that nobody engaged with.
            numbers["fang"] = np.where(present(users)[:, None], self._fang[places], np.nan)

        views: Views = {view: scales.standardised(view, values) for view, values in numbers.items()}
        views |= {view: scales.weighed(view, texts) for view, texts in _texts(articles, measures).items()}
        for view in ("source", "event"):
            views[view] = scales.bag(view, np.arange(len(rows)), articles[view], len(rows))
        views["citations"] = self._citations(articles)
        if scales.has_text_model(articles["headline"].to_pylist()):
            views["meaning"] = self._encode(articles)
            self._tastes = self._tastes or Tastes(self._stories, self._encode, scales.centre(views["meaning"]))
            views["taste"] = self._tastes.of(places)
            if scales.knows_events:
                views |= self._retold(rows, views)
        return views | {"users": users}

    def _encode(self, articles: pa.Table) -> np.ndarray:
        folder = self._stories.graph.cache_folder
        encoder = TextEncoder(
            self._scales.text_model, device=self._device, cache_folder=folder, max_tokens=_MOST_TOKENS
        )
        return encoder.encode(map(clean, articles["headline"].to_pylist()))

    def _retold(self, asked: np.ndarray, views: Views) -> Views:
        """Each article's meaning, style and replies, pooled with those of its retellings."""
        stretches = self._stories.stretches
        compared = np.union1d(asked, np.flatnonzero(np.isin(stretches, stretches[asked]) & (stretches >= 0)))
        described = self._stories.described(compared)
        meaning, measures = self._encode(described), self._stories.measures(compared, described)
        found = Retellings.find(meaning, stretches[compared])
        rows = np.searchsorted(compared, asked)
        weights, density = found.weights[rows], found.density[rows]
        is_compared = np.isfinite(density[:, :1])

        pooled = {"retold_meaning": unit_rows(_OWN_MEANING * views["meaning"] + weights @ meaning) * is_compared}
        for view, values in (("style", measures.style()), ("replies", measures.replies())):
            theirs = weights @ self._scales.standardised(view, values)
            pooled[f"retold_{view}"] = (_OWN_MEASURES * views[view] + theirs) * is_compared
        return pooled | {"retold": self._scales.standardised("retold", density)}

    def _citations(self, articles: pa.Table) -> sparse.csr_array:
        ties = sql(
            """WITH ties AS (SELECT source, 'to ' || target AS tie FROM citations
                             UNION ALL SELECT target, 'from ' || source FROM citations)
               SELECT place, tie FROM articles JOIN ties USING (source)""",
            citations=self._stories.graph["citations"],
            articles=pa.table({"place": np.arange(len(articles)), "source": articles["source"]}),
        )
        return self._scales.bag("citations", ties["place"].to_numpy(), ties["tie"], len(articles))


def _texts(articles: pa.Table, measures: Measures) -> dict[str, list[str]]:
    """The texts of the views that count words or characters."""
    texts, slugs, hosts, paths = (articles[name].to_pylist() for name in ("text", "slug", "host", "path"))
    return {
        "words": [clean(f"{text} {slug}") for text, slug in zip(texts, slugs, strict=True)],
        "link_form": [_form(host + path) for host, path in zip(hosts, paths, strict=True)],
        "author": [clean(text) if text else "" for text in measures.author_texts()],
        "reply_words": [clean(text) if text else "" for text in measures.reply_texts()],
    }


def _form(link: str) -> str:
    """A link without its words: `news.example/2020/big-story.html` becomes `w.w/0000/s.html`."""
    without_words = re.sub(r"[^\W\d_]+(?<!html)", "w", re.sub(r"\d", "0", link))
    return re.sub(r"(w[-_])+w", "s", without_words)
