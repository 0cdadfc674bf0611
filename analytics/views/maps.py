"""The embeddings as a map."""

import numpy as np
import pyarrow as pa

from analytics.content import Content
from analytics.views.catalog import ID_COLUMNS, Catalog
from graphdb.errors import InputError

MAPPED_NODES = 3_000
_MAP_COLUMNS = {
    "stories": "title, outlook AS class",
    "sources": "coalesce(factuality, predicted_factuality, 'unknown') AS class",
    "accounts": "handle, if(risk IS NULL, 'unknown', if(risk >= 0.5, 'higher risk', 'lower risk')) AS class",
}


def embedding_map(catalog: Catalog, nodes: str = "stories") -> Content:
    """`points` on the two main axes of the embeddings; of a large graph, an even sample."""
    if nodes not in _MAP_COLUMNS:
        raise InputError(f"There is no map of '{nodes}'. Choose from {', '.join(_MAP_COLUMNS)}.")
    if (key := ("map", nodes)) not in catalog.remembered:
        embeddings, id = catalog.embeddings[nodes], ID_COLUMNS[nodes]
        chosen = np.random.default_rng(0).permutation(len(embeddings.ids))[:MAPPED_NODES]
        x, y = _principal_axes(embeddings.vectors[chosen]).round(3).T
        points = catalog.table(
            f"SELECT {id}, {_MAP_COLUMNS[nodes]}, x, y FROM {nodes} JOIN points ON {id} = id ORDER BY id",
            points=pa.table({"id": embeddings.ids.take(chosen), "x": x, "y": y}),
        )
        summary = {"nodes": nodes, "total": len(embeddings.ids)}
        catalog.remembered[key] = Content("map", None, summary, {"points": points})
    return catalog.remembered[key]


def _principal_axes(vectors: np.ndarray) -> np.ndarray:
    if min(vectors.shape) < 2:
        return np.zeros((len(vectors), 2))
    centred = vectors.astype(float) - vectors.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
