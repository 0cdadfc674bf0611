"""Which members of a cluster acted together most."""

import pyarrow as pa

from graphdb.sql import sql

_TIES_KEPT = 5
_PARTNERS_COMPARED = 50


def strongest_ties(shared: pa.Table, members: pa.Table) -> pa.Table:
    """Each member's strongest ties. In a large cluster it is compared with only some members, to bound the work."""
    visits = sql(
        """SELECT cluster, burst, "user", place
           FROM shared JOIN (SELECT "user", cluster, row_number() OVER (PARTITION BY cluster ORDER BY "user") AS place
                             FROM members) USING ("user", cluster)""",
        shared=shared,
        members=members,
    )
    return sql(
        """WITH partners AS (SELECT *, unnest([place // $compared, place // $compared + 1]) AS block FROM visits),
                met AS (SELECT a."user", b."user" AS target, a.cluster, count(DISTINCT a.burst) AS bursts
                        FROM partners a JOIN partners b USING (cluster, burst, block)
                        WHERE a."user" <> b."user" GROUP BY ALL)
           SELECT DISTINCT least("user", target) AS "user", greatest("user", target) AS target, cluster, bursts
           FROM (FROM met QUALIFY row_number() OVER (PARTITION BY cluster, "user"
                                                     ORDER BY bursts DESC, md5("user" || target)) <= $kept)""",
        {"compared": _PARTNERS_COMPARED // 2, "kept": _TIES_KEPT},
        visits=visits,
    )
