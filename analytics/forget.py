"""Erasing an account: its posts, the copies of them, and all that was computed while they were there."""

import json
import logging
import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc

from analytics.accounts.handles import accounts_named
from analytics.redaction import any_of, blank, erase_copies, erase_mentions
from gnn.text.cache import shared_files
from graphdb.arrow import joined
from graphdb.errors import InputError, NotFoundError
from graphdb.progress import step
from graphdb.runs import list_runs, record_erasure
from graphdb.schema import POSTS, TABLES
from graphdb.scratch import remove_abandoned_scratch, remove_paths
from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.claims import claim_ids
from ingest.derive.deletions import delete_posts
from ingest.derive.links import drop_unused_links
from ingest.formats.platforms.telegram import inferred_prefix

log = logging.getLogger("newsgraph")

# Each batch reads every post, and its names must fit in one regular expression.
_ACCOUNTS_AT_ONCE = 200
_POST_LINKS = [column.name for column in POSTS.columns if column.refers_to == "posts"]
_DISTINCTIVE_ID = re.compile(r"\d{10,}|(?!\d+$)(?=.*[\d_:@]).{6,}")
"""An id that is no ordinary word or number, and so is safe to remove wherever it stands."""


class _Journal:
    """Shows that a call began, and keeps what a second call could not find again once the first has erased a part."""

    def __init__(self, store: Store, ids: Sequence[str]) -> None:
        self.folder = store.cache_folder() / f"forgetting-{sha256(json.dumps(sorted(ids)).encode()).hexdigest()[:16]}"

    def including_earlier(self, kind: str, ids: pa.ChunkedArray) -> pa.ChunkedArray:
        """Record these ids, and return them with those that earlier calls recorded."""
        draft = self.folder / uuid4().hex
        draft.write_text(json.dumps(ids.to_pylist()))
        draft.replace(draft.with_suffix(f".{kind}"))
        recorded = {id for file in self.folder.glob(f"*.{kind}") for id in json.loads(file.read_text())}
        return pa.chunked_array([list(recorded)], pa.string())


def forget(store: Store, ids: Sequence[str]) -> pa.Table:
    """Erase these accounts from the store and its caches. Returns how many `rows` left each `table`."""
    if not ids:
        raise InputError("Name at least one account to forget.")
    found = store.read("users", ["id", "handle", "description"], {"id": list(ids)})
    journal = _Journal(store, ids)
    # An earlier call may have been killed when its accounts were gone, and their bytes were not.
    if (unknown := set(ids) - set(found["id"].to_pylist())) and not journal.folder.exists():
        alike = ", ".join(accounts_named(store, min(unknown)))
        remedy = f"It is the handle of {alike}." if alike else "`accounts` lists the ids."
        raise NotFoundError(f"No account has the id '{min(unknown)}', so nothing was erased. {remedy}")
    journal.folder.mkdir(parents=True, exist_ok=True)
    with step("Erasing"), store.writing("forget an account"):
        before = store.counts()
        if len(found):
            _drop_results(store)
        for start in range(0, len(found), _ACCOUNTS_AT_ONCE):
            _erase(store, found[start : start + _ACCOUNTS_AT_ONCE], journal)
        removed = {table: count for table, now in store.counts().items() if (count := before[table] - now) > 0}
        record_erasure(store)
    with step("Rewriting the files"):
        store.compact()
        _remove_caches(journal.folder)
    return pa.table({"table": pa.array(removed, pa.string()), "rows": pa.array(removed.values(), pa.int64())})


def _remove_caches(journal: Path) -> None:
    """All that may hold a trace outside the store. The journal, which lies in the store's cache, goes last."""
    remove_abandoned_scratch()
    # Stance keeps the vectors of every workspace's posts in these, and nothing tells whose each one is.
    remove_paths(shared_files())
    remove_paths(path for path in journal.parent.iterdir() if path != journal)
    remove_paths([journal])


def _drop_results(store: Store) -> None:
    """Models memorise words, and every score owes something to every account. Stances read in others' posts stay."""
    runs = [run for run in list_runs(store) if (run.task, run.kind) != ("stance", "score")]
    if models := {run.task: run.model for run in runs if run.kind == "train"}:
        commands = "; ".join(f"newsgraph train --task {task} --model {model}" for task, model in models.items())
        log.warning(
            "The trained models may have memorised the account, and are erased. To have them back: %s", commands
        )
    store.delete("files", {"owner": [run.id for run in runs]})
    store.delete("runs", {"id": [run.id for run in runs]})
    for table in TABLES.values():
        results = table.names("result")
        if table.computed and table.name not in ("files", "runs"):
            store.delete(table.name)
        elif results and not table.computed and table is not POSTS:
            blank(store, table.name, store.read(table.name, table.key), results)


