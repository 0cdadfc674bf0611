"""Erasing an account: its posts, the copies of them, and all that was computed while they were there."""

import logging
import re
import shutil
from collections.abc import Sequence
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc

from analytics.accounts.handles import accounts_named
from graphdb.errors import InputError, NotFoundError
from graphdb.progress import step
from graphdb.runs import list_runs
from graphdb.schema import POSTS, TABLES
from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.claims import claim_ids
from ingest.derive.deletions import delete_posts
from ingest.derive.links import drop_unused_links
from ingest.formats.platforms.telegram import inferred_prefix

log = logging.getLogger("newsgraph")

REMOVED = "[removed]"

_UNFINISHED = "forgetting"
_POST_LINKS = [column.name for column in POSTS.columns if column.refers_to == "posts"]
_WORDS = (
    *(("posts", "text"), ("articles", "title"), ("articles", "text"), ("users", "description")),
    *(("ratings", "original"), ("ratings", "claim")),
)
_SHORTEST_QUOTATION = 12
_DISTINCTIVE_ID = re.compile(r"\d{10,}|(?!\d+$)(?=.*[\d_:@]).{6,}")
"""An id that is no ordinary word or number, and so is safe to remove wherever it stands."""


def forget(store: Store, ids: Sequence[str]) -> pa.Table:
    """Erase these accounts from the store and its caches. Returns how many `rows` left each `table`."""
    if not ids:
        raise InputError("Name at least one account to forget.")
    found = store.read("users", ["id"], {"id": list(ids)})["id"].to_pylist()
    # An earlier call may have been killed when its accounts were gone, and their bytes were not.
    unfinished = store.cache_folder() / _UNFINISHED
    if (unknown := set(ids) - set(found)) and not unfinished.exists():
        alike = ", ".join(accounts_named(store, min(unknown)))
        remedy = f"It is the handle of {alike}." if alike else "`accounts` lists the ids."
        raise NotFoundError(f"No account has the id '{min(unknown)}', so nothing was erased. {remedy}")
    unfinished.parent.mkdir(parents=True, exist_ok=True)
    unfinished.touch()
    with step("Erasing"), store.writing("forget an account"):
        before = store.counts()
        if found:
            _drop_results(store)
        for id in found:
            _erase(store, id)
        removed = {table: count for table, now in store.counts().items() if (count := before[table] - now) > 0}
    with step("Rewriting the files"):
        store.compact()
        shutil.rmtree(store.cache_folder())
    return pa.table({"table": pa.array(removed, pa.string()), "rows": pa.array(removed.values(), pa.int64())})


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
            _blank(store, table.name, store.read(table.name, table.key), results)


def _erase(store: Store, id: str) -> None:
    """The account goes last, so that a call that was killed half way can be made again."""
    [user] = store.read("users", ["id", "handle", "description"], {"id": [id]}).to_pylist()
    names = [name.removeprefix("@") for name in {id, user["handle"]} if name and name != "@"]
    # A platform's reader puts its own prefix before an id.
    marks = [mark for mark in {id, id.partition(":")[2]} if _DISTINCTIVE_ID.fullmatch(mark)]
    posts = _own_posts(store, id, user["handle"], marks)
    _erase_copies(store, posts, names)
    _erase_mentions(store, names, marks)
    stories = _own_stories(store, posts)
    images = store.read("articles", ["image"], {"id": stories})["image"].drop_null()
    linked = store.read("about", ["article"], {"post": posts["id"]})["article"]
    store.delete("ratings", {"user": [id]})
    store.delete("ratings", {"rater": [id]})
    store.delete("ratings", {"article": stories})
    store.delete("ratings", {"subject": posts["id"]})
    store.delete("source_items", {"text": [user["description"]]})
    for table, column in (("features", "node"), ("splits", "item")):
        store.delete(table, {column: [id, *posts["id"].to_pylist(), *stories.to_pylist()]})
    store.delete("engagements", {"post_id": posts["id"]})
    stubs = _detach_responses(store, posts["id"])
    store.delete("articles", {"id": stories})
    store.delete("files", {"owner": _without(images, store.read("articles", ["image"], {"image": images})["image"])})
    delete_posts(store, pa.chunked_array([*posts["id"].chunks, stubs], pa.string()))
    drop_unused_links(store, linked)
    store.delete("users", {"id": [id]})


