"""The articles of one graph as the views read them, prepared once for all the parts of a pass."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.blend.audience import Audience
from analytics.detection.blend.measures import Measures
from analytics.detection.blend.reactions import Reactions
from analytics.detection.blend.retellings import number_stretches
from gnn.arrays import allocate
from gnn.vectors import unit_rows
from graphdb.graph import Graph
from graphdb.places import place_among
from graphdb.sql import sql

_MOST_CHARACTERS = 600
_FEWEST_TITLE_WORDS = 6
_ROWS_AT_ONCE, _COLUMNS_AT_ONCE = 20_000, 32


def describe(articles: pa.Table) -> pa.Table:
    """Each article's `text`, its link's `host` and `path`, and a `headline` that borrows the path's words if short."""
    return sql(
        rf"""SELECT id, source, event, published_at, shown AS text, host, path, slug,
                    CASE WHEN len(string_split(shown, ' ')) < {_FEWEST_TITLE_WORDS}
                         THEN trim(shown || ' ' || slug) ELSE shown END AS headline
             FROM (SELECT *,
                       trim((CASE WHEN starts_with(text, title) THEN text ELSE concat_ws(' ', title, text) END)
                            [:{_MOST_CHARACTERS}]) AS shown,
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
        self._walk: tuple[np.ndarray, np.ndarray] | None = None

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

    def tastes(self, places: np.ndarray, encode: Callable[[pa.Table], np.ndarray], centre: np.ndarray) -> np.ndarray:
        """For these places in `rows`, what the other stories of each audience say, and those of their audiences."""
        if self._walk is None:
            first, second, reached = self.audience.walk(self.rows)
            # This is the largest array of a pass, so it is filled and changed in place.
            others = allocate((len(reached), len(centre)), np.float32, self.graph.cache_folder)
            for start in range(0, len(reached), _ROWS_AT_ONCE):
                meaning = encode(self.described(reached[start : start + _ROWS_AT_ONCE]))
                others[start : start + _ROWS_AT_ONCE] = meaning - centre * meaning.any(axis=1, keepdims=True)
            for start in range(0, len(centre), _COLUMNS_AT_ONCE):
                others[:, start : start + _COLUMNS_AT_ONCE] += second @ others[:, start : start + _COLUMNS_AT_ONCE]
            self._walk = first, others
        first, others = self._walk
        return unit_rows(first[places] @ others)