def _erase(store: Store, users: pa.Table, journal: _Journal) -> None:
    """Each thing goes before whatever leads to it, so that a call that was killed half way can be made again."""
    ids = users["id"].to_pylist()
    names = {name.removeprefix("@") for name in (*ids, *users["handle"].to_pylist()) if name and name != "@"}
    # A platform's reader puts its own prefix before an id.
    marks = {mark for id in ids for mark in (id, id.partition(":")[2]) if _DISTINCTIVE_ID.fullmatch(mark)}
    posts = store.read("posts", ["id", "text"], {"id": journal.including_earlier("posts", _own(store, users, marks))})
    linked = journal.including_earlier("links", store.read("about", ["article"], {"post": posts["id"]})["article"])
    stories = journal.including_earlier("stories", _own_stories(store, posts))
    erase_copies(store, posts, names)
    erase_mentions(store, names, marks)
    for column, values in (("user", ids), ("rater", ids), ("article", stories), ("subject", posts["id"])):
        store.delete("ratings", {column: values})
    store.delete("source_items", {"text": users["description"]})
    for table, column in (("features", "node"), ("splits", "item")):
        store.delete(table, {column: joined(users["id"], posts["id"], stories)})
    store.delete("engagements", {"post_id": posts["id"]})
    stubs = _detach_responses(store, posts["id"])
    store.delete("files", {"owner": _pictures_of_only(store, stories)})
    store.delete("articles", {"id": stories})
    delete_posts(store, joined(posts["id"], stubs))
    drop_unused_links(store, linked)
    store.delete("users", {"id": ids})


def _own(store: Store, users: pa.Table, marks: set[str]) -> pa.ChunkedArray:
    """Their posts, with those that were only pointed at, by an id that spells out their author's."""
    channels = (user for user in users.to_pylist() if user["handle"] and user["id"].startswith("telegram:"))
    forwarded = any_of(inferred_prefix(channel["handle"]) for channel in channels)
    forms = [f"(^|[:/])({any_of(marks)})/"] if marks else []
    if forwarded:
        forms.append(f"^({forwarded})")
    return sql(
        """SELECT id FROM posts WHERE "user" IN (SELECT id FROM users)
           OR ("user" IS NULL AND $pattern <> '' AND regexp_matches(id, $pattern))""",
        {"pattern": "|".join(forms)},
        posts=store.read("posts", ["id", "user"]),
        users=users,
    )["id"]


def _pictures_of_only(store: Store, stories: pa.ChunkedArray) -> pa.ChunkedArray:
    images = store.read("articles", ["image"], {"id": stories})["image"]
    return sql(
        "SELECT image FROM showing GROUP BY image HAVING bool_and(id IN (FROM stories))",
        showing=store.read("articles", ["id", "image"], {"image": images}),
        stories=pa.table({"id": stories}),
    )["image"]


def _own_stories(store: Store, posts: pa.Table) -> pa.ChunkedArray:
    """The articles that are one of these posts, labelled or not."""
    about = store.read("about", where={"post": posts["id"]})
    return sql(
        """SELECT id FROM claims
           UNION SELECT article FROM about JOIN posts ON post = posts.id JOIN articles ON article = articles.id
           WHERE article = post OR (url IS NULL AND posts.text = coalesce(articles.text, title)
                                    AND source IS NULL)""",
        claims=store.read("articles", ["id"], {"id": claim_ids(posts["id"])}),
        articles=store.read("articles", ["id", "url", "title", "text", "source"], {"id": about["article"]}),
        about=about,
        posts=posts,
    )["id"]


def _detach_responses(store: Store, posts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Hang others' responses on blank posts with random ids: a post's id may spell out its author's."""
    stubs = pa.table({"old": posts, "new": pa.array([f"removed:{uuid4().hex}" for _ in posts], pa.string())})
    for link in _POST_LINKS:
        responses = store.read("posts", ["id", link], {link: posts})
        query = f"SELECT id, new AS {link} FROM responses JOIN stubs ON {link} = old"
        others = responses.filter(pc.invert(pc.is_in(responses["id"], posts)))
        store.upsert("posts", sql(query, responses=others, stubs=stubs))
    return stubs["new"]
