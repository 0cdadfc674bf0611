"""Telegram Desktop's `result.json`: one chat, or a whole account."""

from hashlib import blake2b
from string import ascii_lowercase

from ingest.formats.platforms.common import PRIVATE, Cells, Mentioning, wants_private
from ingest.reader import RecordReader
from ingest.sink import Sink


class Telegram(Mentioning, RecordReader):
    name = "telegram"
    settings = PRIVATE

    def recognises_record(self, record: Cells) -> bool:
        whole_account = isinstance(record.get("chats"), dict) and "list" in record["chats"]
        return whole_account or (isinstance(record.get("messages"), list) and {"type", "id"} <= record.keys())

    def read_record(self, record: Cells, out: Sink) -> None:
        listed = [chat for name in ("chats", "left_chats") for chat in record.get(name, {}).get("list", ())]
        for chat in listed or [record]:
            if listed and not chat["type"].startswith("public_") and not wants_private(out):
                out.skip("messages of private chats (--set private=true loads them)", len(chat["messages"]))
                continue
            for message in chat["messages"]:
                with out.guard:
                    if message["type"] == "service":
                        out.skip("service messages")
                    else:
                        self._read_message(chat, message, out)

    def _read_message(self, chat: Cells, message: Cells, out: Sink) -> None:
        id, content = f"telegram:{chat['id']}:{message['id']}", _content(message["text"])
        if (sender := str(message.get("from_id") or "")).isdecimal():
            # Old exports leave out the prefix.
            is_channel = sender == str(chat["id"]) and "channel" in chat["type"]
            sender = f"channel{sender}" if is_channel else f"user{sender}"
        user = f"telegram:{sender}" if sender else None
        self._mentions.give("users", {"id": user, "handle": message.get("from")}, out)
        post = {"id": id, "user": user, "created_at": message.get("date_unixtime") or message["date"]} | content
        if parent := message.get("reply_to_message_id"):
            peer = str(message.get("reply_to_peer_id", chat["id"])).lstrip(ascii_lowercase)
            post["reply_to"] = f"telegram:{peer}:{parent}"
        if "forwarded_from" in message:
            # The export names no original, so one is inferred: the same words from the same name.
            name, origin = message["forwarded_from"], message.get("forwarded_from_id")
            words = (name and content["text"]) or id
            digest = blake2b(words.encode(errors="replace"), digest_size=8).hexdigest()
            post["repost_of"] = original = inferred_prefix(name or "") + digest
            self._mentions.give("posts", {"id": original, "user": origin and f"telegram:{origin}"} | content, out)
        out.row("posts", **post)


def inferred_prefix(name: str) -> str:
    """How the id starts of each original that is known only through forwards from this name."""
    return f"telegram:inferred:{name}:"


def _content(text: str | list[str | Cells]) -> Cells:
    pieces = [
        {"text": piece} if isinstance(piece, str) else piece for piece in ([text] if isinstance(text, str) else text)
    ]
    links = (piece.get("href", piece["text"]) for piece in pieces if piece.get("type") in ("link", "text_link"))
    return {"text": "".join(piece["text"] for piece in pieces), "urls": list(dict.fromkeys(links))}
