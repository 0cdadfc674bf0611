"""Mastodon's statuses: timelines, an account's posts and the context of a thread."""

from contextlib import suppress
from html.parser import HTMLParser
from typing import Any
from urllib.parse import urlsplit

from ingest.files.rows import ignore
from ingest.files.tree import File
from ingest.formats.platforms.common import PRIVATE, Cells, Mentioning, wants_private
from ingest.options import Options
from ingest.reader import FileReader
from ingest.sink import RECORD_FAULTS, Sink

_LISTS = ("ancestors", "descendants", "statuses")


class Mastodon(Mentioning, FileReader):
    """A status is named by its global `uri`. A reply names its parent by an id that only one server knows."""

    name = "mastodon"
    settings = PRIVATE

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._uris: dict[str, str] = {}
        self._local_names: dict[str, str] = {}
        self._server: str | None = None

    def recognises(self, file: File) -> bool:
        marks = {"uri", "account", "content"}
        return any(isinstance(s, dict) and marks <= s.keys() for record in file.sample for s in _statuses(record))

    def read(self, file: File, out: Sink) -> None:
        for _, record in file.records(ignore):
            for status in _statuses(record):
                # The second pass rejects a faulty one.
                with suppress(*RECORD_FAULTS):
                    self._survey(status)
        for record in out.records(file):
            for status in _statuses(record):
                with out.guard:
                    if status.get("visibility") in ("private", "direct") and not wants_private(out):
                        out.skip("private posts (--set private=true loads them)")
                    else:
                        out.row("posts", **self._post(status, out))

    def _survey(self, status: Cells) -> None:
        self._uris[status["id"]] = status["uri"]
        # Only the answering server's own accounts lack a domain.
        for account in (status["account"], *(status.get("mentions") or ())):
            if "@" not in account["acct"]:
                self._local_names[account["id"]] = account["acct"]
                self._server = urlsplit(account["url"]).netloc
        if status.get("reblog"):
            self._survey(status["reblog"])

    def _post(self, status: Cells, out: Sink) -> Cells:
        account = status["account"]
        # Older servers give no `uri`; the `url` is always there, so that an account has one id in every file.
        user = f"mastodon:{account['url']}"
        handle = account["acct"] if "@" in account["acct"] else f"{account['acct']}@{urlsplit(account['url']).netloc}"
        if self._mentions.is_new("users", user):
            profile = {"handle": handle, "description": _Content(account.get("note")).text}
            profile |= {"created_at": account.get("created_at"), "followers": account.get("followers_count")}
            self._mentions.give("users", {"id": user} | profile, out)
        post = {"id": f"mastodon:{status['uri']}", "user": user, "created_at": status.get("created_at")}
        if status.get("reblog"):
            self._mentions.give("posts", original := self._post(status["reblog"], out), out)
            return post | {"text": original["text"], "urls": original["urls"], "repost_of": original["id"]}
        content, card, quote = _Content(status["content"]), status.get("card") or {}, status.get("quote") or {}
        quoted = (quote.get("quoted_status") or quote).get("uri")
        return post | {
            "text": "\n\n".join(filter(None, (status.get("spoiler_text"), content.text))),
            "urls": list(dict.fromkeys(filter(None, (*content.links, card.get("url"))))),
            "hashtags": [tag["name"] for tag in status.get("tags") or ()],
            "reply_to": self._parent(status),
            "quote_of": quoted and f"mastodon:{quoted}",
        }

    def _parent(self, status: Cells) -> str | None:
        if not (id := status.get("in_reply_to_id")):
            return None
        if id in self._uris:
            return f"mastodon:{self._uris[id]}"
        if name := self._local_names.get(status.get("in_reply_to_account_id", "")):
            return f"mastodon:https://{self._server}/users/{name}/statuses/{id}"
        return f"mastodon:{self._server or 'unknown'}:{id}"


def _statuses(record: Any) -> list[Cells]:
    """Those that a context or a search lists, or else the record itself."""
    lists = [record[name] for name in _LISTS if name in record] if isinstance(record, dict) else []
    return [status for found in lists if isinstance(found, list) for status in found] if lists else [record]


class _Content(HTMLParser):
    """The words and links of a status. Mentions and hashtags are anchors too, but no links."""

    def __init__(self, html: str | None) -> None:
        super().__init__()
        self.links: list[str | None] = []
        self._pieces: list[str] = []
        self.feed(html or "")
        self.close()
        self.text = "".join(self._pieces).strip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        marks = f"{attributes.get('class')} {attributes.get('rel')}".split()
        if tag == "a" and not {"mention", "hashtag", "tag"} & set(marks):
            self.links.append(attributes.get("href"))
        self._pieces.append({"br": "\n", "p": "\n\n"}.get(tag, ""))

    def handle_data(self, data: str) -> None:
        self._pieces.append(data)
