"""Choosing the posts to read and the model to read them with, and writing stances on posts and edges."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.training import load_detector
from analytics.stance.history import TASK, History, count_labelled, count_stances
from analytics.stance.reading import basis_of, read_stances, speakers_of, with_a_stance, with_reposts
from analytics.stance.scope import Scope
from gnn.stance.conversation import Conversations
from gnn.stance.frozen import FrozenStance, check_effort
from graphdb.arrow import joined
from graphdb.memory import release_memory
from graphdb.pending import pending, settle, stop_watching
from graphdb.progress import step
from graphdb.runs import Run
from graphdb.schema import POSTS, STANCES
from graphdb.store import Store
from ingest.derive.forest import Forest
from ingest.derive.threads import restate_edges

MOST_POSTS_FOR_STANDARD = 20_000
"""Past this many posts to read, the shipped model's default effort is `fast`."""

_MOST_POSTS_IN_ONE_WRITE = 2_000_000
"""A transaction holds all its changes in memory, so past this the posts and their edges get one each."""
_RESULTS = ["predicted_stance", "predicted_sentiment"]
_READS_WHOLE_THREADS = ("joint",)
_WRITE = "write stances"


@dataclass(frozen=True)
class _Labelling:
    """A run's `results`, the posts that have `lost` their stance, and the `forest` of its scope as it then stands."""

    run: Run
    results: pa.Table
    lost: pa.ChunkedArray
    forest: Forest


def label_stances(store: Store, *, effort: str | None = None, redo: bool = False, device: str = "auto") -> pa.Table:
    """Label the posts that are new, or whose text, parent or story has changed; with `redo`, all.

    Uses the model trained for the task `stance` if there is one, and the shipped one if not or if `effort` is given.
    Returns for each stance how many posts now have it, and how many of those were read in this call.
    """
    new = count_stances(label_posts(store, new=not redo, effort=effort, device=device)["predicted_stance"])
    with store.reading():
        posts = History.read(store, effort).counts(store)
    names = [*STANCES, "unknown"]
    return pa.table({"stance": names, "posts": [posts[name] for name in names], "new": [new[name] for name in names]})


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
        check_effort(effort)
    if not (labelling := _label(store, ids, new, effort, device)):
        return POSTS.arrow_schema(["id", *_RESULTS]).empty_table()
    _write(store, labelling, settles=ids is None)
    return labelling.results.select(["id", *_RESULTS])


def _label(store: Store, ids: Sequence[str] | None, new: bool, effort: str | None, device: str) -> _Labelling | None:
    with step("Finding the posts to read"), store.reading():
        run = Run("score", TASK, "shipped", store.state().data_version, {"whole": ids is None})
        history = History.read(store, effort)
        sizes = store.counts()
        touched = pending(store, TASK) if new and history.all_stand() else None
        wanted = touched if ids is None else pa.chunked_array([ids], pa.string())
        if not (sizes["posts"] if wanted is None else len(wanted)):
            return None
        everything = wanted is None or (history.trained and history.trained.model in _READS_WHOLE_THREADS)
        scope = Scope.everything(store) if everything else Scope.around(store, wanted)
        counts = count_labelled(scope.posts) if scope.whole else history.counts(store)

    conversations = Conversations.of(scope.graph)
    posts = scope.posts
    checked = np.arange(scope.size) if ids is None else np.unique(conversations.rows(wanted))
    takes_one = with_a_stance(conversations)[checked]
    rows = checked[takes_one]
    lost = checked[~takes_one & posts["stance_run"].is_valid().to_numpy()[checked]]
    basis = basis_of(conversations, posts["stance"], rows)
    if new:
        stale = _is_stale(posts, rows, basis, history)
        rows, basis = rows[stale], basis[stale]
    checks_all = scope.whole and ids is None
    renews_all = checks_all and len(rows) == int(takes_one.sum())
    # With a model that was asked for, the stances that stand are its own too.
    run.settings["uniform"] = renews_all or (checks_all and bool(history.trained or effort))

    speakers = speakers_of(conversations, rows)
    if history.trained:
        run.model, run.model_run = history.trained.model, history.trained.id
    else:
        run.settings["effort"] = effort or _default_effort(len(speakers), history, renews_all=renews_all)
    load = partial(_detector, store, history, run, device)
    stance, sentiment = read_stances(scope.graph, load, speakers, posts["stance"])
    results = with_reposts(conversations, posts["stance"], rows, speakers, stance, sentiment)

    counts.subtract(count_labelled(posts.select(["predicted_stance", "stance_run"]).take(np.append(rows, lost))))
    counts.update(count_stances(results["predicted_stance"]))
    run.metrics = {"items": len(rows), "posts": dict(+counts), "deletions": sizes["deletions"]}
    forest = Forest(posts, whole=scope.whole)
    forest.posts = _with_results(posts.select(["id", "user", "stance", *_RESULTS]), rows, results, lost)
    return _Labelling(run, results.append_column("stance_basis", pa.array(basis)), posts["id"].take(lost), forest)


def _is_stale(posts: pa.Table, rows: np.ndarray, basis: np.ndarray, history: History) -> np.ndarray:
    """Which of these posts were read from other texts than now, by another model, or never."""
    accepted = pa.array([run.id for run in history.runs if history.accepts(run)], pa.string())
    same_texts = pc.equal(posts["stance_basis"].take(rows), basis).fill_null(False).to_numpy()
    same_model = pc.is_in(posts["stance_run"], accepted).to_numpy()[rows]
    return ~(same_texts & same_model)


def _default_effort(to_read: int, history: History, *, renews_all: bool) -> str:
    """A graph that was too large for `standard` stays with one model as it grows."""
    stays_fast = not renews_all and history.last_effort() == "fast"
    return "fast" if stays_fast or to_read > MOST_POSTS_FOR_STANDARD else "standard"


def _detector(store: Store, history: History, run: Run, device: str) -> Any:
    if history.trained:
        return load_detector(store, history.trained, device=device)
    return FrozenStance.shipped(run.settings["effort"], device=device)


def _with_results(posts: pa.Table, rows: np.ndarray, results: pa.Table, lost: np.ndarray) -> pa.Table:
    """The posts as they will stand: `rows` with their `results`, and the `lost` ones without any."""
    source = np.arange(len(posts))
    source[rows] = len(posts) + np.arange(len(rows))
    source[lost] = -1
    for name in _RESULTS:
        both = joined(posts[name], results[name])
        posts = posts.drop_columns(name).append_column(name, both.take(pa.array(source, mask=source < 0)))
    return posts


def _write(store: Store, labelling: _Labelling, *, settles: bool) -> None:
    """Posts stay pending until their edges are written, so that a run that is cut short is made good."""
    run, lost, forest = labelling.run, labelling.lost, labelling.forest
    as_one = store.writing(_WRITE) if len(forest.posts) <= _MOST_POSTS_IN_ONE_WRITE else nullcontext()
    with step("Writing the stances back"), as_one:
        release_memory()
        with store.writing(_WRITE):
            if settles and forest.whole:
                stop_watching(store, TASK)
            blank = {name: pa.nulls(len(lost)) for name in POSTS.names("result")}
            store.overwrite("posts", pa.table({"id": lost, **blank}))
            store.write_results(run, {"posts": labelling.results}, replace=False)
        release_memory()
        with store.writing(_WRITE):
            undisturbed = store.state().data_version == run.data_version
            restate_edges(store, forest if undisturbed else Forest.around(store, forest.posts["id"]))
            if undisturbed and settles:
                run.data_version = store.state().data_version
                store.upsert("runs", run.to_row())
                settle(store, TASK, "posts", run.data_version)
