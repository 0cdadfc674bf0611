"""X's API v2 as twarc2 writes it: pages, stream items and flattened posts."""

from ingest.formats.platforms.common import Cells, Mentioning, unescaped
from ingest.formats.platforms.x.common import as_repost, links, x_id
from ingest.reader import RecordReader
from ingest.sink import Sink


class XV2(Mentioning, RecordReader):
    name = "x-v2"

    def recognises_record(self, record: Cells) -> bool:
        data = record.get("data", record)
        post = data[0] if isinstance(data, list) and data else data
        if not (isinstance(post, dict) and "id" in post and "text" in post):
            return False
        marks = {"edit_history_tweet_ids", "referenced_tweets", "public_metrics", "__twarc"}
        return bool(marks & post.keys()) or ("author_id" in post and ("conversation_id" in post or post is not record))

    def read_record(self, record: Cells, out: Sink) -> None:
        if "data" not in record and "id" not in record and record.keys() & {"errors", "meta"}:
            return out.skip("pages without posts")
        data, includes = record.get("data", record), record.get("includes") or {}
        included = {tweet["id"]: tweet for tweet in includes.get("tweets", ())}
        for user in includes.get("users", ()):
            self._give_user(user, out)
        for tweet in data if isinstance(data, list) else [data]:
            with out.guard:
                out.row("posts", **self._post(tweet, included, out))
        return None

    def _post(self, tweet: Cells, included: dict[str, Cells], out: Sink, *, embedded: bool = False) -> Cells:
        body = tweet.get("note_tweet") or tweet
        entities, versions = body.get("entities") or {}, tweet.get("edit_history_tweet_ids") or []
        parents = {parent["type"]: parent for parent in tweet.get("referenced_tweets") or ()}
        ids = {kind: x_id(parent["id"]) for kind, parent in parents.items()}
        post = {
            "id": x_id(tweet["id"]),
            "user": x_id(tweet.get("author_id")),
            "created_at": tweet.get("created_at"),
            "text": unescaped(body.get("text")),
            "urls": links(entities.get("urls")),
            "hashtags": [tag["tag"] for tag in entities.get("hashtags") or ()],
            # Each edit has an id of its own; the first ties them.
            "objects": [f"edit-of:x:{versions[0]}"] if len(versions) > 1 else None,
            "reply_to": ids.get("replied_to"),
            "quote_of": ids.get("quoted"),
            "repost_of": ids.get("retweeted"),
        }
        if author := tweet.get("author"):
            self._give_user(author, out)
        for kind, parent in parents.items():
            # A flattened post holds its parents. In a page they are among the included posts, followed one step only.
            on_page = None if embedded else included.get(parent["id"])
            whole = parent if "text" in parent else on_page
            if whole:
                cells = self._post(whole, included, out, embedded=True)
                self._mentions.give("posts", cells, out)
                post = as_repost(post, cells) if kind == "retweeted" else post
        return post

    def _give_user(self, user: Cells, out: Sink) -> None:
        if self._mentions.is_new("users", id := x_id(user.get("id"))):
            cells = {name: user.get(name) for name in ("description", "created_at", "verified")}
            followers = (user.get("public_metrics") or {}).get("followers_count")
            self._mentions.give(
                "users", {"id": id, "handle": user.get("username"), "followers": followers} | cells, out
            )
