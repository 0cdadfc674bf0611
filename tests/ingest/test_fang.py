from ingest.load import load_files

RELEASE = {
    "fang_fake.csv": "id,news_url,title,tweet_ids\n1,https://www.daily.example/a?utm_source=x,The Moon: Cheese?,5\t6\n",
    "news_graph/news_info.tsv": "news_1\tfake\tthe moon cheese\nnews_2\treal\t\n",
    "news_graph/source_publication.tsv": "source_daily\tnews_1\nsource_weekly\tnews_2\n",
    "news_graph/source_citation.tsv": "source_daily\tsource_weekly\n",
    "news_graph/report.tsv": "user_1\tnews_1\t0.0\nuser_1\tnews_1\t0.0\nuser_1\tnews_1\t7.0\n",
    "news_graph/support_neutral.tsv": "user_2\tnews_1\t3.0\n",
    "news_graph/support_negative.tsv": "user_2\tnews_1\t3.0\n",
    "news_graph/deny.tsv": "user_3\tnews_2\tsoon\nuser_3\tnews_2\t1.0\n",
    "news_graph/train_test_10.json": '{"train": ["news_1", "news_9"], "val": [], "test": ["news_2"]}',
    "news_graph/media_factuality.txt": "daily  mediabiasfactcheck very_low \nweekly n\n",
    "news_graph/entity_features.tsv": "user_1\t0.5\t1e-3\nnews_1\t0\t2\n",
    "news_graph/user_relationships.tsv": "user_1\tuser_2\n",
}


def test_a_release_with_its_optional_files(store, write_all, rows):
    report = load_files(store, [write_all(RELEASE)])
    assert rows("articles", "title url source label") == [
        ("The Moon: Cheese?", "https://daily.example/a", "source_daily", "fake"),
        (None, None, "source_weekly", "real"),
    ]
    assert rows("engagements", "stance sentiment delay") == [
        ("deny", None, 1),
        ("share", None, 0),
        ("share", None, 7),
        ("support", "negative", 3),
        ("support", "neutral", 3),
    ]
    assert rows("splits", "scheme item part") == [("fang-10", "news_1", "train"), ("fang-10", "news_2", "test")]
    assert rows("ratings", "source original value") == [("source_daily", "very_low", None)]
    assert rows("sources", "factuality") == [None, None]
    assert rows("features", "node channel vector")[0] == ("news_1", "fang", [0, 2])
    assert rows("follows", "user target") == [("user_1", "user_2")]
    assert [(row["file"][-8:], row["line"]) for row in report.rejected_rows()] == [("deny.tsv", 1)]


def test_the_published_counts(store, real_data):
    assert not load_files(store, [real_data / "fang"]).rejections
    expected = {"articles": 1054, "sources": 442, "users": 54_461, "engagements": 75_740, "citations": 3707}
    assert expected.items() <= store.counts().items()
