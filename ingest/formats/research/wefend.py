"""The layout of WeFEND's WeChat data (Wang et al., AAAI 2020): articles, each with its readers' reports."""

from collections import Counter
from hashlib import blake2b

from ingest.files.tree import File
from ingest.reader import TableReader
from ingest.sink import Sink
from ingest.urls import canonical_url

_LABELS = {"0": "real", "1": "fake"}


class WeFend(TableReader):
    name = "wefend"
    table = "articles"
    columns = ("title", "news_url", "report_content")

    def read(self, file: File, out: Sink) -> None:
        part = next((part for part in ("train", "test") if part in (file.folder.name, file.name.split(".")[0])), None)
        for row in out.rows(file):
            if not (name := canonical_url(row["news_url"] or "") or row["title"]):
                out.reject("has neither a title nor an address")
                continue
            # The release misspells the column.
            account = row.get("ofiicial_account_name") or row.get("official_account_name")
            article = f"wechat:{_digest(name)}"
            label = "" if row.get("label") is None else str(row["label"]).strip().removesuffix(".0")
            cells = {"title": row["title"], "url": row["news_url"], "source": account and f"wechat:{account}"}
            out.row("articles", id=article, **cells, label=_LABELS.get(label, label))
            if part and label:
                out.row("splits", scheme="wefend", item=article, part=part)
            # Reports have no authors, so the same words twice are two readers.
            for text, count in Counter(map(str.strip, (row["report_content"] or "").split("##"))).items():
                for repeat in range(count if text else 0):
                    out.row("reports", id=f"report:{_digest(f'{article} {repeat} {text}')}", article=article, text=text)


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=12).hexdigest()
