"""The CSV layout of coordination-network-toolkit. Ids are kept as given, since the platform is not known."""

import pyarrow as pa

from ingest.cells.times import unix_times
from ingest.files.rows import LINE
from ingest.reader import TableReader
from ingest.sink import Sink

_FIELDS = {
    "message_id": "id",
    "user_id": "user",
    "repost_id": "repost_of",
    "reply_id": "reply_to",
    "message": "text",
    "urls": "urls",
    LINE: LINE,
}


class Toolkit(TableReader):
    name, title = "toolkit", "The CSV of coordination-network-toolkit"
    columns = ("message_id", "user_id", "repost_id", "reply_id", "timestamp")

    def read_table(self, rows: pa.Table, out: Sink) -> None:
        posts = {field: rows[column] for column, field in _FIELDS.items() if column in rows.column_names}
        out.table("posts", pa.table(posts | {"created_at": unix_times(rows["timestamp"])}))
        if "username" in rows.column_names:
            users = rows.group_by(["user_id", "username"], use_threads=False).aggregate([])
            out.table("users", users.rename_columns(["id", "handle"]), implied=True)
