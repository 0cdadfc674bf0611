"""Keeping the sources' results up to date."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import pyarrow as pa

from analytics.detection.fitting import missing_labels
from analytics.detection.registry import find_task
from analytics.detection.scoring import last_whole_scoring, refresh, wanted_ids
from analytics.detection.training import labels_digest, load_detector, train, trained_run
from gnn.detector import Prediction
from graphdb.graph import Graph
from graphdb.progress import step
from graphdb.runs import Run, active_run
from graphdb.store import Store

if TYPE_CHECKING:
    from analytics.sources.detector import SourceDetector

log = logging.getLogger("newsgraph")

SOURCE_TASKS = ("factuality", "bias")


def refresh_sources(store: Store, *, device: str = "auto") -> dict[str, Run]:
    """Compute what is missing, or older than the data, the model or the article scores. Returns each task's run."""
    refresh(store, "fake", device=device)
    return {task: _current(store, task) or _recompute(store, task, device) for task in SOURCE_TASKS}


def score_sources(
    store: Store, *, task: str, ids: Sequence[str] | None = None, new: bool = False, device: str = "auto"
) -> pa.Table:
    """Apply the task's model as it is, to every outlet, to those named or to the `new` ones."""
    trained, wanted = trained_run(store, task), wanted_ids(store, find_task(task), ids, new=new)
    run = _new_run(store, task, trained, _no_skill(trained), whole=ids is None and not new)
    if run.metrics["note"]:
        log.warning("%s", run.metrics["note"])
    return _write(store, run, trained, wanted, device)


def apply_source_model(store: Store, trained: Run, graph: Graph, ids: pa.Array, device: str) -> Prediction:
    """What a saved model says of these outlets."""
    from analytics.sources.findings import stored_findings

    findings = stored_findings(store, ids)
    if findings and findings.model_run != trained.metrics["article_model"]:
        # Embeddings compare only within one article model.
        findings = replace(findings, embeddings=findings.embeddings[:0])
    detector = cast("SourceDetector", load_detector(store, trained, device=device))
    detector.findings = findings
    return detector.predict(graph, ids)


def _article_scoring(store: Store) -> str | None:
    run = active_run(store, "fake", "score")
    return run.id if run else None


def _current(store: Store, task: str) -> Run | None:
    """The last scoring, if it saw the present data, model and article scores."""
    with store.reading():
        scored, trained = last_whole_scoring(store, task), active_run(store, task, "train")
        now = (store.state().data_version, trained and trained.id, _article_scoring(store))
    if scored is None or not scored.settings.get("refit"):
        return None
    seen = (scored.data_version, scored.model_run, scored.settings.get("article_scoring"))
    return scored if seen == now else None


def _recompute(store: Store, task: str, device: str) -> Run:
    spec, trained = find_task(task), active_run(store, task, "train")
    labels = spec.labels(store)
    problem = missing_labels(spec, labels)
    if not problem and (trained is None or _needs_refit(store, trained, labels)):
        from analytics.sources.cohort import TooLittleEvidenceError

        settings = dict(trained.settings) if trained else {}
        seed = settings.pop("seed", 0)
        try:
            trained = train(store, task=task, settings=settings, seed=seed, device=device)
        except TooLittleEvidenceError as error:
            problem = str(error)
    if trained and not problem:
        problem = _no_skill(trained)
    run = _new_run(store, task, trained, problem, whole=True)
    # A plain `score` applies a model however old, so only this run counts as up to date.
    run.settings["refit"] = True
    _write(store, run, trained, wanted_ids(store, spec, None, new=False), device)
    return run


def _needs_refit(store: Store, trained: Run, labels: pa.Table) -> bool:
    """Whether the ratings, the article model or what is known of the rated outlets has changed."""
    from analytics.sources.findings import uses_findings
    from analytics.sources.settings import SourceSettings
    from analytics.sources.stocktaking import has_moved, take_stock

    scored = active_run(store, "fake", "score")
    other_model = trained.metrics["article_model"] != (scored and scored.model_run)
    if other_model and uses_findings(SourceSettings.of(trained.settings)):
        return True
    if trained.data_version == store.state().data_version:
        return False
    if trained.metrics["labels_digest"] != labels_digest(labels):
        return True
    with store.reading():
        return has_moved(trained.metrics.get("stock"), take_stock(Graph(store), labels["id"]))


def _no_skill(trained: Run) -> str | None:
    if trained.metrics["beats_chance"]:
        return None
    return (
        f"A model of the {trained.metrics['outlets']:,} rated outlets with evidence predicts their {trained.task} "
        "no better than chance, so it is not used. Ingest more ratings, or more about the rated outlets."
    )


def _new_run(store: Store, task: str, trained: Run | None, note: str | None, *, whole: bool) -> Run:
    """`note` says why no model is applied."""
    fallback = "article scores" if task == "factuality" else "none"
    model = trained.model if trained and not note else fallback
    settings = {"whole": whole, "article_scoring": _article_scoring(store)}
    model_run = trained.id if trained else None
    return Run("score", task, model, store.state().data_version, settings, {"note": note}, model_run)


def _write(store: Store, run: Run, trained: Run | None, wanted: pa.Array, device: str) -> pa.Table:
    from analytics.sources.results import model_results, unknown_results, with_article_record

    with step(f"Scoring the {run.task} of {len(wanted):,} sources"):
        if trained and len(wanted) and not run.metrics["note"]:
            rows = model_results(run.task, wanted, apply_source_model(store, trained, Graph(store), wanted, device))
        else:
            rows = unknown_results(run.task, wanted)
        if run.task == "factuality":
            rows = with_article_record(rows, store.read("articles", ["source", "label", "fake_probability"]))
        run.metrics["items"] = len(rows)
        store.write_results(run, {"sources": rows}, replace=run.settings["whole"])
    return rows
