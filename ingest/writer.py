"""Validated rows on their way into the store, gathered so that each table is written in few large steps."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import joined
from graphdb.schema import TABLES
from graphdb.store import Store
from ingest.cells.column import NO_TEXT
from ingest.derive.corrections import unlink_corrected
from ingest.derive.deletions import known_as_deleted, remember_deletions
from ingest.derive.follows import targets_sources
from ingest.limits import MEGABYTE
from ingest.options import Options
from ingest.plain import PLAIN
from ingest.report import Report, Tally

FLUSH_BYTES = 256 * MEGABYTE

_NAMING = {"sources": "id", "articles": "id", "users": "id", "posts": "id", "ratings": "id", "engagements": "article"}


@dataclass
class _Batch:
    rows: pa.Table
    tally: Tally | None


class Ids:
    """Ids that gather during a load, with repeats."""

    def __init__(self) -> None:
        self._chunks: list[pa.Array] = []

    def add(self, ids: pa.ChunkedArray) -> None:
        self._chunks += ids.chunks

    @property
    def ids(self) -> pa.ChunkedArray:
        return pa.chunked_array(self._chunks, pa.string())


class Load:
    """One run of `ingest`. It notes what its rows touch, for the steps that derive the rest of the graph."""

    def __init__(self, store: Store, options: Options, report: Report) -> None:
        self.store, self.options, self.report = store, options, report
        self.named: defaultdict[str, Ids] = defaultdict(Ids)
        """For each node table, the ids that the input names, whether or not they were new."""
        self.changed: defaultdict[str, Ids] = defaultdict(Ids)
        """Those whose rows are new or differ; for `engagements`, their articles.

        After a write that was killed half way, they are all the named ones, so that running it again completes it.
        """
        self.correcting: defaultdict[str, Ids] = defaultdict(Ids)
        """The `posts` and `ratings` from the user's own files, which may correct earlier ones."""
        self.placed_articles = Ids()
        """Those that may have a new address or time."""
        self.linked_articles = Ids()
        """Those that are named by a post's link."""
        self.unlinked_articles = Ids()
        """Those that a corrected post has left."""
        self.deleted_posts: set[str] = set()
        self.links: list[pa.Table] = []
        """Each `post` with one `url` as posted."""
        self.given_articles: list[pa.Table] = []
        """Each `post` that names its `article`."""
        self._may_correct = store.counts()["about"] > 0
        self._resumes = bool(store.state().unfinished)
        self._waiting: defaultdict[str, list[_Batch]] = defaultdict(list)
        self._waiting_bytes = 0

    def add(self, table: str, rows: pa.Table, tally: Tally | None) -> None:
        """Take rows of a plain table. Without a tally they are implied: not counted, and replacing nothing."""
        if tally:
            tally.accepted += len(rows)
        if len(rows):
            self._waiting[PLAIN[table].stored_as].append(_Batch(rows, tally))
            self._waiting_bytes += rows.nbytes
        if self._waiting_bytes > FLUSH_BYTES:
            self.flush()

    def flush(self) -> None:
        self._waiting_bytes = 0
        if self.deleted_posts:
            remember_deletions(self.store, self.deleted_posts)
        for table in TABLES:
            batches = self._waiting.pop(table, [])
            if table == "posts" and batches:
                batches = self._without_deleted(batches)
            self._write(table, [batch for batch in batches if batch.tally], implied=False)
            self._write(table, [batch for batch in batches if not batch.tally], implied=True)

    def _without_deleted(self, batches: list[_Batch]) -> list[_Batch]:
        deleted = known_as_deleted(self.store, joined(*(batch.rows["id"] for batch in batches)))
        if not len(deleted):
            return batches
        kept = []
        for batch in batches:
            rows = batch.rows.filter(pc.invert(pc.is_in(batch.rows["id"], deleted)))
            if batch.tally and (count := len(batch.rows) - len(rows)):
                batch.tally.accepted -= count
                batch.tally.skips["posts that were later deleted"] += count
            kept.append(_Batch(rows, batch.tally))
        return kept

    def _write(self, table: str, batches: list[_Batch], *, implied: bool) -> None:
        if not batches:
            return
        rows = pa.concat_tables([batch.rows for batch in batches], promote_options="default")
        if table in _NAMING:
            self.named[table].add(rows[_NAMING[table]])
        parts = self._parts(table, rows)
        loaded = np.zeros(len(rows), bool)
        conflicting = np.zeros(len(rows), bool)
        if table == "posts" and self._may_correct:
            conflicting |= self._unlink_corrected(rows["id"])
        for target, places, part in parts:
            finish = _as_originals if target == "posts" else None
            changes = self.store.upsert(target, part, fill_only=implied, finish=finish)
            loaded[places[changes.loaded]] = True
            conflicting[places[changes.conflicting]] = True
            for written in [part] if self._resumes else [changes.new, changes.updated]:
                self._note_written(target, written)
        _count(batches, loaded, conflicting)

    def _unlink_corrected(self, posts: pa.ChunkedArray) -> np.ndarray:
        """Take the corrected ones among these posts off their earlier articles, and say which those were."""
        own = self.correcting["posts"].ids
        if not len(own):
            return np.zeros(len(posts), bool)
        stale = unlink_corrected(self.store, own.filter(pc.is_in(own, posts)), self.given_articles, self.links)
        self.unlinked_articles.add(stale["article"])
        self.changed["posts"].add(stale["post"])
        return pc.is_in(posts, stale["post"]).to_numpy()

    def _note_written(self, table: str, rows: pa.Table) -> None:
        if table == "about":
            self.changed["posts"].add(rows["post"])
        elif table in _NAMING:
            self.changed[table].add(rows[_NAMING[table]])
        if table == "articles" and {"url", "published_at"} & set(rows.column_names):
            self.placed_articles.add(rows["id"])

    def _parts(self, table: str, rows: pa.Table) -> list[tuple[str, np.ndarray, pa.Table]]:
        """The stored tables that these rows go to, each with the places of the rows that it takes."""
        places = np.arange(len(rows))
        if table == "follows":
            outlet = targets_sources(self.store, rows["target"])
            return [
                ("follows", places[~outlet], rows.filter(~outlet)),
                ("source_follows", places[outlet], rows.filter(outlet)),
            ]
        if table != "posts":
            return [(table, places, rows)]
        if "kind" not in rows.column_names:
            rows = rows.append_column("kind", pa.nulls(len(rows), pa.string()))
        if "urls" in rows.column_names:
            posts = rows["id"].take(pc.list_parent_indices(rows["urls"]))
            self.links.append(pa.table({"post": posts, "url": pc.list_flatten(rows["urls"])}))
        if "article" not in rows.column_names:
            return [(table, places, rows)]
        given = rows["article"].is_valid().to_numpy()
        about = pa.table({"post": rows["id"], "article": rows["article"]}).filter(given)
        self.given_articles.append(about)
        return [(table, places, rows.drop_columns("article")), ("about", places[given], about)]


def _count(batches: list[_Batch], loaded: np.ndarray, conflicting: np.ndarray) -> None:
    """Add to each batch's tally, from masks over all their rows."""
    start = 0
    for batch in batches:
        end = start + len(batch.rows)
        if batch.tally:
            batch.tally.loaded += int(loaded[start:end].sum())
            batch.tally.conflicts += int(conflicting[start:end].sum())
        start = end


def _as_originals(posts: pa.Table) -> pa.Table:
    """A post that has content and no parent, neither in the input nor in the store, is an original."""
    kinds = posts["kind"]
    for name in {"user", "text", "created_at", "urls", "objects"} & set(posts.column_names):
        if kinds.null_count:
            kinds = pc.coalesce(kinds, pc.if_else(posts[name].is_valid(), "original", NO_TEXT))
    return posts.set_column(posts.column_names.index("kind"), "kind", kinds)
