"""Fitting one detector, for `train` and for each fold of `evaluate` alike."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pkgutil import resolve_name
from typing import Any

import pyarrow as pa

from analytics.detection.registry import find_model, find_task, new_detector
from analytics.detection.task import Task
from gnn.detector import Detector
from gnn.ranks.graph import SharedGraph
from gnn.ranks.jobs import leading, together
from graphdb.errors import ModelError
from graphdb.graph import Graph
from graphdb.store import Store

FEWEST_LABELS = 5
"""For each of at least two classes."""


@dataclass(frozen=True)
class Lesson:
    """All that one fit may learn from."""

    store: Store
    task: Task
    graph: Graph
    labels: pa.Table
    """Rows of `id` and `label`, and `validation` where a given split has such a part."""
    held_out: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))
    """The ids that will be tested. Whatever else a model takes from `store` must leave them out."""
    cut: datetime | None = None
    """Likewise for everything dated later than this. `graph` has been cut already."""


def missing_labels(task: Task, labels: pa.Table) -> str | None:
    """What these labels lack for training and how to supply it, or nothing if they will do."""
    counts = Counter(labels["label"].to_pylist())
    if sum(count >= FEWEST_LABELS for count in counts.values()) >= 2:
        return None
    found = ", ".join(f"{counts[name]:,} {name}" for name in task.classes) if counts else "none"
    classes = "each class" if len(task.classes) == 2 else "each of two classes"
    return (
        f"The task {task.name} needs at least {FEWEST_LABELS} labelled {task.table} of {classes}, "
        f"and there are {found}. {task.how_to_label}"
    )


def fit(
    lesson: Lesson,
    model: str,
    settings: Mapping[str, Any] | None = None,
    *,
    seed: int = 0,
    device: str = "auto",
    shared: bool = False,
) -> tuple[Detector, dict[str, Any]]:
    """A fitted detector, and what it measured on the way.

    With `shared`, the lesson's graph is the whole store's, so other ranks can share in reading it and take part.
    """
    entry = find_model(model, lesson.task.name)
    if problem := missing_labels(lesson.task, lesson.labels):
        raise ModelError(problem)
    recipe: dict[str, Any] = {"name": model, "task": lesson.task.name, "settings": dict(settings or {})}
    recipe |= {"seed": seed, "device": device}
    detector = new_detector(**recipe)
    extras = resolve_name(entry.extras)(lesson, detector) if entry.extras else {}
    # The models of accounts and sources have no network to share.
    if shared and leading() and lesson.task.table not in ("users", "sources"):
        return together(_fit_in_step, store=lesson.store, recipe=recipe, labels=lesson.labels, extras=extras)
    return detector, detector.fit(lesson.graph, lesson.labels, lesson.task.classes, **extras)


def _fit_in_step(
    store: Store, recipe: dict[str, Any], labels: pa.Table, extras: dict[str, Any]
) -> tuple[Detector, dict[str, Any]]:
    detector = new_detector(**recipe)
    return detector, detector.fit(SharedGraph(store), labels, find_task(recipe["task"]).classes, **extras)
