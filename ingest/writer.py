"""Validated rows on their way into the store, gathered so that each table is written in few large steps."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import joined
from graphdb.changes import Changes
from graphdb.schema import TABLES
from graphdb.store import Store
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


class Load:
    """One run of `ingest`."""

    def __init__(self, store: Store, options: Options, report: Report) -> None:
        self.store, self.options, self.report = store, options, report
        self.deleted_posts: set[str] = set()
        self.links: list[pa.Table] = []
        """Each `post` with one `url` as posted."""
        self._given_articles: list[pa.Table] = []
        self._may_correct = store.counts()["about"] > 0
        self._resumes = bool(store.state().unfinished)
        self._changed: defaultdict[str, list[pa.Array]] = defaultdict(list)
        self._named: defaultdict[str, list[pa.Array]] = defaultdict(list)
        self._waiting: defaultdict[str, list[_Batch]] = defaultdict(list)
        self._waiting_bytes = 0

    def named(self, table: str) -> pa.ChunkedArray:
        """The ids that the input names in a node table, with repeats, whether or not they were new.

        For `engagements` they are the articles; for `about`, the posts given one; for `unlinked`, the articles that
        a corrected post has left. `own posts` and `own ratings` are those that may correct earlier ones, and
        `linked articles` those that are named by a post's link.
        """
        return pa.chunked_array(self._named[table], pa.string())

    def name(self, table: str, ids: pa.ChunkedArray) -> None:
        self._named[table] += ids.chunks

    def changed(self, table: str) -> pa.ChunkedArray:
        """Those of the named ids whose rows are new or differ; `placed articles` may have a new address or time.

        After a write that was killed half way, they are all the named ones, so that running it again completes it.
        """
        return pa.chunked_array(self._changed[table], pa.string())

    def mark_changed(self, table: str, ids: pa.ChunkedArray) -> None:
        self._changed[table] += ids.chunks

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
        ids = joined(*(batch.rows["id"] for batch in batches))
        if not len(deleted := known_as_deleted(self.store, ids)):
            return batches
        kept = [_Batch(b.rows.filter(pc.invert(pc.is_in(b.rows["id"], deleted))), b.tally) for b in batches]
        for before, after in zip(batches, kept, strict=True):
            if before.tally and (count := len(before.rows) - len(after.rows)):
                before.tally.accepted -= count
                before.tally.skips["posts that were later deleted"] += count
        return kept

    def _write(self, table: str, batches: list[_Batch], *, implied: bool) -> None:
        if not batches:
            return
        rows = pa.concat_tables([batch.rows for batch in batches], promote_options="default")
        if table in _NAMING:
            self.name(table, rows[_NAMING[table]])
        loaded, conflicting = np.zeros(len(rows), bool), np.zeros(len(rows), bool)
        parts = self._parts(table, rows)
        if table == "posts" and self._may_correct and len(own := self.named("own posts")):
            own = own.filter(pc.is_in(own, rows["id"]))
            stale = unlink_corrected(self.store, own, self._given_articles, self.links)
            self.name("unlinked", stale["article"])
            self.mark_changed("posts", stale["post"])
            conflicting |= pc.is_in(rows["id"], stale["post"]).to_numpy()
        for target, places, part in parts:
            finish = _as_originals if target == "posts" else None
            changes: Changes = self.store.upsert(target, part, fill_only=implied, finish=finish)
            loaded[places[changes.loaded]] = conflicting[places[changes.conflicting]] = True
            for written in [part] if self._resumes else [changes.new, changes.updated]:
                self._note_written(target, written)
        start = 0
        for batch in batches:
            own = slice(start, start := start + len(batch.rows))
            if batch.tally:
                batch.tally.loaded += int(loaded[own].sum())
                batch.tally.conflicts += int(conflicting[own].sum())

    def _note_written(self, table: str, rows: pa.Table) -> None:
        if table == "about":
            self.mark_changed("posts", rows["post"])
        elif table in _NAMING:
            self.mark_changed(table, rows[_NAMING[table]])
        if table == "articles" and {"url", "published_at"} & set(rows.column_names):
            self.mark_changed("placed articles", rows["id"])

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
            urls = rows["urls"]
            self.links.append(
                pa.table({"post": rows["id"].take(pc.list_parent_indices(urls)), "url": pc.list_flatten(urls)})
            )
        if "article" not in rows.column_names:
            return [(table, places, rows)]
        given = rows["article"].is_valid().to_numpy()
        about = pa.table({"post": rows["id"], "article": rows["article"]}).filter(given)
        self.name("about", about["post"])
        self._given_articles.append(about)
        return [(table, places, rows.drop_columns("article")), ("about", places[given], about)]


def _as_originals(posts: pa.Table) -> pa.Table:
    """A post that has content and no parent, neither in the input nor in the store, is an original."""
    kinds = posts["kind"]
    for name in {"user", "text", "created_at", "urls", "objects"} & set(posts.column_names):
        if kinds.null_count:
            kinds = pc.coalesce(kinds, pc.if_else(posts[name].is_valid(), "original", pa.scalar(None, pa.string())))
    return posts.set_column(posts.column_names.index("kind"), "kind", kinds)
