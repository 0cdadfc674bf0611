"""PHEME's source posts with their pictures, and the split of MFAN (Zheng et al., IJCAI 2022)."""

from ingest.derive.claims import claim_id
from ingest.files.tree import File
from ingest.formats.platforms.common import unescaped
from ingest.reader import TableReader
from ingest.sink import Sink


class PhemeImages(TableReader):
    """Its ids are PHEME's, so the threads join the pictures in whichever order they are loaded."""

    name = "pheme-images"
    table = "articles"
    columns = ("tweet_id", "event", "label", "mfan_split", "image", "text")

    def read(self, file: File, out: Sink) -> None:
        for row in out.rows(file):
            if not str(row["tweet_id"]).isdecimal():
                out.reject(f"has tweet_id '{row['tweet_id'] or ''}', which is no id; export the column as text")
                continue
            post = f"x:{row['tweet_id']}"
            article = claim_id(post)
            out.row("articles", id=article, event=row["event"], rumour=row["label"], image=row["image"])
            cells = {"text": unescaped(row["text"]), "created_at": row.get("created_at"), "urls": None}
            out.implied_row("posts", id=post, article=article, **cells)
            if row["mfan_split"]:
                out.row("splits", scheme="mfan", item=article, part=row["mfan_split"])
