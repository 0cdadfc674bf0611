"""Links between outlets that the same accounts share or follow."""

from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from scipy import sparse

from graphdb.graph import Graph
from graphdb.sql import sql

_MOST_PAIRS = 3_000_000
_PEERS = 10

_found: WeakKeyDictionary[Graph, pa.Table] = WeakKeyDictionary()
"""Both tasks, and every fold of an evaluation, ask about the same graph."""


def common_sharers(graph: Graph) -> pa.Table:
    """Rows of `source`, `target` and `weight`: each outlet's nearest by the cosine of who shares or follows them.

    The accounts that span most outlets say least about any, and are dropped where the pairs would be too many.
    """
    if graph not in _found:
        _found[graph] = _nearest(graph)
    return _found[graph]


def _nearest(graph: Graph) -> pa.Table:
    published = graph.select("articles", ["id", "source"]).drop_null()
    engagements = graph.select("engagements", ["user", "article", "stance"], article=published["id"])
    readers = sql(
        """SELECT "user", source FROM engagements JOIN published ON article = id WHERE stance IS DISTINCT FROM 'deny'
           UNION ALL SELECT "user", target FROM source_follows""",
        published=published,
        engagements=engagements,
        source_follows=graph["source_follows"],
    )
    users, outlets = (readers[name].combine_chunks().dictionary_encode() for name in ("user", "source"))
    ends = users.indices.to_numpy(), outlets.indices.to_numpy()
    reads = sparse.csr_array((np.ones(len(readers), bool), ends), (len(users.dictionary), len(outlets.dictionary)))
    reads = reads.astype(np.int32)
    narrow = reads[_narrow(np.diff(reads.indptr))]
    common = (narrow.T @ narrow).tocoo()
    sizes = reads.sum(axis=0, dtype=np.int64)
    cosines = common.data / np.sqrt(sizes[common.row] * sizes[common.col])
    nearest = sql(
        "FROM pairs WHERE source <> target QUALIFY rank() OVER (PARTITION BY source ORDER BY weight DESC) <= $peers",
        {"peers": _PEERS},
        pairs=pa.table({"source": common.row, "target": common.col, "weight": cosines}),
    )
    names = {end: outlets.dictionary.take(nearest[end]) for end in ("source", "target")}
    return pa.table(names | {"weight": nearest["weight"]})


def _narrow(spans: np.ndarray) -> np.ndarray:
    """The accounts that read several outlets, up to the widest span at which their pairs are few enough."""
    accounts = np.bincount(spans, minlength=2)
    accounts[:2] = 0
    pairs_up_to = np.cumsum(accounts * np.arange(len(accounts)) ** 2)
    return np.flatnonzero((spans > 1) & (pairs_up_to[spans] <= _MOST_PAIRS))
