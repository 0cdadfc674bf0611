import pandas as pd
import pyarrow as pa
import pytest

from analytics.detection.fitting import Lesson
from analytics.detection.registry import find_task
from analytics.weak.reports import lesson_reports, one_for_each_voice
from gnn.wefend.settings import WefendSettings
from graphdb.graph import Graph

FAKE = find_task("fake")


def counted(store, held_out=(), **settings):
    lesson = Lesson(store, FAKE, Graph(store), FAKE.labels(store), pa.array(held_out, pa.string()))
    return sorted(lesson_reports(lesson, WefendSettings(**settings))["text"].to_pylist())


def load(workspace, folder, **tables):
    for name, rows in tables.items():
        pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)
    workspace.ingest(*[folder / f"{name}.csv" for name in tables])


def test_an_account_or_a_cluster_speaks_once_about_each_article():
    rows = [
        ("a", "ann", "ann again", 2),
        ("a", "ann", "ann", 1),
        ("b", "ann", "ann elsewhere", 1),
        ("a", "bot1", "ring again", 4),
        ("a", "bot2", "ring", 3),
        ("a", "ring", "namesake of the cluster", 5),
        ("a", None, "unsigned", 6),
        ("a", None, "unsigned", None),
    ]
    reports = pa.table(list(zip(*rows, strict=True)), ["article", "user", "text", "time"])
    members = pa.table({"user": ["bot1", "bot2"], "cluster": ["ring", "ring"]})

    def texts(limit):
        return sorted(one_for_each_voice(reports, members, limit)["text"].to_pylist())

    assert texts(9) == ["ann", "ann elsewhere", "namesake of the cluster", "ring", "unsigned", "unsigned"]
    assert texts(2) == ["ann", "ann elsewhere", "ring"]


@pytest.mark.parametrize("held_out", [[], ["other"]], ids=["training", "evaluation"])
def test_a_ring_that_is_found_in_the_posts_counts_once(workspace, tmp_path, held_out):
    start, ring = pd.Timestamp("2024-01-01"), [f"bot{number}" for number in range(6)]
    posts = [
        {"user": user, "urls": f"https://news.example/{day}", "seconds": day * 86_400 + wait}
        for day in range(20)
        for user, wait in [*zip(ring, range(6), strict=True), *((f"p{day}-{n}", 3_001 * n) for n in range(1, 20))]
    ]
    posts = pd.DataFrame(posts).rename_axis("id").reset_index()
    posts["created_at"] = start + pd.to_timedelta(posts.pop("seconds"), "s")
    reports = {"article": "story", "user": [*ring, "ann"], "text": ["brigade"] * 6 + ["honest"]}
    load(workspace, tmp_path, posts=posts, reports=reports)
    assert counted(workspace.store, held_out) == ["brigade", "honest"]


def test_replies_stand_in_only_without_reports_or_when_asked(workspace, tmp_path):
    posts = {
        "id": ["root", "soon", "late", "bare"],
        "user": ["author", "ann", "bob", "cy"],
        "text": ["the claim", "soon", "late", "passed on"],
        "created_at": ["2024-01-01 10:00", "2024-01-01 10:30", "2024-01-01 12:00", "2024-01-01 10:05"],
        "reply_to": [None, "root", "root", None],
        "repost_of": [None, None, None, "root"],
    }
    load(workspace, tmp_path, posts=posts)
    assert counted(workspace.store) == ["late", "soon"]
    assert counted(workspace.store, reply_hours=1.0) == counted(workspace.store, max_reports=1) == ["soon"]
    assert counted(workspace.store, reports="given") == []

    load(workspace, tmp_path, reports={"article": ["post:root"], "text": ["a report"]})
    assert counted(workspace.store) == ["a report"]
    assert counted(workspace.store, reports="replies") == ["late", "soon"]


def test_a_test_article_and_its_unlabelled_copies_bring_no_reports(workspace, tmp_path):
    ids = ["tested", "copy", "labelled copy", "other"]
    articles = {"id": ids, "title": ["same"] * 3 + ["different"], "label": [None, None, "fake", None]}
    load(workspace, tmp_path, articles=articles, reports={"article": ids, "text": ids})
    assert counted(workspace.store, ["tested"]) == ["labelled copy", "other"]
