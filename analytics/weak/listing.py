"""The ranked table of weak labels."""

import logging
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from analytics.detection.fitting import Lesson, missing_labels
from analytics.detection.registry import find_task, new_detector
from analytics.freshness import is_current
from analytics.verdicts import apply_queued_verdicts
from analytics.weak import TASK
from graphdb.errors import ModelError
from graphdb.graph import Graph
from graphdb.runs import active_run
from graphdb.sql import sql
from graphdb.store import Store

log = logging.getLogger("newsgraph")


def rank_weak_labels(
    store: Store,
    *,
    limit: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    device: str = "auto",
) -> pa.Table:
    """The reported articles without a label, the most likely fake first.

    Without `settings` and `seed`, those of the last run hold, and its results too while the data is unchanged.
    """
    apply_queued_verdicts(store)
    if settings or seed is not None:
        _annotate(store, settings or {}, seed or 0, device)
    elif not is_current(store, TASK):
        _annotate_as_before(store, device)
    columns = ["id", "title", "text", "weak_probability", "weak_kept", "fake_probability", "source", "published_at"]
    ranked = sql(
        """SELECT * EXCLUDE (text) REPLACE (coalesce(title, text[:200]) AS title) FROM articles
           WHERE weak_probability IS NOT NULL ORDER BY weak_probability DESC, id""",
        articles=store.read("articles", columns),
    )
    if not len(ranked):
        log.info("Every article with reports has a label already, so none needs a weak one.")
    return ranked[:limit]


def refresh_weak_labels(store: Store, *, device: str = "auto") -> None:
    """Bring the weak labels up to date, where there are some already or readers' own reports allow them."""
    wanted = active_run(store, TASK, "score") or len(store.read("posts", ["id"], {"kind": ["report"]}))
    if wanted and not is_current(store, TASK):
        try:
            _annotate_as_before(store, device)
        except ModelError as error:
            log.info("No weak labels were made. %s", error)


def _annotate_as_before(store: Store, device: str) -> None:
    last = active_run(store, TASK, "score")
    settings = dict(last.settings) if last else {}
    _annotate(store, settings, settings.pop("seed", 0), device)


def _annotate(store: Store, settings: Mapping[str, Any], seed: int, device: str) -> None:
    from analytics.weak.labels import make_weak_labels, write_weak_labels

    task = find_task("fake")
    teacher: Any = new_detector("wefend", task.name, settings, seed=seed, device=device)
    with store.reading():
        data_version = store.state().data_version
        labels = task.labels(store)
    if problem := missing_labels(task, labels):
        raise ModelError(problem)
    rows = make_weak_labels(Lesson(store, task, Graph(store), labels), teacher)
    write_weak_labels(store, rows, data_version, teacher.settings())
