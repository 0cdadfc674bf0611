"""The ranked table of clusters."""

import logging

import pyarrow as pa

from analytics.freshness import is_current
from graphdb.graph import Graph
from graphdb.runs import Run, active_run
from graphdb.sql import sql
from graphdb.store import Store

log = logging.getLogger("newsgraph")

_TASK = "cluster"


def rank_clusters(store: Store, *, limit: int | None = None, window: int | None = None) -> pa.Table:
    """Every cluster with its `members`, the strongest first. Without a `window`, several are searched."""
    if not is_current(store, _TASK) or _last_window(store) != window:
        _search(store, window)
    with store.reading():
        clusters, members = store.read("clusters"), store.read("members")
    if not len(clusters):
        log.info("No accounts act together more than chance allows. Only shares with an account and a time count.")
    ranked = sql(
        """SELECT id, rank, size, score, bursts, kinds, seconds, first_at, last_at, members
           FROM clusters JOIN (SELECT cluster AS id, list("user" ORDER BY score DESC, "user") AS members
                               FROM members GROUP BY ALL) USING (id)
           ORDER BY rank""",
        clusters=clusters,
        members=members,
    )
    return ranked[:limit]


def refresh_clusters(store: Store) -> None:
    """Search again, with the window that was last chosen, if the clusters are missing or older than the data."""
    if not is_current(store, _TASK):
        _search(store, _last_window(store))


def cluster_members(store: Store, graph: Graph) -> pa.Table:
    """The rows of `members`: as stored if they are current, and otherwise found without being written."""
    return store.read("members") if is_current(store, _TASK) else _find(graph, _last_window(store))["members"]


def _last_window(store: Store) -> int | None:
    run = active_run(store, _TASK, "score")
    return run.settings["window"] if run else None


def _find(graph: Graph, window: int | None) -> dict[str, pa.Table]:
    from analytics.coordination.clusters import WINDOWS, find_clusters
    from analytics.coordination.shares import check_window

    return find_clusters(graph, WINDOWS if window is None else [check_window(window)])


def _search(store: Store, window: int | None) -> None:
    data_version = store.state().data_version
    results = _find(Graph(store), window)
    metrics = {"clusters": len(results["clusters"]), "accounts": len(results["members"])}
    store.write_results(Run("score", _TASK, "bursts", data_version, {"window": window}, metrics), results)