def _own_posts(store: Store, id: str, handle: str | None, marks: list[str]) -> pa.Table:
    """Its posts' `id` and `text`, with those that were only pointed at, by an id that spells out their author's."""
    return sql(
        """SELECT id, text FROM posts
           WHERE "user" = $id OR ("user" IS NULL AND (($marks <> '' AND regexp_matches(id, $pattern))
                                                      OR starts_with(id, $forwarded::VARCHAR)))""",
        {
            "id": id,
            "marks": _any_of(marks),
            "pattern": f"(^|[:/])({_any_of(marks)})/",
            "forwarded": inferred_prefix(handle) if handle and id.startswith("telegram:") else None,
        },
        posts=store.read("posts", ["id", "user", "text"]),
    )


def _erase_copies(store: Store, posts: pa.Table, names: list[str]) -> None:
    """Empty the reposts of these posts, and take the posts' words out of the responses that quote them."""
    everyone = store.read("posts", ["id", "text", "kind", *_POST_LINKS])
    copies = sql(
        """WITH RECURSIVE copies AS (
               SELECT id FROM posts
               UNION SELECT id FROM everyone WHERE regexp_matches(text, $prefix, 'i') AND kind = 'repost'
               UNION SELECT everyone.id FROM everyone JOIN copies ON repost_of = copies.id)
           FROM copies ANTI JOIN posts USING (id)""",
        {"prefix": f"^RT @({_any_of(names)}):"},
        posts=posts,
        everyone=everyone,
    )
    _blank(store, "posts", copies, ["text", "urls", "hashtags", "objects"])
    quoting = sql(
        """SELECT everyone.id, list_reduce(list(posts.text), lambda rest, said: replace(rest, said, $removed),
                                           any_value(everyone.text)) AS text
           FROM (SELECT id, text, unnest([reply_to, quote_of]) AS parent FROM everyone ANTI JOIN copies USING (id))
                AS everyone JOIN posts ON parent = posts.id
           WHERE length(posts.text) >= $shortest AND contains(everyone.text, posts.text) GROUP BY everyone.id""",
        {"removed": REMOVED, "shortest": _SHORTEST_QUOTATION},
        posts=posts,
        everyone=everyone,
        copies=copies,
    )
    store.upsert("posts", quoting)


def _erase_mentions(store: Store, names: list[str], marks: list[str]) -> None:
    """Take out of others' words each @name, each link to its profile or posts, and its id where that is distinctive."""
    name = f"(?:{_any_of(names)})"
    forms = [rf"(?:@|\bu/){name}", rf"https?://[^\s/]+/(?:@|u/|user/|users/|profile/)?{name}/(?:status|post|\d)\S*"]
    forms += [rf"\b{re.escape(mark)}" for mark in marks]
    pattern = rf"(?:{'|'.join(forms)})(?P<after>$|[^\w.-]|[.-](?:$|\W))"
    parameters = {"pattern": pattern, "removed": rf"{REMOVED}\1"}
    for table, column in _WORDS:
        redacted = sql(
            f"""SELECT id, regexp_replace({column}, $pattern, $removed, 'gi') AS {column} FROM rows
                WHERE regexp_matches({column}, $pattern, 'i')""",
            parameters,
            rows=store.read(table, ["id", column]),
        )
        store.upsert(table, redacted)
    linking = sql(
        """SELECT id, list_filter(urls, lambda url: NOT regexp_matches(url, $pattern, 'i')) AS urls FROM rows
           WHERE regexp_matches(array_to_string(urls, ' '), $pattern, 'i')""",
        {"pattern": pattern},
        rows=store.read("posts", ["id", "urls"]),
    )
    store.upsert("posts", linking)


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


def _detach_responses(store: Store, posts: pa.ChunkedArray) -> pa.Array:
    """Hang others' responses on blank posts with random ids: a post's id may spell out its author's."""
    stubs = pa.table({"old": posts, "new": pa.array([f"removed:{uuid4().hex}" for _ in posts], pa.string())})
    for link in _POST_LINKS:
        responses = store.read("posts", ["id", link], {link: posts})
        query = f"SELECT id, new AS {link} FROM responses JOIN stubs ON {link} = old"
        others = responses.filter(pc.invert(pc.is_in(responses["id"], posts)))
        store.upsert("posts", sql(query, responses=others, stubs=stubs))
    return stubs["new"].combine_chunks()


def _blank(store: Store, table: str, keys: pa.Table, columns: list[str]) -> None:
    empty = {name: pa.nulls(len(keys)) for name in columns}
    store.upsert(table, pa.table(dict(zip(keys.column_names, keys.columns, strict=True)) | empty), overwrite=True)


def _without(values: pa.ChunkedArray, others: pa.ChunkedArray) -> pa.ChunkedArray:
    return values.filter(pc.invert(pc.is_in(values, others)))


def _any_of(names: list[str]) -> str:
    return "|".join(map(re.escape, sorted(names)))
