"""Which posts and articles have changed since a task last dealt with them, known without a scan.

A task that has dealt with everything is listed in `watchers`. From then on the store lists what each write touches in
`pending`, before it makes the change, so that a write that is killed loses no entry.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import joined

if TYPE_CHECKING:
    from graphdb.store import Store
    from graphdb.tables import Table

Items = Literal["posts", "articles"]

_WATCHED = ("articles", "posts", "about", "engagements")
# The key of an engagement that stands for a post is that post's id.
_POST_OF = {"about": "post", "engagements": "key"}


def pending(store: Store, task: str) -> pa.ChunkedArray | None:
    """The ids touched since the task settled them, or None if it does not watch, so that any may have been."""
    with store.reading():
        if not len(store.read("watchers", ["task"], {"task": [task]})):
            return None
        return store.read("pending", ["id"], {"task": [task]})["id"]


def settle(
    store: Store, task: str, items: Items, data_version: int, ids: pa.Array | pa.ChunkedArray | None = None
) -> None:
    """Record that the task has dealt with these ids or, by default, with all, which starts the watch.

    Call it once the results are written. If the data is past the `data_version` that they saw, all stays pending.
    """
    with store.writing(f"write the results of {task}"):
        if store.state().data_version != data_version:
            return
        if ids is None:
            store.delete("pending", {"task": [task]})
            store.upsert("watchers", pa.table({"task": [task], "items": [items]}))
        else:
            store.delete("pending", _entries(task, ids))


def stop_watching(store: Store, task: str) -> None:
    """Have the task look at everything next time."""
    store.delete("watchers", {"task": [task]})


def note_changes(store: Store, table: Table, new: pa.Table, updated: pa.Table) -> None:
    """For the store to call before it adds or changes rows."""
    if table.name not in _WATCHED:
        return
    if not set(updated.column_names) - {*table.key, *table.names("result")}:
        updated = updated.slice(0, 0)
    if len(new) or len(updated):
        for task, items in _watchers(store):
            touched = _touched_posts if items == "posts" else _touched_articles
            store.upsert("pending", _entries(task, joined(*touched(store, table, new, updated)).unique().drop_null()))


def note_deletion(store: Store, table: Table, keys: pa.Table) -> None:
    """For the store to call before it removes rows, and after it has removed the edges at them."""
    if table.name not in _WATCHED:
        return
    for task, items in _watchers(store):
        if table.name == items:
            store.delete("pending", _entries(task, keys["id"]))
        elif table.relationship:
            end = "article" if items == "articles" else _POST_OF[table.name]
            store.upsert("pending", _entries(task, store.read(items, ["id"], {"id": keys[end]})["id"]))


def _watchers(store: Store) -> list[tuple[str, str]]:
    return [(row["task"], row["items"]) for row in store.read("watchers").to_pylist()]


def _entries(task: str, ids: pa.Array | pa.ChunkedArray) -> pa.Table:
    return pa.table({"task": pa.repeat(task, len(ids)), "id": ids})


def _touched_posts(store: Store, table: Table, new: pa.Table, updated: pa.Table) -> Iterator[pa.ChunkedArray]:
    """A post is touched by a change to itself, to what it is about, or to the words of that."""
    rows = pa.concat_tables([new, updated], promote_options="default")
    if table.name in ("posts", "about"):
        yield rows[table.key[0]]
    elif table.name == "engagements":
        yield from _posts_of_loaded(rows)
    elif {"title", "text"} & set(updated.column_names):
        yield store.read("about", ["post"], {"article": updated["id"]})["post"]
        yield from _posts_of_loaded(store.read("engagements", ["post_id", "origin"], {"article": updated["id"]}))


def _posts_of_loaded(edges: pa.Table) -> Iterator[pa.ChunkedArray]:
    if {"post_id", "origin"} <= set(edges.column_names):
        yield edges["post_id"].filter(pc.equal(edges["origin"], "given"))


def _touched_articles(store: Store, table: Table, new: pa.Table, updated: pa.Table) -> Iterator[pa.ChunkedArray]:
    """An article is touched by a change to itself, apart from its labels, to its edges, or to their posts."""
    if table.relationship:
        yield from (new["article"], updated["article"])
    elif table.name == "articles":
        yield new["id"]
        if set(updated.column_names) & set(table.names("given")) - {"id"}:
            yield updated["id"]
    else:
        yield store.read("about", ["article"], {"post": updated["id"]})["article"]
        yield store.read("engagements", ["article"], {"post_id": updated["id"]})["article"]
