"""PHEME's three releases: rumours and non-rumours (2016), the rumour scheme (2016) and veracity (2018)."""

import json
from collections.abc import Iterator

from ingest.files.tree import Folder
from ingest.formats.platforms.common import Cells
from ingest.formats.platforms.x.common import x_id
from ingest.formats.research.threads import Threads, document, is_thread, threads_below
from ingest.reader import FolderReader
from ingest.sink import Sink

_CLASSES = ("rumours", "non-rumours")
_STANCES = {
    "supporting": "support",
    "denying": "deny",
    "underspecified": "comment",
    "agreed": "support",
    "disagreed": "deny",
    "appeal-for-more-information": "query",
    "comment": "comment",
}
_OPPOSITES = {"support": "deny", "deny": "support"}


class Pheme(FolderReader):
    name = "pheme"

    def recognises(self, folder: Folder) -> bool:
        return any(is_thread(thread) for group in _groups(folder) for thread in group.folders()[:1])

    def read(self, folder: Folder, out: Sink) -> None:
        threads, stances = Threads(out), _read_stances(folder, out)
        for path, thread in threads_below(folder):
            event = path[-2] if path[-1] in _CLASSES else path[-1]
            article = {"event": event.removesuffix("-all-rnr-threads"), "rumour": path[-1] != "non-rumours"}
            if article["rumour"] and (annotation := thread.get("annotation.json")):
                with out.guard:
                    article["label"] = _veracity(document(annotation, out))
            threads.read(thread, article, stances)
            if follows := thread.get("who-follows-whom.dat"):
                out.main_table = "follows"
                for row in out.rows(follows, ["user", "target"]):
                    out.row("follows", user=x_id(row["user"]), target=x_id(row["target"]))
                out.main_table = "posts"


def _groups(folder: Folder) -> Iterator[Folder]:
    """The folders that would hold threads if this were a release, or one event of it."""
    for event in (folder, *folder.folders()):
        yield from filter(None, map(event.subfolder, _CLASSES))
    for language in filter(None, map(folder.subfolder, ("threads/en", "threads/de"))):
        yield from language.folders()


def _veracity(annotation: Cells) -> str:
    if int(annotation.get("misinformation", 0)):
        return "fake"
    return "real" if int(annotation.get("true", 0)) else "unverified"


def _read_stances(folder: Folder, out: Sink) -> dict[str, str]:
    """Replies were judged against the source post, so under a denial agreeing is denying, as RumourEval has it."""
    sources, replies = dict[str, str](), list[tuple[str, str, str]]()
    for file in filter(None, (folder.get(f"annotations/{code}-scheme-annotations.json") for code in ("en", "de"))):
        with file.text() as text:
            for number, line in enumerate(text, 1):
                if line.startswith("#") or line.isspace():
                    continue
                out.at(file, number)
                with out.guard:
                    note = json.loads(line)
                    if "support" in note:
                        sources[note["tweetid"]] = _STANCES[note["support"]]
                    elif response := note.get("responsetype-vs-source"):
                        replies.append((note["tweetid"], note["threadid"], _STANCES[response]))
    return {
        post: _OPPOSITES.get(stance, stance) if sources.get(thread) == "deny" else stance
        for post, thread, stance in replies
    } | sources
