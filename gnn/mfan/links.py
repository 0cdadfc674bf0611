"""Hidden links: each node's most alike others of its kind, found a block at a time.

Up to `LEAF` nodes the search is exact. More are first halved, again and again, across the direction in which they
differ most, so the work grows as n log n, and a link between two halves is missed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gnn.mfan.settings import LinkSettings
from gnn.mfan.social import Social

LEAF = 8192
_ROWS_PER_BLOCK = 256
_SAMPLE, _POWER_STEPS = 1024, 8
# Whole numbers this small multiply exactly in float32, so a cosine is the same in every block and on every machine.
# Times `LEAF`, their products still fit an int32.
_GRID = 400


@dataclass(frozen=True)
class Links:
    """Each of `nodes` resembles the node at the same place in `targets`."""

    nodes: np.ndarray
    targets: np.ndarray
    cosines: np.ndarray

    @classmethod
    def joined(cls, parts: list["Links"]) -> "Links":
        empty = (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))
        columns = zip(empty, *((part.nodes, part.targets, part.cosines) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


class LinkFinder:
    """Finds the links of just the nodes asked for, which are those that a search for all would give them."""

    def __init__(self, social: Social, vectors: np.ndarray, settings: LinkSettings) -> None:
        self._vectors, self._settings = vectors, settings
        # NumPy compares float16 slowly, so the bits are read as integers.
        with_text = vectors.view(np.uint16).max(axis=1) > 0
        kinds = (kind.start + np.flatnonzero(with_text[kind]) for kind in social.kinds.values())
        self._leaves = [leaf for nodes in kinds for leaf in self._halved(nodes) if len(leaf) > 1]

    def find(self, nodes: np.ndarray) -> Links:
        wanted = np.zeros(len(self._vectors), bool)
        wanted[nodes] = True
        return Links.joined([links for leaf in self._leaves for links in self._within(leaf, wanted[leaf])])

    def _halved(self, nodes: np.ndarray) -> Iterator[np.ndarray]:
        if len(nodes) <= LEAF:
            yield np.sort(nodes)
            return
        # Nodes are numbered by a digest, so the first are a fair sample.
        sample = self._on_grid(np.sort(nodes)[:_SAMPLE]).astype(float)
        sample -= sample.mean(axis=0)
        direction = sample[0]
        for _ in range(_POWER_STEPS):
            direction = sample @ direction @ sample
            direction /= max(np.linalg.norm(direction), 1e-9)
        direction = np.rint(_GRID * direction).astype(np.float32)
        along = [self._on_grid(nodes[start : start + LEAF]) @ direction for start in range(0, len(nodes), LEAF)]
        for half in np.array_split(nodes[np.lexsort((nodes, np.concatenate(along)))], 2):
            yield from self._halved(half)

    def _within(self, leaf: np.ndarray, wanted: np.ndarray) -> Iterator[Links]:
        if not wanted.any():
            return
        vectors = self._on_grid(leaf)
        asked = np.flatnonzero(wanted)
        cap = min(self._settings.link_cap, len(leaf) - 1)
        lengths = np.linalg.norm(vectors, axis=1)
        for start in range(0, len(asked), _ROWS_PER_BLOCK):
            rows = asked[start : start + _ROWS_PER_BLOCK]
            # The place rides in the low bits: it breaks ties, and comes out of the partition with its product.
            keys = (vectors[rows] @ vectors.T).astype(np.int32)
            keys *= LEAF
            keys += np.arange(len(leaf), dtype=np.int32)
            keys[np.arange(len(rows)), rows] = np.iinfo(np.int32).min
            keys.partition(-cap, axis=1)
            products, columns = np.divmod(np.sort(keys[:, -cap:], axis=1), LEAF)
            cosines = np.minimum(products / lengths[rows, None] / lengths[columns], 1).round(6).astype(np.float32)
            close = cosines >= self._settings.link_threshold
            yield Links(leaf[rows[close.nonzero()[0]]], leaf[columns[close]], cosines[close])

    def _on_grid(self, nodes: np.ndarray) -> np.ndarray:
        vectors = self._vectors[nodes].astype(np.float32)
        return np.rint(vectors * (_GRID / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)))
