"""Clusters as the rows that are written back."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
import pyarrow as pa

from analytics.coordination.groups import find_groups
from analytics.coordination.membership import Verdict
from analytics.coordination.shares import Shares
from analytics.coordination.ties import strongest_ties
from graphdb.graph import Graph
from graphdb.memory import release_memory
from graphdb.progress import step
from graphdb.schema import TABLES
from graphdb.sql import sql

WINDOWS = (10, 40, 160, 640)
"""Seconds. Each is searched, so that a tight ring stands out of a crowd and a slow one is still found."""

_TABLES = ("clusters", "members", "cluster_shares", "ties")
_HALF_A_MINUTE = 30


def find_clusters(graph: Graph, windows: Sequence[int] = WINDOWS) -> dict[str, pa.Table]:
    """The rows of `clusters`, `members`, `cluster_shares` and `ties`."""
    with step("Finding what each post shares"):
        shares = Shares(graph)
    release_memory()
    if not ((shares.time + shares.origin) % 60).any():
        # Times are in whole minutes, so a shorter window would take a minute's shares for one second's.
        windows = sorted({max(window, _HALF_A_MINUTE) for window in windows})
    if not (groups := find_groups(shares, windows)):
        return {name: TABLES[name].arrow_schema().empty_table() for name in _TABLES}
    names = pa.array([_name(shares.ids.take(group.bursts.members)) for group in groups])
    scores = np.array([group.margin for group in groups]) / np.log(10)
    found = pa.table({"id": names, "rank": np.arange(len(groups)) + 1, "score": scores.round(1)})
    accounts = pa.table(
        {
            "user": shares.ids.take(np.concatenate([group.bursts.members for group in groups])),
            "cluster": names.take(np.repeat(np.arange(len(groups)), [len(group.evidence) for group in groups])),
            "score": (np.concatenate([group.evidence for group in groups]) / np.log(10)).round(1),
        }
    )
    shared = _shared(shares, groups, names)
    members = sql(
        'FROM accounts NATURAL JOIN (SELECT "user", cluster, count(*) AS bursts FROM shared GROUP BY ALL)',
        accounts=accounts,
        shared=shared,
    )
    tables = (_summaries(found, members, shared), members, shared, strongest_ties(shared, members))
    return {
        name: rows.select(TABLES[name].names()).cast(TABLES[name].arrow_schema())
        for name, rows in zip(_TABLES, tables, strict=True)
    }


def _name(members: pa.Array) -> str:
    """The same accounts get the same id in every run."""
    return "cluster-" + sha256("\n".join(members.to_pylist()).encode()).hexdigest()[:10]


def _shared(shares: Shares, groups: list[Verdict], names: pa.Array) -> pa.Table:
    """The members' shares in bursts of two or more. The same posts make one burst, however many things they share."""
    parts = []
    for number, bursts in enumerate(group.bursts for group in groups):
        shown = bursts.by_member & (bursts.present >= 2)[bursts.burst]
        parts.append(np.stack([bursts.place[shown], bursts.burst[shown], np.full(shown.sum(), number)]))
    places, burst, cluster = np.concatenate(parts, axis=1)
    visits = shares.describe(places)
    for name, column in (("cluster", names.take(cluster)), ("found", burst), ("kind_order", shares.kind[places])):
        visits = visits.append_column(name, pa.array(column))
    return sql(
        """WITH bursts AS (
               SELECT cluster, found, min(kind_order) AS kind_order, min(created_at) AS start, count(*) AS size,
                      first(item ORDER BY created_at, "user", item) AS item
               FROM visits GROUP BY ALL),
           fullest AS (
               SELECT * EXCLUDE (item), bursts.item FROM visits JOIN bursts USING (cluster, found, kind_order)
               QUALIFY row_number() OVER (PARTITION BY cluster, "user", post_id, created_at
                                          ORDER BY size DESC, kind_order, bursts.item) = 1),
           joint AS (FROM fullest QUALIFY count(*) OVER (PARTITION BY cluster, found) > 1)
           SELECT *, dense_rank() OVER (PARTITION BY cluster ORDER BY start, kind_order, item, found) AS burst
           FROM joint""",
        visits=visits,
    )


def _summaries(found: pa.Table, members: pa.Table, shared: pa.Table) -> pa.Table:
    return sql(
        """WITH bursts AS (SELECT cluster AS id, burst, kind, min(created_at) AS start, max(created_at) AS "end"
                           FROM shared GROUP BY ALL)
           FROM found
           JOIN (SELECT cluster AS id, count(*) AS size FROM members GROUP BY ALL) USING (id)
           JOIN (SELECT id, count(*) AS bursts, list(DISTINCT kind ORDER BY kind) AS kinds,
                        median(epoch("end") - epoch(start)) AS seconds, min(start) AS first_at, max("end") AS last_at
                 FROM bursts GROUP BY ALL) USING (id)""",
        found=found,
        members=members,
        shared=shared,
    )
