"""X's Community Notes: the notes, their status history, and contributors' votes."""

import html

from ingest.derive.claims import claim_id
from ingest.files.tree import File
from ingest.reader import TableReader
from ingest.sink import Sink


class Notes(TableReader):
    """A note judges the post, and not what the post links to. It is one person's opinion until rated helpful."""

    name, title, table = "community-notes", "X's Community Notes", "ratings"
    columns = ("noteid", "tweetid", "classification", "summary")

    def read(self, file: File, out: Sink) -> None:
        for row in out.rows(file):
            if not all(str(row[name]).strip().isdecimal() for name in ("noteid", "tweetid")):
                out.reject("has a noteId or tweetId that is no whole number; export the columns as text")
                continue
            id, post = f"note:{int(row['noteid'])}", f"x:{int(row['tweetid'])}"
            opinion = (row["classification"] or "").strip().lower()
            cells = {"rater": "Community Notes", "aspect": "veracity", "original": opinion, "subject": post}
            out.row("ratings", id=id, article=claim_id(post), **cells)
            out.row("ratings", implied=True, id=id, article=claim_id(post), status="unknown")
            if opinion.startswith("misinformed"):
                author = row.get("noteauthorparticipantid") or row.get("participantid")
                cells = {"user": author and f"note-author:{author}", "text": html.unescape(row["summary"] or "")}
                out.row("reports", id=id, article=claim_id(post), created_at=_time(row, "createdatmillis"), **cells)


class NoteStatuses(TableReader):
    name, title, table = "community-note-status", "The status history of Community Notes", "ratings"
    columns = ("noteid", "currentstatus")

    def read(self, file: File, out: Sink) -> None:
        for row in out.rows(file):
            time = _time(row, "timestampmillisoflatestnonnmrstatus") or _time(row, "timestampmillisofcurrentstatus")
            status = (row["currentstatus"] or "").strip().lower()
            out.row("ratings", id=row["noteid"] and f"note:{row['noteid']}", status=status, rated_at=time)


class NoteVotes(TableReader):
    name, title, table = "community-note-votes", "Votes on Community Notes, which are counted and left out", "ratings"
    columns = ("noteid", "helpfulnesslevel")

    def read(self, file: File, out: Sink) -> None:
        out.skip("votes on notes, which the status history sums up", sum(map(len, out.tables(file))))


def _time(row: dict, column: str) -> str | None:
    return None if str(row.get(column)) == "-1" else row.get(column)
