"""The articles of one graph as the views read them, prepared once for all the parts of a pass."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.blend.audience import Audience
from analytics.detection.blend.measures import Measures
from analytics.detection.blend.reactions import Reactions
from analytics.detection.blend.retellings import number_stretches
from gnn.text.articles import TITLE_AND_TEXT
from graphdb.graph import Graph
from graphdb.places import place_among
from graphdb.sql import sql

_MOST_CHARACTERS = 600
_FEWEST_TITLE_WORDS = 6
_ROWS_AT_ONCE = 20_000


def describe(articles: pa.Table) -> pa.Table:
    """Each article's `text`, its link's `host` and `path`, and a `headline` that borrows the path's words if short."""
    return sql(
        rf"""SELECT id, source, event, published_at, shown AS text, host, path, slug,
                    CASE WHEN len(string_split(shown, ' ')) < {_FEWEST_TITLE_WORDS}
                         THEN trim(shown || ' ' || slug) ELSE shown END AS headline
             FROM (SELECT *,
                       trim({TITLE_AND_TEXT}[:{_MOST_CHARACTERS}]) AS shown,
                       regexp_extract(lower(coalesce(url, '')), '^(?:\w+://)?([^/?#]{{0,100}})', 1) AS host,
                       regexp_extract(lower(coalesce(url, '')), '^(?:\w+://)?[^/?#]*([^?#]{{0,300}})', 1) AS path,
                       array_to_string(regexp_extract_all(replace(path, '_', '-'), '\b\pL+\b'), ' ') AS slug
                   FROM articles)""",
        articles=articles,
    )


class Stories:
    """`rows` are the articles asked for. All articles are numbered by their row in the graph's table."""

    def __init__(self, graph: Graph, audience: Audience, rows: np.ndarray) -> None:
        self.graph, self.rows, self.audience = graph, rows, audience
        self._articles, self._reactions = graph["articles"].combine_chunks(), Reactions(graph, audience)

    def parts(self) -> list[np.ndarray]:
        """Places in `rows`, few enough at a time to bound the views' memory, and with retellings together."""
        order = np.argsort(self.stretches[self.rows], kind="stable")
        return [order[start : start + _ROWS_AT_ONCE] for start in range(0, len(order), _ROWS_AT_ONCE)]

    def described(self, rows: np.ndarray) -> pa.Table:
        return describe(self._articles.take(rows))

    def measures(self, rows: np.ndarray, described: pa.Table) -> Measures:
        return Measures(self._reactions, rows, described)

    @cached_property
    def stretches(self) -> np.ndarray:
        """For each article of an event that was asked about, the set in which its retellings are sought; else -1."""
        events = place_among(self._articles["event"], self._articles["event"].take(self.rows).unique())
        rows, stretches = np.flatnonzero(events >= 0), np.full(len(events), -1)
        told = self.described(rows)
        order = pc.sort_indices(told, [("published_at", "ascending"), ("headline", "ascending")]).to_numpy()
        stretches[rows] = number_stretches(np.where(told["headline"].to_numpy() == "", -1, events[rows]), order)
        return stretches
