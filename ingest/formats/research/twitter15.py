"""Twitter15 and Twitter16 (Ma, Gao and Wong, ACL 2017): propagation trees without the text of responses."""

import re

import pyarrow as pa

from ingest.derive.claims import claim_id
from ingest.files.tree import File, Folder
from ingest.formats.platforms.x.common import time_in_id
from ingest.reader import FolderReader
from ingest.sink import Sink

_NODE = r"\['(\w+)', '(\w+)', '(-?[\d.]+)'\]"
_EDGE = re.compile(f"{_NODE}->{_NODE}")
_COLUMNS = ("id", "user", "created_at", "repost_of", "reply_to", "article")
_BATCH_ROWS = 100_000

Node = tuple[str, ...]
"""An account, a post's id and the minutes since the source. Reposts reuse the id, so only all three name a post."""


class Twitter15(FolderReader):
    name = "twitter15"

    def recognises(self, folder: Folder) -> bool:
        return all(name in folder for name in ("label.txt", "source_tweets.txt", "tree"))

    def read(self, folder: Folder, out: Sink) -> None:
        texts = dict(line.partition("\t")[::2] for _, line in _lines(folder["source_tweets.txt"]))
        responses: list[tuple] = []
        for number, line in _lines(folder["label.txt"]):
            out.at(folder["label.txt"], number)
            with out.guard:
                label, tree = line.split(":")
                article, start = claim_id(f"x:{tree}"), time_in_id(tree)
                rumour = label != "non-rumor"
                out.row("articles", id=article, rumour=rumour, label=label if rumour else None)
                file = folder.get(f"tree/{tree}.txt")
                root, parents = _read_tree(file, out) if file else (None, {})
                source = {"user": root and f"x:{root[0]}", "text": texts.get(tree), "created_at": start}
                out.row("posts", id=f"x:{tree}", **source, article=article)
                responses += _responses(tree, root, parents, start)
            if len(responses) > _BATCH_ROWS:
                _give(responses, out)
        _give(responses, out)


def _lines(file: File) -> list[tuple[int, str]]:
    with file.text() as text:
        return [(number, line.strip()) for number, line in enumerate(text, 1) if not line.isspace()]


def _read_tree(file: File, out: Sink) -> tuple[Node | None, dict[Node, Node]]:
    """The root, which need not come first, and the first parent of each other node."""
    root, parents, edges = None, dict[Node, Node](), 0
    for number, line in _lines(file):
        if not (edge := _EDGE.fullmatch(line)):
            out.at(file, number)
            out.reject("is not an edge between two triples")
            continue
        edges += 1
        parent, child = edge.group(1, 2, 3), edge.group(4, 5, 6)
        if parent[0] == "ROOT":
            root = child
        elif parent != child:
            parents.setdefault(child, parent)
    parents.pop(root or (), None)
    out.skip("edges to a post that has a parent already", edges - len(parents) - bool(root))
    return root, parents


def _responses(tree: str, root: Node | None, parents: dict[Node, Node], start: float | None) -> list[tuple]:
    def id(node: Node) -> str:
        return f"x:{tree}" if node == root else f"x:{tree}/{'/'.join(node)}"

    rows, article = [], claim_id(f"x:{tree}")
    for node, parent in parents.items():
        user, post, minutes = node
        is_repost = post in (tree, parent[1], root and root[1])
        repost_of, reply_to = (id(parent), None) if is_repost else (None, id(parent))
        rows.append((id(node), f"x:{user}", start and start + 60 * float(minutes), repost_of, reply_to, article))
    return rows


def _give(responses: list[tuple], out: Sink) -> None:
    if responses:
        out.table("posts", pa.table(list(zip(*responses, strict=True)), _COLUMNS))
        responses.clear()
