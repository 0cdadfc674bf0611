"""Reddit: the dumps of Pushshift and Arctic Shift, and the API's listings."""

import re
from datetime import UTC, datetime
from functools import cached_property

from graphdb.errors import InputError
from ingest.formats.platforms.common import Cells, unescaped
from ingest.reader import RecordReader
from ingest.sink import Sink
from ingest.urls import source_of

_GONE = ("[deleted]", "[removed]", "", None)
# Brackets belong to a link only in pairs, since Markdown puts one around it.
_LINK = re.compile(r"https?://(?:[^\s<>()\[\]\"]|\([^\s<>()]*\))+")


class Reddit(RecordReader):
    name = "reddit"
    settings = {  # noqa: RUF012
        "subreddits": "Load only these subreddits, with commas between them",
        "domains": "Load only posts that link to these domains",
        "since": "Load only posts from this day on, such as 2024-01-31",
        "until": "Load only posts before this day",
        "skip_authors": "Leave out these accounts, such as AutoModerator",
    }

    def recognises_record(self, record: Cells) -> bool:
        return {"subreddit", "created_utc", "id"} <= record.keys() or record.get("kind") == "Listing"

    def read_record(self, record: Cells, out: Sink) -> None:
        match record.get("kind"):
            case "Listing":
                for child in record["data"]["children"]:
                    with out.guard:
                        self.read_record(child, out)
            case "t1" | "t3":
                self.read_record(record["data"], out)
                if replies := record["data"].get("replies"):
                    self.read_record(replies, out)
            case "more":
                out.skip("comments that the listing leaves out")
            case _ if self._wants(record) and self._links_to_wanted_domain(post := post_cells(record)):
                out.row("posts", **post)
                give_author(post, out)
            case _:
                out.skip("posts outside the filters")

    def _wants(self, item: Cells) -> bool:
        subreddits, skipped = self._lists["subreddits"], self._lists["skip_authors"]
        since, until = self._period
        return (
            (not subreddits or item["subreddit"].lower() in subreddits)
            and not (skipped and (item.get("author") or "").lower() in skipped)
            and since <= float(item.get("created_utc") or 0) < until
        )

    def _links_to_wanted_domain(self, post: Cells) -> bool:
        domains = self._lists["domains"]
        return not domains or any(source_of(url) in domains for url in post["urls"])

    @cached_property
    def _lists(self) -> dict[str, set[str]]:
        def items(name: str) -> list[str]:
            given = self.options.settings.get(name) or []
            return [str(item).strip().lower() for item in (given if isinstance(given, list) else str(given).split(","))]

        return {
            "subreddits": {name.removeprefix("r/") for name in items("subreddits")},
            "skip_authors": {name.removeprefix("u/") for name in items("skip_authors")},
            "domains": {source_of(domain) or domain for domain in items("domains")},
        }

    @cached_property
    def _period(self) -> tuple[float, float]:
        def seconds(name: str, default: float) -> float:
            if not (given := self.options.settings.get(name)):
                return default
            try:
                time = datetime.fromisoformat(str(given))
            except ValueError:
                raise InputError(f"--set {name} takes a date such as 2024-01-31, not '{given}'.") from None
            return time.replace(tzinfo=time.tzinfo or UTC).timestamp()

        return seconds("since", -float("inf")), seconds("until", float("inf"))


def post_cells(item: Cells) -> Cells:
    """A submission or a comment. Their ids collide without the prefixes `t3_` and `t1_`."""
    is_submission = "title" in item
    parts = (item["title"], item.get("selftext")) if is_submission else (item.get("body"),)
    text = unescaped("\n\n".join(part for part in parts if part not in _GONE)) or ""
    urls = [link.rstrip(".,;:!?*'").replace("\\", "") for link in _LINK.findall(text)]
    if is_submission and not item.get("is_self") and (item.get("url") or "").startswith("http"):
        urls.insert(0, item["url"].replace("&amp;", "&"))
    author, time, crossposted = item.get("author"), item.get("created_utc"), item.get("crosspost_parent")
    return {
        "id": f"reddit:{'t3' if is_submission else 't1'}_{item['id']}",
        "user": None if author in _GONE else f"reddit:{author}",
        "created_at": float(time) if time else None,
        "text": text,
        "urls": list(dict.fromkeys(urls)),
        "reply_to": None if is_submission else f"reddit:{item['parent_id']}",
        "repost_of": f"reddit:{crossposted}" if crossposted else None,
    }


def give_author(post: Cells, out: Sink) -> None:
    if post["user"]:
        out.implied_row("users", id=post["user"], handle=post["user"].removeprefix("reddit:"))
