"""The CSV layout of coordination-network-toolkit. Ids are kept as given, since the platform is not known."""

import numpy as np
import pyarrow as pa

from ingest.cells.times import unix_times
from ingest.files.rows import LINE
from ingest.files.tree import File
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
    name = "toolkit"
    columns = ("message_id", "user_id", "repost_id", "reply_id", "timestamp")

    def read(self, file: File, out: Sink) -> None:
        handles = []
        for rows in out.tables(file):
            posts = {field: rows[column] for column, field in _FIELDS.items() if column in rows.column_names}
            out.table("posts", pa.table(posts | {"created_at": unix_times(rows["timestamp"])}))
            if "username" in rows.column_names:
                handles.append(rows.select(["user_id", "username"]).rename_columns(["id", "handle"]))
        if handles:
            out.table("users", _last_of_each(pa.concat_tables(handles, promote_options="permissive")), implied=True)


def _last_of_each(users: pa.Table) -> pa.Table:
    ids = users["id"].combine_chunks().dictionary_encode(null_encoding="encode")
    last = np.zeros(len(ids.dictionary), np.int64)
    np.maximum.at(last, ids.indices.to_numpy(), np.arange(len(users)))
    return users.take(last)
