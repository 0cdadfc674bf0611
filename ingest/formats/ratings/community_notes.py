"""X's Community Notes: the notes, their status history, and contributors' votes."""

import html
from collections.abc import Iterator

from ingest.derive.claims import claim_id
from ingest.files.rows import bare
from ingest.files.tree import File
from ingest.reader import TableReader
from ingest.sink import Sink


class _NotesTable(TableReader):
    """X writes `noteId`, and tools that have handled the file write `note_id`."""

    table = "ratings"

    def recognises(self, file: File) -> bool:
        return set(self.columns) <= set(map(bare, file.columns))

    def _rows(self, file: File, out: Sink) -> Iterator[dict]:
        return ({bare(name): cell for name, cell in row.items()} for row in out.rows(file))


class Notes(_NotesTable):
    """A note judges the post, and not what the post links to. It is one person's opinion until rated helpful."""

    name = "community-notes"
    columns = ("noteid", "tweetid", "classification", "summary")

    def read(self, file: File, out: Sink) -> None:
        for row in self._rows(file, out):
            if not all(str(row[name]).strip().isdecimal() for name in ("noteid", "tweetid")):
                out.reject("has a noteId or tweetId that is no whole number; export the columns as text")
                continue
            id, post = f"note:{int(row['noteid'])}", f"x:{int(row['tweetid'])}"
            opinion = (row["classification"] or "").strip().lower()
            cells = {"rater": "Community Notes", "aspect": "veracity", "original": opinion, "subject": post}
            out.row("ratings", id=id, article=claim_id(post), **cells)
            out.implied_row("ratings", id=id, article=claim_id(post), status="unknown")
            if opinion.startswith("misinformed"):
                author = row.get("noteauthorparticipantid") or row.get("participantid")
                cells = {"user": author and f"note-author:{author}", "text": html.unescape(row["summary"] or "")}
                out.row("reports", id=id, article=claim_id(post), created_at=_time(row, "createdatmillis"), **cells)


class NoteStatuses(_NotesTable):
    """The status history of Community Notes."""

    name = "community-note-status"
    columns = ("noteid", "currentstatus")

    def read(self, file: File, out: Sink) -> None:
        for row in self._rows(file, out):
            time = _time(row, "timestampmillisoflatestnonnmrstatus") or _time(row, "timestampmillisofcurrentstatus")
            status = (row["currentstatus"] or "").strip().lower()
            out.row("ratings", id=row["noteid"] and f"note:{row['noteid']}", status=status, rated_at=time)


class NoteVotes(_NotesTable):
    """Votes on Community Notes, which are counted and left out."""

    name = "community-note-votes"
    columns = ("noteid", "helpfulnesslevel")

    def read(self, file: File, out: Sink) -> None:
        out.skip("votes on notes, which the status history sums up", sum(map(len, out.tables(file))))


def _time(row: dict, column: str) -> str | None:
    return None if str(row.get(column)) == "-1" else row.get(column)
