"""Applying a task's active model, and writing its results back."""

import logging
from collections.abc import Sequence

import pyarrow as pa

from analytics.detection.fitting import missing_labels
from analytics.detection.registry import ARTICLE_TASKS, find_task
from analytics.detection.task import Task
from analytics.detection.training import labels_digest, leading_run, load_detector, model_settings, train, trained_run
from analytics.verdicts import apply_queued_verdicts
from gnn.ranks.jobs import leading, share_out
from graphdb.errors import InputError, NotFoundError
from graphdb.graph import Graph, nearby
from graphdb.memory import release_memory
from graphdb.pending import pending, settle
from graphdb.progress import step
from graphdb.runs import Run, active_run, list_runs
from graphdb.schema import ATTENTION, NODE_TABLES, TABLES
from graphdb.sql import sql
from graphdb.store import Store

log = logging.getLogger("newsgraph")

_ATTENDED = 5
"""How many of an article's engagements are kept in `attention`."""


def score(
    store: Store, *, task: str = "fake", ids: Sequence[str] | None = None, new: bool = False, device: str = "auto"
) -> pa.Table:
    """Score every item, or just the named or the `new` ones, which loads have added or touched since.

    Returns the rows that were written back, without their embeddings.
    """
    spec = find_task(task)
    if ids is not None and new:
        raise InputError("Name the items to score or ask for the new ones, not both.")
    if spec.scorer:
        return spec.scorer(store, ids=ids, new=new, device=device)
    whole = ids is None and not new
    with store.reading():
        data_version = store.state().data_version
        trained = trained_run(store, task)
        wanted = wanted_ids(store, spec, ids, new=new)
        embed = _writes_embeddings(store, trained, whole=whole)
    if not len(wanted):
        return TABLES[spec.table].arrow_schema(["id"]).empty_table()

    with step(f"Scoring {len(wanted):,} {spec.table}"):
        # Of several ranks, only the first may read the whole graph, and only to embed every account and source.
        first = {"whole": whole and (embed or not leading())}
        options = {"store": store, "run": trained, "whole": False, "embed": embed, "device": device}
        shares = share_out(_scored, pa.table({"id": wanted}), on_first=first, **options)
    results = {name: pa.concat_tables(share[name] for share in shares if name in share) for name in shares[0]}
    run = Run("score", task, trained.model, data_version, {"whole": whole}, {"items": len(wanted)}, trained.id)
    with step("Writing the scores back"):
        store.write_results(run, results, replace=whole)
        if spec.table == "articles":
            settle(store, task, "articles", data_version, None if whole else wanted)
    rows = results[spec.table]
    return rows.drop_columns("embedding").sort_by("id") if embed else rows


def _scored(store: Store, items: pa.Table, run: Run, *, whole: bool, embed: bool, device: str) -> dict[str, pa.Table]:
    """The tables to write back for these items. Under torchrun, each rank does this for its share."""
    ids = items["id"].combine_chunks()
    spec = find_task(run.task)
    detector = load_detector(store, run, device=device)
    graph = Graph(store) if whole else nearby(store, lambda graph: detector.neighbourhood(graph, ids))
    prediction = detector.predict(graph, ids, embed=embed)
    rows = spec.results(graph, ids, prediction)
    del graph  # Its tables would be held through the joins below.
    if not embed:
        return {spec.table: rows}
    attention = _most_attended(prediction.evidence.get("attention"))
    return _with_embeddings(spec, rows, prediction.embeddings, whole=whole) | {"attention": attention}


def refresh(store: Store, task: str = "fake", *, device: str = "auto") -> str | None:
    """Bring a task's results up to date: train if the labels are new, and score if the model or the data is.

    Returns nothing when there are results, and otherwise a sentence on the labels that they would need.
    """
    apply_queued_verdicts(store)
    spec = find_task(task)
    with store.reading():
        data_version = store.state().data_version
        trained = active_run(store, task, "train")
        scored = last_whole_scoring(store, task)
        if trained and scored and (scored.model_run, scored.data_version) == (trained.id, data_version):
            return None
        labels = spec.labels(store)
    problem = missing_labels(spec, labels)
    if trained is None:
        if problem:
            return problem
        log.info("Training %s for the task %s on %s labels.", spec.default_model, task, f"{len(labels):,}")
        train(store, task=task, device=device)
    elif not problem and trained.metrics.get("labels_digest") != labels_digest(labels):
        log.info("The labels have changed, so %s is trained again for the task %s.", trained.model, task)
        settings = model_settings(trained)
        train(store, task=task, model=trained.model, settings=settings, seed=trained.settings["seed"], device=device)
    release_memory()
    score(store, task=task, device=device)
    return None


def refresh_articles(store: Store, *, device: str = "auto") -> str | None:
    """`refresh` the task `fake`, and each other article task that has a model. Failing `fake`, try `rumour`."""
    problem = refresh(store, "fake", device=device)
    stand_in = "rumour" if problem else None
    others = [task for task in ARTICLE_TASKS[1:] if task == stand_in or active_run(store, task, "train")]
    problems = [refresh(store, task, device=device) for task in others]
    return problem if all(problems) else None


def last_whole_scoring(store: Store, task: str) -> Run | None:
    """The latest run that scored all of a task's items."""
    runs = (run for run in reversed(list_runs(store)) if (run.task, run.kind) == (task, "score"))
    return next((run for run in runs if run.settings.get("whole")), None)


def wanted_ids(store: Store, task: Task, ids: Sequence[str] | None, *, new: bool) -> pa.Array:
    """The sorted ids that `score` is asked for."""
    if new and (touched := pending(store, task.name)) is not None:
        found = pa.table({"id": touched})
    elif new:
        stamp = f"{task.name}_run"
        found = sql(f"SELECT id FROM items WHERE {stamp} IS NULL", items=store.read(task.table, ["id", stamp]))
    else:
        found = store.read(task.table, ["id"], None if ids is None else {"id": list(ids)})
    if ids is not None and (unknown := sorted(set(ids) - set(found["id"].to_pylist()))):
        raise NotFoundError(f"None of the {task.table} has the id '{unknown[0]}'. Ingest it first.")
    return found.sort_by("id")["id"].combine_chunks()


def _most_attended(attention: pa.Table | None) -> pa.Table:
    if attention is None:
        return ATTENTION.arrow_schema().empty_table()
    return sql(
        f"""SELECT id AS article, row_number() OVER (PARTITION BY id ORDER BY weight DESC, delay, "user") AS place,
                   "user", post_id, stance, delay, weight FROM attention QUALIFY place <= {_ATTENDED}""",
        attention=attention,
    )


def _writes_embeddings(store: Store, trained: Run, *, whole: bool) -> bool:
    """Vectors compare only within one model, so one task writes them, and a part never joins another model's."""
    scored = last_whole_scoring(store, trained.task)
    return trained == leading_run(store) and (whole or scored is None or scored.model_run == trained.id)


def _with_embeddings(
    task: Task, rows: pa.Table, embeddings: dict[str, pa.Table], *, whole: bool
) -> dict[str, pa.Table]:
    """An empty table clears an earlier model's vectors. Those at a neighbourhood's rim are inexact, and left out."""
    results = {
        table.name: embeddings.get(table.name, table.arrow_schema(["id", "embedding"]).empty_table())
        for table in NODE_TABLES
        if "embedding" in table.names() and (whole or table.name == task.table)
    }
    results[task.table] = sql("FROM rows LEFT JOIN vectors USING (id)", rows=rows, vectors=results[task.table])
    return results
