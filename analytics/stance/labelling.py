"""Choosing the posts to read and the model to read them with, and writing stances on posts and edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.training import load_detector
from analytics.stance.reading import basis_of, read_stances, voices_of, with_a_stance, with_reposts
from gnn.labels import positions
from gnn.stance.conversation import Conversations
from gnn.stance.frozen import FrozenSettings, FrozenStance
from graphdb.graph import Graph
from graphdb.progress import step
from graphdb.runs import Run, active_run, list_runs
from graphdb.schema import POSTS, STANCES
from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.threads import rebuild_threads

MOST_POSTS_FOR_STANDARD = 20_000
"""Past this many posts to read, the shipped model's default effort is `fast`."""

_RESULTS = ["id", "predicted_stance", "predicted_sentiment"]


@dataclass(frozen=True)
class _Reader:
    """The user's `trained` model or, without one, the shipped head at the `effort` asked for, if any."""

    trained: Run | None
    effort: str | None

    def accepts(self, run: Run) -> bool:
        """Whether what that run wrote can stand."""
        if self.trained:
            return run.model_run == self.trained.id
        return run.model_run is None and self.effort in (None, run.settings.get("effort"))


def label_stances(store: Store, *, effort: str | None = None, redo: bool = False, device: str = "auto") -> pa.Table:
    """Label the posts that are new, or whose text, parent or story has changed; with `redo`, all.

    Uses the model trained for the task `stance` if there is one, and the shipped one if not or if `effort` is given.
    Returns for each stance how many posts now have it, and how many of those were read in this call.
    """
    written = label_posts(store, new=not redo, effort=effort, device=device)
    return sql(
        """SELECT name AS stance, count(posts.id) AS posts, count(written.id) AS new
           FROM (SELECT unnest($names) AS name, generate_subscripts($names, 1) AS place)
           LEFT JOIN posts ON name = coalesce(posts.predicted_stance, 'unknown') AND stance_run IS NOT NULL
           LEFT JOIN written USING (id) GROUP BY name, place ORDER BY place""",
        {"names": [*STANCES, "unknown"]},
        posts=store.read("posts", ["id", "predicted_stance", "stance_run"]),
        written=written.select(["id"]),
    )


def label_posts(
    store: Store,
    *,
    ids: Sequence[str] | None = None,
    new: bool = False,
    effort: str | None = None,
    device: str = "auto",
) -> pa.Table:
    """Label all posts, those named or the `new` ones, and return what was written on them."""
    if effort is not None:
        FrozenSettings(effort)
    with store.reading():
        data_version = store.state().data_version
        reader = _Reader(None if effort else active_run(store, "stance", "train"), effort)
        runs = [run for run in list_runs(store) if (run.task, run.kind) == ("stance", "score")]
        accepted = [run.id for run in runs if reader.accepts(run)]
        graph = Graph(store)
        up_to_date = new and runs and len(accepted) == len(runs) and _covers(runs[-1], data_version)
        if up_to_date or not (ids or len(graph["posts"])):
            return POSTS.arrow_schema(_RESULTS).empty_table()
        conversations = Conversations.of(graph)
        stored = store.read("posts", ["id", "stance", "stance_basis", "stance_run"])
        places = positions(conversations.posts["id"], stored["id"])
        stored = stored.take(pa.array(places, mask=places < 0))

    with step("Finding the posts to read"):
        rows = with_a_stance(conversations)
        if ids is not None:
            rows = np.intersect1d(rows, conversations.rows(pa.array(ids, pa.string())))
        basis = basis_of(conversations, stored, rows)
        if new:
            seen = stored.select(["stance_basis", "stance_run"]).take(rows)
            current = pc.and_(pc.equal(seen[0], basis), pc.is_in(seen[1], pa.array(accepted, pa.string())))
            stale = ~current.fill_null(False).to_numpy()
            rows, basis = rows[stale], basis[stale]
    if not len(rows):
        _write_loaded_edges(store)
        return POSTS.arrow_schema(_RESULTS).empty_table()

    speakers = np.unique(voices_of(conversations)[rows])
    run = Run("score", "stance", "shipped", data_version, {"whole": ids is None}, {"items": len(rows)})
    if reader.trained:
        detector: Any = load_detector(store, reader.trained, device=device)
        run.model, run.model_run = reader.trained.model, reader.trained.id
    else:
        run.settings["effort"] = effort or ("standard" if len(speakers) <= MOST_POSTS_FOR_STANDARD else "fast")
        detector = FrozenStance.shipped(run.settings["effort"], device=device)
    results = with_reposts(
        conversations, stored, rows, speakers, *read_stances(graph, detector, speakers, stored["stance"])
    )
    _write(store, run, results, basis)
    return results


def _covers(run: Run, data_version: int) -> bool:
    return run.settings["whole"] and run.data_version == data_version


def _write(store: Store, run: Run, results: pa.Table, basis: np.ndarray) -> None:
    """A post counts as seen only once its edges are written, so that a run that is cut short is made good."""
    with step("Writing the stances back"), store.writing("write stances"):
        undisturbed = store.state().data_version == run.data_version
        present = store.read("posts", ["id"], {"id": results["id"]})["id"]
        store.upsert("posts", results.filter(pc.is_in(results["id"], present)), overwrite=True)
        rebuild_threads(store, present)
        _write_loaded_edges(store)
        if undisturbed:
            run.data_version = store.state().data_version
        store.write_results(run, {"posts": pa.table({"id": results["id"], "stance_basis": basis})}, replace=False)


def _write_loaded_edges(store: Store) -> None:
    """Fill the edges that were loaded with a post and without a stance."""
    with store.writing("write stances on loaded edges"):
        columns = ["user", "article", "key", "post_id", "stance", "stance_origin"]
        edges = store.read("engagements", columns, {"origin": ["given"]})
        filled = sql(
            """SELECT "user", article, key, coalesce(posts.stance, predicted_stance) AS stance,
                      CASE WHEN coalesce(posts.stance, predicted_stance) = 'support' THEN predicted_sentiment
                      END AS sentiment,
                      CASE WHEN posts.stance IS NOT NULL THEN 'given'
                           WHEN predicted_stance IS NOT NULL THEN 'predicted' END AS stance_origin
               FROM edges JOIN posts ON posts.id = post_id
               WHERE edges.stance IS NULL OR edges.stance_origin = 'predicted'""",
            edges=edges,
            posts=store.read("posts", [*_RESULTS, "stance"], {"id": edges["post_id"]}),
        )
        store.upsert("engagements", filled, overwrite=True)
