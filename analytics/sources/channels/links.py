"""Where an outlet lies among the others: by shared audience, citations and common sharers."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from analytics.sources.channels.channel import Channel
from analytics.sources.channels.sharers import common_sharers
from graphdb.graph import Graph
from graphdb.places import place_among

_STEPS = 20
_DECAY = 0.95
_FLATTENING = 0.4
"""The power that lets far outlets count beside near ones."""
_WORK = 150_000_000
"""Links and outlets, times columns. Past it, anchors share columns, which bounds time and memory."""
_COLUMNS_AT_ONCE = 32


class Links:
    """The undirected graph of outlets. No rating enters it, so it can be built over tested outlets too."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._ids = graph.select("sources", ["id"])["id"]

    def counts(self, ids: pa.Array) -> Channel:
        """How many links of each kind enter and leave each outlet that has any."""
        degrees = np.column_stack([(edges > 0).sum(axis=axis) for edges in self._kinds for axis in (0, 1)])
        degrees = degrees[place_among(ids, self._ids)]
        rows = np.flatnonzero(degrees.any(axis=1))
        return Channel(rows, np.log1p(degrees[rows], dtype=np.float32), np.zeros(len(rows), int))

    def anchors(self, rated: pa.Array) -> pa.Table:
        """Rows of `id` and `column`: the rated outlets to measure from, each alone in its column if work allows."""
        degrees = self._degrees[place_among(rated, self._ids)]
        linked = np.argsort(-degrees, kind="stable")[: np.count_nonzero(degrees)]
        columns = max(_WORK // max(self._edges.nnz + np.count_nonzero(self._degrees), 1), _COLUMNS_AT_ONCE)
        return pa.table({"id": rated.take(linked), "column": np.arange(len(linked)) % columns})

    def position(self, ids: pa.Array, anchors: pa.Table) -> Channel:
        """Each outlet as a unit vector of how strongly the anchors reach it.

        An SVM over these vectors propagates the anchors' ratings, with weights that it learns.
        """
        reach = self.reach(ids, anchors)
        np.power(reach, _FLATTENING, out=reach)
        lengths = np.sqrt(np.einsum("ij,ij->i", reach, reach))
        rows = np.flatnonzero(lengths)
        degrees = self._degrees[place_among(ids, self._ids)[rows]]
        return Channel(rows, reach[rows] / lengths[rows, None], degrees, comparable=True)

    def reach(self, ids: pa.Array, anchors: pa.Table) -> np.ndarray:
        """The sum over k of (decay * S)^k between outlets and anchors, for the normalised adjacency S.

        An anchor does not reach itself, so that it looks as it would without a rating.
        """
        used = np.flatnonzero(self._degrees)
        edges = self._edges[used][:, used]
        scale = sparse.diags_array(edges.sum(axis=1) ** -0.5)
        spread = (_DECAY * scale @ edges @ scale).astype(np.float32).tocsr()

        targets = place_among(ids, self._ids.take(used))
        starts = place_among(anchors["id"], self._ids.take(used))
        columns = anchors["column"].to_numpy()
        reach = np.zeros((len(ids), columns.max() + 1), np.float32)
        if not len(linked := np.flatnonzero(targets >= 0)):
            return reach
        for first in range(0, reach.shape[1], _COLUMNS_AT_ONCE):
            block = reach[:, first : first + _COLUMNS_AT_ONCE]
            inside = (starts >= 0) & (columns >= first) & (columns < first + _COLUMNS_AT_ONCE)
            block[linked] = _walk(spread, starts[inside], columns[inside] - first, block.shape[1])[targets[linked]]
        return reach

    @cached_property
    def _kinds(self) -> list[sparse.csr_array]:
        """For each kind, the directed edges, whose weights average 1."""
        tables = self._graph["audiences"], self._graph["citations"], common_sharers(self._graph)
        return [self._matrix(rows) for rows in tables]

    @cached_property
    def _edges(self) -> sparse.csr_array:
        first, *others = self._kinds
        directed = sum(others, first)
        return (directed + directed.T).tocsr()

    @cached_property
    def _degrees(self) -> np.ndarray:
        return np.diff(self._edges.indptr)

    def _matrix(self, rows: pa.Table) -> sparse.csr_array:
        start, end = place_among(rows["source"], self._ids), place_among(rows["target"], self._ids)
        weights = rows["weight"].fill_null(np.nan).to_numpy()
        # A link without a weight is NaN, and is kept.
        kept = (start != end) & (start >= 0) & (end >= 0) & ~(weights <= 0)
        weights = np.log1p(weights[kept])
        given = np.isfinite(weights)
        weights = np.where(given, weights / (weights[given].mean() if given.any() else 1), 1)
        return sparse.csr_array((weights, (start[kept], end[kept])), (len(self._ids), len(self._ids)))


def _walk(spread: sparse.csr_array, starts: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
    """[outlets, width]: all that has arrived over the steps of a walk from each start, in that start's column."""
    mass = np.zeros((spread.shape[0], width), np.float32)
    for _ in range(_STEPS):
        mass[starts, columns] += 1
        mass = spread @ mass
    mass[starts, columns] = 0
    return mass
