"""The files that the manual supposes its reader to hold, made from a small synthetic week."""

import gzip
import json
from pathlib import Path

import pandas as pd
from backports import zstd

from ingest.sample.week import write_sample

STORIES = 40


def write_week(folder: Path) -> Path:
    """The demo's week, and the labels that other tasks than `fake` need."""
    articles = pd.read_csv(write_sample(folder, stories=STORIES) / "articles.csv").dropna(subset="label")
    articles[["id"]].assign(rumour=articles["label"] == "fake").to_csv(folder / "articles_rumours.csv", index=False)
    titles = list(articles["title"][:7])
    bodies = {"agree": "It is true: {}.", "disagree": "It is a hoax that {}.", "unrelated": "Rain is due on Friday."}
    pairs = [(title, body.format(title), stance) for title in titles for stance, body in bodies.items()]
    pd.DataFrame(pairs, columns=["headline", "body", "stance"]).to_csv(folder / "pairs.csv", index=False)
    return folder


def write_files(folder: Path, week: Path) -> Path:
    """Each file that an example reads without making it."""
    articles, posts, sources = (pd.read_csv(week / f"{name}.csv") for name in ("articles", "posts", "sources"))
    url, outlet = articles["url"][0], sources["id"][0]
    checks = [_fact_check(row.url, row.label == "fake") for row in articles.dropna(subset="label").itertuples()]
    ratings = sources[["id", "factuality", "bias"]].dropna().rename(columns={"id": "domain"}).to_csv(index=False)
    reports = [
        {"article": row.id, "text": "This is a hoax" if row.label == "fake" else "Too many adverts", "user": "ann"}
        for row in articles.itertuples()
    ]
    tweet = {"id": "1", "author_id": "7", "text": "Read this", "entities": {"urls": [{"expanded_url": url}]}}
    comment = {
        "id": "a",
        "subreddit": "news",
        "created_utc": 1_716_000_000,
        "author": "ann",
        "title": "Look",
        "url": url,
    }
    files = {
        "posts.jsonl.gz": gzip.compress(posts.to_json(orient="records", lines=True).encode()),
        "tweets.jsonl.gz": gzip.compress(_lines({"data": [tweet]}).encode()),
        "RC_2024-05.zst": zstd.compress(_lines(comment).encode()),
        "dump.jsonl": _lines({"key": "k1", "author": {"name": "ann"}, "body": f"Read this {url}"}),
        "factchecks.json": json.dumps(checks),
        "claimreviews.jsonl": _lines(*checks),
        "ratings.csv": ratings,
        "mbfc.csv": f"source,factual_reporting,bias\n{outlet},very high,left-center\n",
        "list.csv": f"site,trust\n{outlet},85\n",
        "domains.txt": f"{outlet}\nnowhere.example\n",
        "articles.csv": articles.to_csv(index=False),
        "reports.csv": pd.DataFrame(reports).to_csv(index=False),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def _fact_check(url: str, false: bool) -> dict:
    return {
        "@type": "ClaimReview",
        "url": f"https://check.example/{url.rpartition('/')[2]}",
        "reviewRating": {"alternateName": "False" if false else "True"},
        "itemReviewed": {"appearance": [{"url": url}]},
    }


def _lines(*records: dict) -> str:
    return "".join(f"{json.dumps(record)}\n" for record in records)
