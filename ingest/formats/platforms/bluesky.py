"""Bluesky: the Jetstream's events, and the views that its API returns."""

from typing import Any

from ingest.formats.platforms.common import Cells, Mentioning
from ingest.reader import RecordReader
from ingest.sink import Sink

_POST, _REPOST, _FOLLOW = "app.bsky.feed.post", "app.bsky.feed.repost", "app.bsky.graph.follow"


class Jetstream(RecordReader):
    """A post is dated by the relay, since its author's client can claim any time."""

    name = "jetstream"

    def recognises_record(self, record: Cells) -> bool:
        return {"did", "time_us", "kind"} <= record.keys()

    def read_record(self, record: Cells, out: Sink) -> None:
        user, commit = f"bsky:{record['did']}", record.get("commit")
        if not commit:
            if handle := (record.get("identity") or {}).get("handle"):
                return out.row("users", id=user, handle=handle)
            return out.skip("changes to accounts")
        collection, operation = commit["collection"], commit["operation"]
        uri = f"at://{record['did']}/{collection}/{commit['rkey']}"
        if collection in (_POST, _REPOST) and operation == "delete":
            out.delete_post(f"bsky:{uri}")
        elif collection == _POST:
            out.row("posts", **_post(uri, commit["record"], record["time_us"] if operation == "create" else None))
        elif collection == _REPOST:
            parents = {"repost_of": _id(commit["record"]["subject"]), "via": _id(commit["record"].get("via"))}
            out.row("posts", id=f"bsky:{uri}", user=user, created_at=record["time_us"], **parents)
        elif collection == _FOLLOW and operation == "create":
            out.row("follows", user=user, target=f"bsky:{commit['record']['subject']}")
        else:
            out.skip("likes" if collection == "app.bsky.feed.like" else "other events")
        return None


class BlueskyViews(Mentioning, RecordReader):
    """Bluesky's API: searches, feeds and threads."""

    name = "bluesky"

    def recognises_record(self, record: Cells) -> bool:
        item = record.get("posts") or record.get("feed") or record.get("thread") or record
        item = item[0] if isinstance(item, list) else item
        view = item.get("post", item) if isinstance(item, dict) else None
        return isinstance(view, dict) and "record" in view and str(view.get("uri")).startswith("at://")

    def read_record(self, record: Cells, out: Sink) -> None:
        listed: Any = record.get("posts", record.get("feed", [record.get("thread", record)]))
        items = list(listed)
        for item in items:
            with out.guard:
                items += [*filter(None, [item.get("parent")]), *(item.get("replies") or ())]
                self._read_item(item, out)

    def _read_item(self, item: Cells, out: Sink) -> None:
        if item.get("notFound") or item.get("blocked"):
            return out.skip("posts that are blocked or gone")
        post = self._view(item.get("post", item), out)
        out.row("posts", **post)
        for relative in (item.get("reply") or {}).values():
            if "record" in relative:
                self._mentions.give("posts", self._view(relative, out), out)
        if by := (reason := item.get("reason") or {}).get("by"):
            self._give_user(by, out)
            # Older feeds do not give the repost's own address.
            id = _id(reason) or f"bsky:repost:{by['did']}:{post['id']}"
            cells = {"user": f"bsky:{by['did']}", "created_at": reason.get("indexedAt"), "repost_of": post["id"]}
            out.implied_row("posts", id=id, **cells)
        return None

    def _view(self, view: Cells, out: Sink) -> Cells:
        self._give_user(view["author"], out)
        quoted = (view.get("embed") or {}).get("record") or {}
        quoted = quoted.get("record", quoted)
        if "value" in quoted and _POST in quoted["uri"]:
            self._mentions.give("posts", self._view(quoted, out), out)
        record = view.get("record") or view["value"]
        return _post(view["uri"], record, view.get("indexedAt") or record.get("createdAt"))

    def _give_user(self, author: Cells, out: Sink) -> None:
        cells = {"id": f"bsky:{author['did']}", "handle": author.get("handle"), "created_at": author.get("createdAt")}
        self._mentions.give("users", cells, out)


def _id(reference: Cells | None) -> str | None:
    return f"bsky:{reference['uri']}" if reference and "uri" in reference else None


def _post(uri: str, record: Cells, time: int | str | None) -> Cells:
    """Links come from facets and embeds, because the text shows them shortened."""
    features = [feature for facet in record.get("facets") or () for feature in facet["features"]]
    embed: Cells = record.get("embed") or {}
    card, quoted = embed.get("media", embed).get("external"), embed.get("record") or {}
    quote_of = _id(quoted.get("record", quoted))
    return {
        "id": f"bsky:{uri}",
        "user": f"bsky:{uri.split('/')[2]}",
        "created_at": time,
        "text": record.get("text"),
        "urls": list(dict.fromkeys(link["uri"] for link in (*features, card or {}) if "uri" in link)),
        "hashtags": [feature["tag"] for feature in features if "tag" in feature],
        "reply_to": _id((record.get("reply") or {}).get("parent")),
        "quote_of": quote_of if quote_of and _POST in quote_of else None,
    }
