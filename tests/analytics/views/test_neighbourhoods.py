import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from analytics.views import indexed
from newsgraph import Workspace


@pytest.mark.parametrize("collide", [False, True])
def test_the_copy_reads_what_the_store_does(store, monkeypatch, collide):
    if collide:
        hashes = indexed._hashes
        monkeypatch.setattr(indexed, "_hashes", lambda values: hashes(values) & np.uint64(3 << 40))
    random, ids = np.random.default_rng(0), [f"p{number}" for number in range(300)]
    authors = pa.array(random.integers(20, size=300).astype(str), mask=random.random(300) < 0.2)
    kinds = random.choice(["original", "reply"], 300)
    store.upsert("posts", pa.table({"id": ids, "user": authors, "kind": kinds, "text": ids[::-1]}))
    copy, columns = indexed.IndexedCopy(store), ["id", "kind", "text", "user", "reply_to"]
    for where in (
        None,
        {"user": ["3", "19", "3", None, "absent"]},
        {"id": pa.chunked_array([ids[:5], ids[290:]])},
        {"id": []},
        {"id": [None]},
        {"reply_to": ids},
    ):
        assert copy.read("posts", columns, where).sort_by("id") == store.read("posts", columns, where).sort_by("id")


def test_pages_show_a_thread_with_a_deleted_author_on_both_stores(db, tmp_path):
    posts = [
        {"id": "opening", "user": "ann", "text": "Look", "article": "a"},
        {"id": "orphan", "text": "No", "reply_to": "opening"},
        {"id": "answer", "user": "bob", "text": "Why not", "reply_to": "orphan"},
        {"id": "share", "user": "bob", "repost_of": "opening"},
        {"id": "elsewhere", "user": "cy", "text": "Other news", "article": "b"},
    ]
    times = pd.date_range("2026-01-01", periods=len(posts), freq="10min", tz="UTC")
    pd.DataFrame(posts).assign(created_at=times).to_parquet(tmp_path / "posts.parquet")
    with Workspace(db) as workspace:
        workspace.ingest(tmp_path / "posts.parquet")
        story, account = workspace.story("a").to_dict(), workspace.account("bob").to_dict()
    nodes = {post["node"]: post for post in story["tables"]["cascade"]}
    assert {
        post["text"]: (post["account"], post["below"], nodes.get(post["parent"], {}).get("text"))
        for post in nodes.values()
    } == {
        "Look": ("ann", 4, None),
        "No": (None, 2, "Look"),
        "Why not": ("bob", 1, "No"),
        None: ("bob", 1, "Look"),
    }
    assert (story["summary"]["posts"], story["summary"]["accounts"]) == (4, 2)
    assert [(row["window"], row["engagements"]) for row in story["tables"]["timeline"]] == [(0, 1), (2, 2)]
    assert [(post["post"], post["text"]) for post in account["tables"]["posts"]] == [
        ("share", "Look"),
        ("answer", "Why not"),
    ]
    assert (account["summary"]["posts"], account["summary"]["stories"]) == (2, 1)
