"""Reading the stance of posts, and writing it on them and on their edges."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.training import load_detector
from gnn.hashing import digest_rows
from gnn.labels import positions
from gnn.stance.conversation import CLASSES, Conversations
from gnn.stance.frozen import FrozenSettings, FrozenStance
from gnn.stance.languages import unknown_languages
from gnn.stance.rules import only_shares, sentiments
from graphdb.graph import Graph
from graphdb.progress import step
from graphdb.runs import Run, active_run, list_runs
from graphdb.schema import POSTS, STANCES
from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.threads import rebuild_threads

log = logging.getLogger("newsgraph")

MOST_POSTS_FOR_STANDARD = 20_000
"""Past this many posts to read, the shipped model's default effort is `fast`."""

_RESULTS = ["id", "predicted_stance", "predicted_sentiment"]
_POSTS_PER_CHUNK = 50_000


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
        if new and runs and len(accepted) == len(runs) and _covers(runs[-1], data_version):
            return POSTS.arrow_schema(_RESULTS).empty_table()
        graph = Graph(store)
        conversations = Conversations.of(graph)
        stored = store.read("posts", ["id", "stance", "stance_basis", "stance_run"])
        places = positions(conversations.posts["id"], stored["id"])
        stored = stored.take(pa.array(places, mask=places < 0))

    with step("Finding the posts to read"):
        rows = _with_a_stance(conversations)
        if ids is not None:
            rows = np.intersect1d(rows, conversations.rows(pa.array(ids, pa.string())))
        basis = _basis(conversations, stored, rows)
        if new:
            seen = stored.select(["stance_basis", "stance_run"]).take(rows)
            current = pc.and_(pc.equal(seen[0], basis), pc.is_in(seen[1], pa.array(accepted, pa.string())))
            stale = ~current.fill_null(False).to_numpy()
            rows, basis = rows[stale], basis[stale]
    if not len(rows):
        _write_loaded_edges(store)
        return POSTS.arrow_schema(_RESULTS).empty_table()

    speakers = np.unique(_voices(conversations)[rows])
    run = Run("score", "stance", "shipped", data_version, {"whole": ids is None}, {"items": len(rows)})
    if reader.trained:
        detector: Any = load_detector(store, reader.trained, device=device)
        run.model, run.model_run = reader.trained.model, reader.trained.id
    else:
        run.settings["effort"] = effort or ("standard" if len(speakers) <= MOST_POSTS_FOR_STANDARD else "fast")
        detector = FrozenStance.shipped(run.settings["effort"], device=device)
    results = _results(conversations, stored, rows, speakers, *_read(graph, detector, speakers, stored["stance"]))
    _write(store, run, results, basis)
    return results


def _covers(run: Run, data_version: int) -> bool:
    return run.settings["whole"] and run.data_version == data_version


def _with_a_stance(conversations: Conversations) -> np.ndarray:
    """The posts that have a story or respond to something. Reports and stubs take no stance."""
    speaks = pc.not_equal(conversations.posts["kind"], "report").fill_null(False).to_numpy()
    responds = conversations.root != np.arange(len(speaks))
    return np.flatnonzero(speaks & (responds | (conversations.story >= 0)))


def _voices(conversations: Conversations) -> np.ndarray:
    """The post whose words count for each. A repost of a post that was not loaded has to speak for itself."""
    loaded = conversations.posts["kind"].is_valid().to_numpy()
    return np.where(loaded[conversations.speaker], conversations.speaker, np.arange(len(loaded)))


def _basis(conversations: Conversations, stored: pa.Table, rows: np.ndarray) -> np.ndarray:
    """A digest of all that each post's stance follows from."""
    voices, digests = _voices(conversations), [np.empty(0, np.uint64)]
    for start in range(0, len(rows), _POSTS_PER_CHUNK):
        chunk = voices[rows[start : start + _POSTS_PER_CHUNK]]
        digests.append(digest_rows(conversations.exchanges(chunk).append_column("given", stored["stance"].take(chunk))))
    return np.concatenate(digests).view(np.int64)


def _read(graph: Graph, detector: Any, rows: np.ndarray, given: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """The stance and the sentiment of these posts, each None where it cannot be told."""
    conversations = Conversations.of(graph)
    stance, sentiment = np.full((2, len(rows)), None, object)
    readable, skipped = np.zeros(len(rows), bool), Counter[str]()
    chunks = np.array_split(np.argsort(conversations.root[rows]), 1 + len(rows) // _POSTS_PER_CHUNK)
    with step("Looking for bare shares", len(rows)) as advance:
        for chunk in chunks:
            posts = conversations.exchanges(rows[chunk])
            shares = only_shares(posts)
            stance[chunk[shares]] = "share"
            worded = ~shares & pc.not_equal(pc.utf8_trim_whitespace(posts["text"]), "").to_numpy()
            foreign = unknown_languages(posts.filter(worded), detector.languages)
            skipped.update(filter(None, foreign))
            readable[chunk[worded]] = [name is None for name in foreign]
            advance(len(chunk))
    if skipped:
        log.warning(
            "The stance of %s posts stays unknown: the model knows %s, and they are in %s. "
            "Ingest some of them with a stance column, then run `newsgraph train --task stance`.",
            f"{skipped.total():,}",
            ", ".join(detector.languages),
            ", ".join(f"{name} ({count:,})" for name, count in skipped.most_common(5)),
        )
    if readable.any():
        probabilities = detector.predict(graph, conversations.posts["id"].take(rows[readable])).probabilities
        stance[readable] = np.array(CLASSES, object)[probabilities.argmax(axis=1)]
    supports = readable & ((stance == "support") | pc.is_in(given.take(rows), pa.array(["support"])).to_numpy())
    if "en" in detector.languages:
        for chunk in (chunk[supports[chunk]] for chunk in chunks):
            sentiment[chunk] = sentiments(conversations.exchanges(rows[chunk]))
    return stance, sentiment


def _results(
    conversations: Conversations,
    stored: pa.Table,
    rows: np.ndarray,
    speakers: np.ndarray,
    stance: np.ndarray,
    sentiment: np.ndarray,
) -> pa.Table:
    """A repost takes the stance of what it reposts, but to repost a story's own opening post is just to share it."""
    voice = _voices(conversations)[rows]
    said = np.searchsorted(speakers, voice)
    return sql(
        """SELECT id, CASE WHEN NOT is_repost THEN stance
                           WHEN of_claim AND coalesce(given, stance, '') NOT IN ('deny', 'query') THEN 'share'
                           ELSE coalesce(given, stance) END AS predicted_stance,
                  CASE WHEN predicted_stance = 'support' OR given = 'support' THEN sentiment END AS predicted_sentiment
           FROM posts""",
        posts=pa.table(
            {
                "id": conversations.posts["id"].take(rows),
                "is_repost": conversations.is_repost[rows],
                "of_claim": conversations.of_story("is_claim", rows).fill_null(False).to_numpy()
                & (conversations.root[rows] == voice),
                "given": stored["stance"].take(voice),
                "stance": pa.array(stance[said], pa.string()),
                "sentiment": pa.array(sentiment[said], pa.string()),
            }
        ),
    )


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
