"""X's API v1.1 and its enterprise feeds."""

from functools import cached_property
from typing import Any, Required, TypedDict

from ingest.formats.platforms.common import Cells, Mentioning, unescaped
from ingest.formats.platforms.x.common import as_repost, links, x_id
from ingest.reader import RecordReader
from ingest.sink import Sink

_RECENT_POSTS = 50_000
_NOTICES = {"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "info"}


class _User(TypedDict, total=False):
    id_str: Any
    screen_name: Any
    description: Any
    created_at: Any
    followers_count: Any
    verified: Any


class _Entities(TypedDict, total=False):
    urls: Any
    hashtags: Any


class _Body(TypedDict, total=False):
    full_text: Any
    text: Any
    entities: _Entities | None


class _Status(_Body, total=False):
    """A tenth of what the API sends. A record without `id_str` does not fit, and is parsed whole."""

    id_str: Required[Any]
    user: _User | None
    created_at: Any
    in_reply_to_status_id_str: Any
    quoted_status_id_str: Any
    extended_tweet: _Body | None
    retweeted_status: "_Status | None"
    quoted_status: "_Status | None"


class XV1(Mentioning, RecordReader):
    name = "x-v1"
    shape = _Status

    def recognises_record(self, record: Cells) -> bool:
        if isinstance(statuses := record.get("statuses"), list) and statuses and isinstance(statuses[0], dict):
            record = statuses[0]
        is_post = "id_str" in record and isinstance(record.get("user"), dict)
        return is_post or (isinstance(record.get("delete"), dict) and "status" in record["delete"])

    def read_record(self, record: Cells, out: Sink) -> None:
        if "id_str" in record:
            out.row("posts", **self._with_relatives(record, out))
        elif "statuses" in record:
            for status in record["statuses"]:
                with out.guard:
                    self.read_record(status, out)
        elif "delete" in record:
            out.delete_post(f"x:{record['delete']['status']['id_str']}")
        elif _NOTICES & record.keys():
            out.skip("notices of the stream")
        else:
            raise KeyError("id_str")

    def _with_relatives(self, status: Cells, out: Sink) -> Cells:
        """The post, after giving its author and the posts embedded in it."""
        post = post_cells(status)
        if original := status.get("retweeted_status"):
            post = as_repost(post, self._embedded(original, out))
        elif quoted := status.get("quoted_status"):
            self._embedded(quoted, out)
        if self._mentions.is_new("users", post["user"]):
            self._mentions.give("users", user_cells(status["user"]), out)
        return post

    def _embedded(self, status: Cells, out: Sink) -> Cells:
        """A popular post comes again with every repost, and is read once."""
        if (id := status["id_str"]) not in self._recent:
            if len(self._recent) > _RECENT_POSTS:
                self._recent.clear()
            self._recent[id] = self._with_relatives(status, out)
            self._mentions.give("posts", self._recent[id], out)
        return self._recent[id]

    @cached_property
    def _recent(self) -> dict[str, Cells]:
        return {}


def post_cells(status: Cells) -> Cells:
    """One post, apart from what it embeds. Only `_str` ids count: JavaScript tools round the numeric ones."""
    body = status.get("extended_tweet") or status
    entities = body.get("entities") or {}
    return {
        "id": x_id(status["id_str"]),
        "user": x_id((status.get("user") or {}).get("id_str")),
        "created_at": status.get("created_at"),
        "text": unescaped(body.get("full_text") or body.get("text")),
        "urls": links(entities.get("urls")),
        "hashtags": [tag["text"] for tag in entities.get("hashtags") or ()],
        "reply_to": x_id(status.get("in_reply_to_status_id_str")),
        "quote_of": x_id(status.get("quoted_status_id_str")),
    }


def user_cells(user: Cells) -> Cells:
    return {
        "id": x_id(user["id_str"]),
        "handle": user.get("screen_name"),
        "description": user.get("description"),
        "created_at": user.get("created_at"),
        "followers": user.get("followers_count"),
        "verified": user.get("verified"),
    }
