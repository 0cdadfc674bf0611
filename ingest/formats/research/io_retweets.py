"""Retweets by the accounts of information operations and by controls (an extract of Cima et al., 2024)."""

from collections import Counter

from ingest.files.tree import File
from ingest.formats.platforms.x.common import x_id
from ingest.reader import TableReader
from ingest.sink import Sink

_LABELS = {"1": "malicious", "0": "benign"}


class IoRetweets(TableReader):
    name = "io-retweets"
    columns = ("campaign", "is_io", "object_id", "account_id", "timestamp")

    def read(self, file: File, out: Sink) -> None:
        repeats, users = Counter[str](), set[str | None]()
        for row in out.rows(file):
            with out.guard:
                # The rows have no ids, and `retweeted_id` was rounded upstream.
                original, user = "io:" + row["object_id"], x_id(row["account_id"])
                repeats[id := f"{original}/{row['account_id']}"] += 1
                out.row("posts", id=f"{id}/{repeats[id]}", user=user, created_at=row["timestamp"], repost_of=original)
                if user not in users:
                    users.add(user)
                    out.row("users", id=user, label=_LABELS.get(str(row["is_io"]), row["is_io"]))
