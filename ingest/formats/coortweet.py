"""CooRTweet's table: which account shared which object, in which post, and when."""

import pyarrow as pa

from graphdb.sql import sql
from ingest.cells.times import unix_times
from ingest.files.rows import LINE
from ingest.files.tree import File
from ingest.reader import FileReader
from ingest.sink import Sink

_POST, _TIME = ("content_id", "post_id"), ("timestamp_share", "timestamp")
_OBJECTS = ("object_id", "url_id", "hashtag_id", "domain_id", "phash_id")


class CooRTweet(FileReader):
    """An object may be anything, so it goes to the post's `objects`, as `object:7` or `url:7`."""

    name = "coortweet"
    columns = ("account_id", *_POST, *_TIME, *_OBJECTS)

    def recognises(self, file: File) -> bool:
        return all(set(names) & set(file.columns) for names in (("account_id",), _POST, _TIME, _OBJECTS))

    def read(self, file: File, out: Sink) -> None:
        post, time = (next(name for name in names if name in file.columns) for names in (_POST, _TIME))
        objects = ", ".join(
            f"'{name.removesuffix('_id')}:' || nullif(nullif(trim({name}::VARCHAR), 'NA'), '')"
            for name in _OBJECTS
            if name in file.columns
        )
        if not (batches := list(out.tables(file))):
            return
        # A post has one row for each of its objects, anywhere in the file. Each row gets them all.
        rows = pa.concat_tables(batches, promote_options="permissive")
        posts = sql(
            f"""SELECT {post} AS id, account_id AS "user", {time} AS created_at, objects, {LINE}
                FROM rows LEFT JOIN (SELECT {post}, list_sort(list_distinct(flatten(list([{objects}])))) AS objects
                                     FROM rows GROUP BY {post}) USING ({post})
                ORDER BY {LINE}""",
            rows=rows,
        )
        out.table("posts", posts.set_column(2, "created_at", unix_times(posts["created_at"])))
