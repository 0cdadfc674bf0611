"""Articles with the political leaning that AllSides gave them (Baly et al., EMNLP 2020)."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime

from ingest.files.tree import File, Folder
from ingest.reader import FileReader, FolderReader
from ingest.sink import Sink
from ingest.urls import source_of


class AllSides(FileReader):
    """Articles rated by AllSides, one on each line."""

    name = "allsides"
    table = "articles"

    def recognises(self, file: File) -> bool:
        return _holds_articles(file)

    def read(self, file: File, out: Sink) -> None:
        _read(out.records(file), out)


class AllSidesRelease(FolderReader):
    """Articles rated by AllSides, one in each file."""

    name = "allsides-release"
    table = "articles"

    def recognises(self, folder: Folder) -> bool:
        return folder.name == "jsons" and any(map(_holds_articles, folder.files()[:1]))

    def read(self, folder: Folder, out: Sink) -> None:
        _read((record for file in folder.files() for record in out.records(file)), out)


def _holds_articles(file: File) -> bool:
    return any({"ID", "content_original", "bias_text"} <= record.keys() for record in file.sample)


def _read(records: Iterable[dict], out: Sink) -> None:
    """The leaning nearly always follows the outlet, which is rated with that of most of its articles."""
    leanings = defaultdict[str, Counter[str]](Counter)
    for record in records:
        with out.guard:
            date, source = record.get("date") or "", source_of(record["url"])
            date = datetime.strptime(date, "%m/%d/%y").date().isoformat() if "/" in date else date
            cells = {"url": record["url"], "title": record["title"], "text": record["content_original"]}
            out.row("articles", id=f"allsides:{record['ID']}", **cells, published_at=date, source=source)
            if source:
                leanings[source][record["bias_text"]] += 1
    for source, counts in leanings.items():
        for leaning in (leaning for leaning, count in counts.items() if count == max(counts.values())):
            out.row("ratings", source=source, rater="AllSides", aspect="bias", original=leaning)
