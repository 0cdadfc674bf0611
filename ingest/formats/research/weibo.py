"""Weibo rumours with their reposts and comments (CED: Song, Tu, Yang, Liu and Sun, 2018)."""

from collections.abc import Iterator

import pyarrow as pa

from graphdb.sql import sql
from ingest.derive.claims import claim_id
from ingest.files.rows import LINE, to_table
from ingest.files.tree import File, Folder
from ingest.formats.platforms.common import Cells
from ingest.formats.research.threads import document
from ingest.reader import FolderReader
from ingest.sink import Sink

_RESPONSE_COLUMNS = ("post_mid", "mid", "parent", "uid", "date", "text")
_RESPONSE_FOLDERS = {"rumor-repost": True, "non-rumor-repost": False}
_STOCK_TEXTS = ["", "转发微博", "轉發微博", "转发", "轉發", "repost"]
_BATCH_ROWS = 100_000


class WeiboCed(FolderReader):
    """Reads the release's file for each post, or the same merged into `posts.jsonl` and `reposts.csv`."""

    name = "weibo-ced"
    columns = (*_RESPONSE_COLUMNS, "mfan_split")

    def recognises(self, folder: Folder) -> bool:
        merged = _named(folder, "posts.jsonl") and _named(folder, "reposts.csv")
        return "original-microblog" in folder or bool(merged and "post_mid" in merged.columns)

    def read(self, folder: Folder, out: Sink) -> None:
        posts, responses = _named(folder, "posts.jsonl"), _named(folder, "reposts.csv")
        if posts and responses:
            for post in out.records(posts):
                with out.guard:
                    _give_post(post, out)
            batches = list(out.tables(responses))
        else:
            batches = list(_read_release(folder, out))
        if batches:
            _give_responses(pa.concat_tables(batches, promote_options="permissive"), out)
        if subset := _named(folder, "mfan_subset.csv"):
            _read_split(subset, out)


def _named(folder: Folder, name: str) -> File | None:
    return next((file for file in folder.files() if file.name.startswith(name)), None)


def _read_release(folder: Folder, out: Sink) -> Iterator[pa.Table]:
    posts = folder.subfolder("original-microblog")
    for file in posts.files() if posts else ():
        found = {
            rumour: own for name, rumour in _RESPONSE_FOLDERS.items() if (own := folder.get(f"{name}/{file.name}"))
        }
        with out.guard:
            _, mid, uid = file.name.removesuffix(".json").split("_", 2)
            _give_post(document(file, out) | {"mid": mid, "uid": uid, "label": next(iter(found), None)}, out)
            rows = [row | {"post_mid": mid} for own in found.values() for row in document(own, out)]
            if rows:
                cells = [{name: str(row.get(name) or "") or None for name in _RESPONSE_COLUMNS} for row in rows]
                yield to_table([row | {LINE: 1} for row in cells])


def _give_post(post: Cells, out: Sink) -> None:
    """Its rumours are those that Weibo judged false, so they carry both labels."""
    id, user, rumour = f"weibo:{post['mid']}", f"weibo:{post['uid']}", post["label"]
    labels = {} if rumour is None else {"rumour": bool(rumour), "label": "fake" if rumour else "real"}
    out.row("articles", id=claim_id(id), **labels)
    out.row("posts", id=id, user=user, text=post["text"], created_at=str(post["time"]), article=claim_id(id))
    if isinstance(profile := post.get("user"), dict):
        cells = {"followers": profile.get("followers"), "verified": profile.get("verified")}
        out.implied_row("users", id=user, created_at=profile.get("time"), **cells)


def _give_responses(rows: pa.Table, out: Sink) -> None:
    """One with words of its own is a reply. What follows `//@` is the chain that it passes on, and is dropped.

    Times are Beijing's; the few without a year are left empty. Where the parent is missing, the article is named.
    """
    posts = sql(
        f"""WITH worded AS (
                SELECT *, trim(split_part(coalesce(text::VARCHAR, ''), '//@', 1)) AS words,
                       list_contains($stock, lower(rtrim(words, '。. '))) AS bare,
                       'weibo:' || coalesce(parent::VARCHAR, post_mid) AS above,
                       parent::VARCHAR NOT IN (SELECT mid FROM rows WHERE mid IS NOT NULL) AS lost
                FROM rows WHERE mid IS NULL OR mid NOT IN (SELECT post_mid FROM rows WHERE post_mid IS NOT NULL))
            SELECT 'weibo:' || mid AS id, 'weibo:' || uid AS "user", if(bare, NULL, words) AS text,
                   (try_cast(date AS TIMESTAMP) - INTERVAL 8 HOUR)::TIMESTAMPTZ AS created_at,
                   if(bare, above, NULL) AS repost_of, if(bare, NULL, above) AS reply_to,
                   if(lost, $claim || post_mid, NULL) AS article, NULL::VARCHAR AS urls, {LINE}
            FROM worded ORDER BY {LINE}, id""",
        {"stock": _STOCK_TEXTS, "claim": claim_id("weibo:")},
        rows=rows,
    )
    out.skip("responses that are themselves source posts", len(rows) - len(posts))
    for start in range(0, len(posts), _BATCH_ROWS):
        out.table("posts", posts.slice(start, _BATCH_ROWS))


def _read_split(file: File, out: Sink) -> None:
    """A row that lists several posts with one text takes the first that no earlier row took."""
    out.main_table = "splits"
    taken: set[str] = set()
    for row in out.rows(file):
        with out.guard:
            if mid := next((mid for mid in row["mid"].split("|") if mid not in taken), None):
                taken.add(mid)
                out.row("splits", scheme="mfan-weibo", item=claim_id(f"weibo:{mid}"), part=row["mfan_split"])
            else:
                out.skip("rows of the split that repeat a post")
