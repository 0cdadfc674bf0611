"""The pages about the graph as a whole."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.content import Content
from analytics.views.catalog import ID_COLUMNS, Catalog
from analytics.views.lists import top
from graphdb.errors import InputError
from ingest.sample.week import TELLTALE_SOURCE

MAPPED_NODES = 3_000
_BARS = 90
_STEPS = {"minute": 60, "10 minutes": 600, "hour": 3_600, "3 hours": 10_800, "12 hours": 43_200, "day": 86_400}
_STEPS |= {"week": 7 * 86_400, "30 days": 30 * 86_400, "year": 365 * 86_400}
_MAP_COLUMNS = {
    "stories": "title, outlook AS class",
    "sources": "coalesce(factuality, predicted_factuality, 'unknown') AS class",
    "accounts": "handle, if(risk IS NULL, 'unknown', if(risk >= 0.5, 'higher risk', 'lower risk')) AS class",
}


def overview(catalog: Catalog, rows: int = 6) -> Content:
    """What the graph holds, its activity over time, the top of each list, and the model's measured quality."""
    if (key := ("overview", rows)) not in catalog.remembered:
        step, activity = _activity(catalog)
        counted = ("articles", "sources", "users", "posts", "engagements", "clusters")
        summary = _model(catalog) | {name: catalog.counts[name] for name in counted} | {"activity_step": step}
        summary["synthetic"] = len(catalog.table("FROM sources WHERE source = $id", {"id": TELLTALE_SOURCE})) > 0
        tables = {name: top(catalog, name, rows) for name in ID_COLUMNS}
        # Nobody is put on show without a reason.
        tables["accounts"] = tables["accounts"].filter(pc.field("risk") > 0)
        catalog.remembered[key] = Content("overview", None, summary, {"activity": activity} | tables)
    return catalog.remembered[key]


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
        catalog.remembered[key] = Content(
            "map", None, {"nodes": nodes, "total": len(embeddings.ids)}, {"points": points}
        )
    return catalog.remembered[key]


def _principal_axes(vectors: np.ndarray) -> np.ndarray:
    if min(vectors.shape) < 2:
        return np.zeros((len(vectors), 2))
    centred = vectors.astype(float) - vectors.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T


def _activity(catalog: Catalog) -> tuple[str, pa.Table]:
    """Engagements in even steps of time, without the few stragglers that would flatten the rest."""
    [span] = catalog.table(
        """SELECT coalesce(min(minute) FILTER (share >= 0.002), 0) AS first,
                  coalesce(min(minute) FILTER (share >= 0.995), 0) AS last
           FROM (SELECT minute, sum(engagements) OVER (ORDER BY minute) / sum(engagements) OVER () AS share
                 FROM activity)"""
    ).to_pylist()
    first, last = span.values()
    name = next((name for name, seconds in _STEPS.items() if (last - first) / seconds <= _BARS), "year")
    return name, catalog.table(
        """SELECT to_timestamp(floor(minute / $step) * $step) AS time,
                  outlook AS verdict, sum(engagements)::BIGINT AS engagements
           FROM activity WHERE minute BETWEEN $first - $step AND $last + $step
           GROUP BY ALL ORDER BY ALL""",
        {"step": _STEPS[name], "first": first, "last": last},
    )


def _model(catalog: Catalog) -> dict[str, Any]:
    trainings = [run for run in catalog.runs if run.kind == "train" and run.task in ("fake", "rumour", "veracity")]
    trained = max(trainings, key=lambda run: (run.task == "fake", run.number), default=None)
    if trained is None:
        return {"model": None}
    scorings = [run for run in catalog.runs if run.kind == "score" and run.model_run == trained.id]
    current = any(run.data_version >= catalog.state.data_version for run in scorings)
    quality = {name: trained.metrics.get(name) for name in ("auc", "macro_f1", "calibration_error")}
    facts = {"model": trained.model, "task": trained.task, "trained_at": trained.created_at}
    return facts | quality | {"labels": trained.metrics.get("labels"), "scores_are_current": current}
