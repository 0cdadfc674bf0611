"""The page about the graph as a whole."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from analytics.content import Content
from analytics.detection.registry import ARTICLE_TASKS
from analytics.views.catalog import ID_COLUMNS, Catalog
from analytics.views.lists import top
from ingest.sample.week import TELLTALE_SOURCE

_BARS = 90
_HOUR, _DAY = 3_600, 86_400
_STEPS = {
    "minute": 60,
    "10 minutes": 600,
    "hour": _HOUR,
    "3 hours": 3 * _HOUR,
    "12 hours": 12 * _HOUR,
    "day": _DAY,
    "week": 7 * _DAY,
    "30 days": 30 * _DAY,
    "year": 365 * _DAY,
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
    """That of the task `fake`, or else the latest that judges articles."""
    trainings = [run for run in catalog.runs if run.kind == "train" and run.task in ARTICLE_TASKS]
    trained = max(trainings, key=lambda run: (run.task == "fake", run.number), default=None)
    if trained is None:
        return {"model": None}
    scorings = [run for run in catalog.runs if run.kind == "score" and run.model_run == trained.id]
    current = any(run.data_version >= catalog.state.data_version for run in scorings)
    quality = {name: trained.metrics.get(name) for name in ("auc", "macro_f1", "calibration_error")}
    facts = {"model": trained.model, "task": trained.task, "trained_at": trained.created_at}
    return facts | quality | {"labels": trained.metrics.get("labels"), "scores_are_current": current}
