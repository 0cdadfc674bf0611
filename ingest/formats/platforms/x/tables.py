"""X's posts as twarc-csv and 4CAT flatten them into tables."""

import json
from collections.abc import Iterator

from ingest.files.tree import File
from ingest.formats.platforms.common import Cells, Mentions, unescaped
from ingest.formats.platforms.x.common import time_in_id, x_id
from ingest.reader import TableReader
from ingest.sink import Sink


class TwarcCsv(TableReader):
    """The CSV that twarc2 makes of X's API v2."""

    name = "twarc-csv"
    columns = ("id", "author_id", "text", "referenced_tweets.retweeted.id")

    def read(self, file: File, out: Sink) -> None:
        mentions = Mentions()
        for row in _rows(file, out):
            with out.guard:
                text = (row["text"] or "").replace("\\n", "\n")
                content = {"text": unescaped(text), "urls": _links(row.get("entities.urls"))}
                post = {"id": x_id(row["id"]), "user": x_id(row["author_id"]), "created_at": row.get("created_at")}
                if original := row["referenced_tweets.retweeted.id"]:
                    # The row holds its original's text and links.
                    out.row("posts", **post, **content, repost_of=x_id(original))
                    time = time_in_id(original) if str(original).isdecimal() else None
                    author = {"user": x_id(row.get("retweeted_user_id")), "created_at": time and int(time)}
                    mentions.give("posts", {"id": x_id(original)} | author | content, out)
                else:
                    replied, quoted = (row.get(f"referenced_tweets.{kind}.id") for kind in ("replied_to", "quoted"))
                    out.row("posts", **post, **content, reply_to=x_id(replied), quote_of=x_id(quoted))
                mentions.give("users", _author(row), out)


def _rows(file: File, out: Sink) -> Iterator[Cells]:
    for row in out.rows(file):
        row = {name: cell.strip() or None if isinstance(cell, str) else cell for name, cell in row.items()}
        if str(row["id"]).isdecimal():
            yield row
        else:
            out.reject("has an id that is no whole number; export the column as text")


def _links(cell: str | None) -> list[str]:
    """Older versions keep each link's whole entity."""
    items = json.loads(cell or "[]")
    return [item if isinstance(item, str) else item.get("expanded_url") or item["url"] for item in items]


def _author(row: Cells) -> Cells:
    return {
        "id": x_id(row["author_id"]),
        "handle": row.get("author.username"),
        "description": (row.get("author.description") or "").replace("\\n", "\n"),
        "created_at": row.get("author.created_at"),
        "followers": row.get("author.public_metrics.followers_count"),
        "verified": row.get("author.verified"),
    }


class FourCatCsv(TableReader):
    """4CAT's CSV of X posts."""

    name = "4cat-csv"
    columns = ("id", "thread_id", "body", "author_id", "unix_timestamp", "is_retweet")

    def read(self, file: File, out: Sink) -> None:
        out.warn(
            "4CAT's CSV names no parents of reposts and replies, so it gives no cascades. Load its NDJSON instead."
        )
        for row in _rows(file, out):
            user = x_id(row["author_id"])
            kinds = (kind for flag, kind in (("is_retweet", "repost"), ("is_reply", "reply")) if row.get(flag) == "yes")
            cells = {"text": unescaped(row["body"]), "created_at": row["unix_timestamp"], "kind": next(kinds, None)}
            cells |= {"urls": row.get("urls"), "quote_of": x_id(row.get("quote_tweet_id"))}
            out.row("posts", id=x_id(row["id"]), user=user, **cells)
            out.implied_row("users", id=user, handle=row.get("author"))
