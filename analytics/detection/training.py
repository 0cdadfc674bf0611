"""Training a task's model, keeping it in the store, and getting it back."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pkgutil import resolve_name
from typing import Any

import pyarrow as pa

from analytics.detection.fitting import Lesson, fit
from analytics.detection.registry import ARTICLE_TASKS, find_model, find_task
from analytics.verdicts import apply_queued_verdicts
from gnn.checkpoint import resumable
from gnn.detector import Detector
from graphdb.errors import NotFoundError
from graphdb.graph import Graph
from graphdb.runs import Run, active_run, model_files, save_model
from graphdb.store import Store


def train(
    store: Store,
    *,
    task: str = "fake",
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
) -> Run:
    """Fit a model on all of a task's labels, and make it that task's active one."""
    apply_queued_verdicts(store)
    spec = find_task(task)
    model = model or spec.default_model
    with store.reading():
        data_version = store.state().data_version
        labels = spec.labels(store).sort_by("id")
    digest = labels_digest(labels)
    lesson = Lesson(store, spec, Graph(store), labels)
    with resumable(store.cache_folder(), data_version, task, model, dict(settings or {}), seed, digest):
        detector, measured = fit(lesson, model, settings, seed=seed, device=device, shared=True)
    metrics = measured | {"labels": len(labels), "labels_digest": digest}
    run = Run("train", task, model, data_version, detector.settings() | {"seed": seed}, metrics)
    save_model(store, run, detector.save())
    if after_training := find_model(model, task).after_training:
        resolve_name(after_training)(store, run, detector)
    return run


def model_settings(trained: Run) -> dict[str, Any]:
    """The `settings` with which to train this run's model again."""
    return {name: value for name, value in trained.settings.items() if name not in ("seed", "device", "task")}


def labels_digest(labels: pa.Table) -> str:
    """A fingerprint that tells whether a model has seen just these labels."""
    return sha256(json.dumps(labels.sort_by("id").to_pydict()).encode()).hexdigest()[:16]


def trained_run(store: Store, task: str) -> Run:
    """The training run of a task's active model."""
    if run := active_run(store, task, "train"):
        return run
    raise NotFoundError(f"No model has been trained for the task {task}. Run `newsgraph train --task {task}`.")


def leading_run(store: Store) -> Run | None:
    """The training run of the first article task that has one. It gives the embeddings and explains articles."""
    return next(filter(None, (active_run(store, task, "train") for task in ARTICLE_TASKS)), None)


def load_detector(store: Store, run: Run, *, device: str = "auto") -> Detector:
    """The model that a training run saved."""
    return resolve_name(find_model(run.model, run.task).detector).load(model_files(store, run.id), device=device)


def describe_run(run: Run) -> pa.Table:
    """A training run as one row, with the single figures that it measured."""
    figures = {name: value for name, value in run.metrics.items() if isinstance(value, int | float)}
    return pa.Table.from_pylist([{"run": run.id, "task": run.task, "model": run.model, **figures}])
