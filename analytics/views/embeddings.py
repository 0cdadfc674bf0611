"""The embeddings of one kind of node, to find the nearest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from analytics.arrays import as_rows
from gnn.vectors import unit_rows


@dataclass(frozen=True)
class Embeddings:
    """Sorted ids, and their vectors at unit length."""

    ids: pa.Array
    vectors: np.ndarray

    @classmethod
    def of(cls, nodes: pa.Table) -> Self:
        nodes = nodes.select(["id", "embedding"]).drop_null().sort_by("id")
        vectors = unit_rows(as_rows(nodes["embedding"])) if len(nodes) else np.empty((0, 1), np.float32)
        return cls(nodes["id"].combine_chunks(), vectors)

    def nearest(self, id: str, count: int) -> pa.Table:
        """The `id` and cosine `similarity` of the nearest other nodes. One without an embedding has none."""
        place = self.ids.index(id).as_py()
        cosines = self.vectors @ self.vectors[place] if place >= 0 else np.empty(0)
        near = np.argpartition(-cosines, count)[: count + 1] if len(cosines) > count else np.arange(len(cosines))
        near = near[near != place][:count]
        return pa.table({"id": self.ids.take(near), "similarity": cosines[near].astype(float)})
