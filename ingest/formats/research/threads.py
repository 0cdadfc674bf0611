"""The folder that PHEME and RumourEval give each thread: a source post, its replies, and their tree."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ingest import limits
from ingest.derive.claims import claim_id
from ingest.files.tree import File, Folder
from ingest.formats.platforms import reddit
from ingest.formats.platforms.common import Cells, Mentions
from ingest.formats.platforms.x import v1
from ingest.formats.platforms.x.common import as_repost, x_id
from ingest.sink import Sink

_SOURCE_FOLDERS = ("source-tweet", "source-tweets")
_REPLY_FOLDERS = ("replies", "reactions")


def is_thread(folder: Folder) -> bool:
    return any(name in folder.children for name in (*_SOURCE_FOLDERS, "retweets.json"))


def threads_below(folder: Folder, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Folder]]:
    """Each thread, with the names of the folders above it."""
    for child in folder.folders():
        if is_thread(child):
            yield (*path, folder.name), child
        else:
            yield from threads_below(child, (*path, folder.name))


def document(file: File, out: Sink) -> Any:
    """A small JSON file. There can be 100,000 of them, so each is parsed without a look at its kind."""
    out.at(file)
    with file.open() as stream:
        return json.loads(stream.read(limits.LINE))


class Threads:
    """Every post is given its thread's article, since many name a parent that the release lacks."""

    def __init__(self, out: Sink) -> None:
        self._out, self._mentions = out, Mentions()

    def read(self, thread: Folder, article: Cells, stances: Mapping[str, str]) -> dict[str, str]:
        """Give the thread, with these cells on its article. Returns `{id in the release: post id}`."""
        out, ids = self._out, dict[str, str]()
        root = f"x:{thread.name}"
        for file in _files(thread, _SOURCE_FOLDERS):
            with out.guard:
                post = self._post(document(file, out))
                root = ids[thread.name] = post["id"]
                out.row("articles", id=claim_id(root), **article)
                self._give(post | {"reply_to": None, "repost_of": None}, root, stances.get(thread.name))
        for file in _files(thread, _REPLY_FOLDERS):
            if (name := file.name.removesuffix(".json")) == thread.name:
                out.skip("copies of a source post among its replies")
                continue
            with out.guard:
                post = self._post(document(file, out))
                ids[name] = post["id"]
                post["reply_to"] = post["reply_to"] or x_id(self._parent_in_tree(thread, name)) or root
                self._give(post, root, stances.get(name))
        if retweets := thread.get("retweets.json"):
            for status in out.records(retweets):
                with out.guard:
                    original = v1.post_cells(status.get("retweeted_status") or {"id_str": thread.name})
                    self._give(as_repost(self._post(status), original), root, None)
        return ids

    def _post(self, item: Cells) -> Cells:
        if "kind" in item:
            post = reddit.post_cells(item["data"]["children"][0]["data"] if item["kind"] == "Listing" else item["data"])
            reddit.give_author(post, self._out)
            return post
        # These files were written by Python, so their numeric ids are exact.
        post = v1.post_cells(item) | {"reply_to": x_id(item.get("in_reply_to_status_id")), "quote_of": None}
        if self._mentions.is_new("users", post["user"]):
            self._mentions.give("users", v1.user_cells(item["user"]), self._out)
        return post

    def _give(self, post: Cells, root: str, stance: str | None) -> None:
        self._out.row("posts", **post, article=claim_id(root), stance=stance)

    def _parent_in_tree(self, thread: Folder, post: str) -> str | None:
        file = thread.get("structure.json")
        levels = [(None, document(file, self._out))] if file else []
        for parent, children in levels:
            if post in children:
                return parent
            levels += children.items() if children else ()
        return None


def _files(thread: Folder, names: tuple[str, ...]) -> list[File]:
    return [file for name in names if (folder := thread.subfolder(name)) for file in folder.files()]
