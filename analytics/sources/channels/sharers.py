"""Links between outlets that the same accounts share or follow."""

from weakref import WeakKeyDictionary

import pyarrow as pa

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
    return sql(
        """WITH readers AS (
               SELECT "user", source FROM engagements JOIN published ON article = id
               WHERE stance IS DISTINCT FROM 'deny'
               UNION SELECT "user", target FROM source_follows),
           spans AS (SELECT "user", count(*) AS span FROM readers GROUP BY ALL HAVING span > 1),
           narrow AS (FROM spans QUALIFY sum(span * span) OVER (ORDER BY span) <= $pairs),
           kept AS (FROM readers SEMI JOIN narrow USING ("user")),
           sizes AS (SELECT source, count(*) AS size FROM readers GROUP BY ALL),
           pairs AS (SELECT a.source, b.source AS target, count(*) AS common
                     FROM kept a JOIN kept b ON a."user" = b."user" AND a.source <> b.source GROUP BY ALL)
           SELECT pairs.source, target, common / sqrt(a.size * b.size) AS weight
           FROM pairs JOIN sizes a ON pairs.source = a.source JOIN sizes b ON target = b.source
           QUALIFY rank() OVER (PARTITION BY pairs.source ORDER BY weight DESC) <= $peers""",
        {"pairs": _MOST_PAIRS, "peers": _PEERS},
        published=published,
        engagements=graph.select("engagements", ["user", "article", "stance"], article=published["id"]),
        source_follows=graph["source_follows"],
    )
