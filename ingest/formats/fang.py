"""FANG's news graph as published (Nguyen, Sugiyama, Nakov and Kan, CIKM 2020)."""

import re

import pyarrow as pa

from ingest.files.rows import LINE
from ingest.files.tree import File, Folder
from ingest.reader import FolderReader
from ingest.sink import Sink

_STANCES = {
    "report.tsv": {"stance": "share"},
    "support_neutral.tsv": {"stance": "support", "sentiment": "neutral"},
    "support_negative.tsv": {"stance": "support", "sentiment": "negative"},
    "deny.tsv": {"stance": "deny"},
}
_TIES = {
    "source_citation.tsv": ("citations", ["source", "target"]),
    "user_relationships.tsv": ("follows", ["user", "target"]),
}


class Fang(FolderReader):
    name = "fang"

    def recognises(self, folder: Folder) -> bool:
        graph = folder.subfolder("news_graph") or folder
        return "news_info.tsv" in graph and "source_publication.tsv" in graph

    def read(self, folder: Folder, out: Sink) -> None:
        graph = folder.subfolder("news_graph") or folder
        out.main_table = "articles"
        articles = _read_articles(folder, graph, out)
        out.main_table = "engagements"
        for name, constants in _STANCES.items():
            for rows in out.tables(graph[name], ["user", "article", "delay"]):
                for column, value in constants.items():
                    rows = rows.append_column(column, pa.repeat(value, len(rows)))
                out.table("engagements", rows)
        for name, (table, columns) in _TIES.items():
            if ties := graph.get(name):
                out.main_table = table
                for rows in out.tables(ties, columns):
                    out.table(table, rows)
        for file in graph.files():
            if percent := re.fullmatch(r"train_test_(\d+)\.json", file.name):
                _read_split(file, f"fang-{percent[1]}", articles, out)
        if ratings := graph.get("media_factuality.txt"):
            _read_ratings(ratings, out)
        if features := graph.get("entity_features.tsv"):
            _read_features(features, out)


def _read_articles(folder: Folder, graph: Folder, out: Sink) -> set[str]:
    """`news_info.tsv` has titles with their capitals and digits removed; the two CSV files have the originals."""
    tables = (file for name in ("fang_fake.csv", "fang_real.csv") if (file := folder.get(name)))
    originals = {f"news_{row['id']}": row for file in tables for row in out.rows(file)}
    sources = {row["id"]: row["source"] for row in out.rows(graph["source_publication.tsv"], ["source", "id"])}
    articles = set()
    for row in out.rows(graph["news_info.tsv"], ["id", "label", "title"]):
        original = originals.get(row["id"], {})
        row["title"] = original.get("title") or row["title"]
        out.row("articles", **row, url=original.get("news_url"), source=sources.get(row["id"]))
        articles.add(row["id"])
    for article in sources.keys() - articles:
        out.row("articles", id=article, source=sources[article])
    return articles


def _read_split(file: File, scheme: str, articles: set[str], out: Sink) -> None:
    out.main_table = "splits"
    for parts in out.records(file):
        with out.guard:
            for part, items in parts.items():
                known = [item for item in items if item in articles]
                out.skip("split entries that name no article", len(items) - len(known))
                for item in known:
                    out.row("splits", scheme=scheme, item=item, part=part)


def _read_ratings(file: File, out: Sink) -> None:
    """They judge the very articles that are to be classified, so their aspect keeps them from becoming labels."""
    out.main_table = "ratings"
    for row in out.rows(file, ["line"]):
        match (row["line"] or "").split():
            case [source, rater, rating]:
                rater = None if rater == "n" else rater
                out.row("ratings", source=f"source_{source}", rater=rater, original=rating, aspect="other")
            case [_, "n"]:
                out.skip("outlets without a rating")
            case _:
                out.reject("is not an outlet, a rater and a rating")


def _read_features(file: File, out: Sink) -> None:
    out.main_table = "features"
    # A separator that no line has keeps each one whole, however many numbers it holds.
    for rows in out.tables(file, ["line"], "\x1f"):
        parts = [line.strip().partition("\t") for line in rows["line"].to_pylist()]
        nodes, _, vectors = zip(*parts, strict=True)
        out.table(
            "features", pa.table({"node": nodes, "channel": ["fang"] * len(rows), "vector": vectors, LINE: rows[LINE]})
        )
