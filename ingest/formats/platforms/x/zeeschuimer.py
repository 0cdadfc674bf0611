"""X as Zeeschuimer captures it in a browser, and as 4CAT exports that capture.

The payload is X's private format and changes without notice, so all but the id is optional. The wrapper describes the
analyst's own browsing, and none of it is kept.
"""

from ingest.formats.platforms.common import Cells, Mentioning, unescaped
from ingest.formats.platforms.x import v1
from ingest.formats.platforms.x.common import as_repost, links, x_id
from ingest.reader import RecordReader
from ingest.sink import Sink


class Zeeschuimer(Mentioning, RecordReader):
    name = "zeeschuimer"
    rank = -1

    def recognises_record(self, record: Cells) -> bool:
        return "__import_meta" in record or {"source_platform", "data"} <= record.keys()

    def read_record(self, record: Cells, out: Sink) -> None:
        wrapper, item = (record["__import_meta"], record) if "__import_meta" in record else (record, record["data"])
        if (platform := wrapper.get("source_platform", "x.com")) not in ("twitter.com", "x.com"):
            out.warn(f"captures of {str(platform)[:40]} are not supported; those of X are.")
            out.skip("items of other platforms")
        elif post := self._post(item, out):
            out.row("posts", **post)
            if item.get("promoted"):
                out.note("adverts are among the captured posts.")
        else:
            out.skip("posts that were unavailable when captured")

    def _post(self, result: Cells, out: Sink) -> Cells | None:
        result = result.get("tweet") or result
        if not result or result.get("__typename") in ("TweetTombstone", "TweetUnavailable"):
            return None
        legacy, author = result.get("legacy") or {}, _at(result, "core", "user_results", "result")
        user = legacy.get("user_id_str") or author.get("rest_id")
        post = v1.post_cells(legacy | {"id_str": result["rest_id"], "user": {"id_str": user}})
        if note := _at(result, "note_tweet", "note_tweet_results", "result"):
            urls = links(_at(note, "entity_set").get("urls"))
            post |= {"text": unescaped(note.get("text")) or post["text"], "urls": urls or post["urls"]}
        if author:
            parts = ("legacy", "core", "profile_bio", "verification")
            profile = {name: value for part in parts for name, value in _at(author, part).items()}
            self._mentions.give("users", v1.user_cells(profile | {"id_str": user}), out)
        if quoted := self._post(_at(result, "quoted_status_result", "result"), out):
            self._mentions.give("posts", quoted, out)
            post["quote_of"] = quoted["id"]
        if original := self._post(_at(legacy, "retweeted_status_result", "result"), out):
            self._mentions.give("posts", original, out)
            return as_repost(post, original)
        return post | {"repost_of": x_id(legacy.get("retweeted_status_id_str"))}


def _at(record: Cells, *path: str) -> Cells:
    for name in path:
        record = record.get(name) or {}
    return record
