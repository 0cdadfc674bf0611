import json

import pytest

from ingest.load import load_files
from ingest.options import Options


@pytest.fixture
def load_all(store, write_all):
    def run(files, **options):
        texts = {name: body if isinstance(body, str) else json.dumps(body) for name, body in files.items()}
        return load_files(store, [write_all(texts)], Options(**options))

    return run


def tweet(id, parent=None):
    return {"id_str": str(id), "text": f"Post {id}", "user": {"id_str": f"9{id}"}, "in_reply_to_status_id": parent}


def test_pheme_with_broken_trees_and_the_table_of_pictures(load_all, rows):
    thread = "release/flood-all-rnr-threads/rumours/1"
    load_all(
        {
            f"{thread}/source-tweets/1.json": tweet(1),
            f"{thread}/reactions/1.json": tweet(1),
            f"{thread}/reactions/2.json": tweet(2, 404),
            f"{thread}/reactions/3.json": tweet(3),
            f"{thread}/structure.json": {"1": {"2": {"3": []}}},
            f"{thread}/annotation.json": {"misinformation": "1"},
            f"{thread}/who-follows-whom.dat": "92\t91\n",
            "release/fire/non-rumours/5/source-tweet/5.json": tweet(5),
            "posts.csv": "tweet_id,event,label,mfan_split,image,text\n5,fire,0,dev,,Post 5\n",
        }
    )
    assert rows("articles", "id event rumour label text") == [
        ("post:x:1", "flood", True, "fake", "Post 1"),
        ("post:x:5", "fire", False, None, "Post 5"),
    ]
    assert ("x:3", "x:2") in rows("posts", "id reply_to")
    assert [user for user, article in rows("engagements", "user article") if article == "post:x:1"] == [
        "x:91",
        "x:92",
        "x:93",
    ]
    assert rows("follows", "user target") == [("x:92", "x:91")]
    assert rows("splits", "scheme item part") == [("mfan", "post:x:5", "validation")]


def test_agreeing_with_a_denial_denies(load_all, rows):
    notes = [
        {"tweetid": "1", "support": "denying"},
        {"tweetid": "2", "threadid": "1", "responsetype-vs-source": "agreed"},
    ]
    load_all(
        {
            "threads/en/flood/1/source-tweets/1.json": tweet(1),
            "threads/en/flood/1/reactions/2.json": tweet(2, 1),
            "threads/en/flood/1/retweets.json": tweet(3) | {"retweeted_status": tweet(1)},
            "annotations/en-scheme-annotations.json": "# Heading\n" + "\n".join(map(json.dumps, notes)),
        }
    )
    assert rows("engagements", "post_id stance") == [("x:1", "deny"), ("x:2", "deny"), ("x:3", "deny")]


def test_rumoureval_keeps_labelled_reddit_stubs(load_all, rows):
    thread, source = "rumoureval-2019-test-data/reddit-test-data/a", {"id": "a", "title": "True?", "author": "ann"}
    load_all(
        {
            f"{thread}/source-tweet/a.json": {"kind": "Listing", "data": {"children": [{"data": source}]}},
            f"{thread}/replies/b.json": {"kind": "more", "data": {"id": "b", "parent_id": "t3_a"}},
            "final-eval-key.json": {
                "subtaskaenglish": {"a": "query", "b": "comment"},
                "subtaskbenglish": {"a": "true"},
            },
        }
    )
    assert rows("posts", "id stance") == [("reddit:t1_b", "comment"), ("reddit:t3_a", "query")]
    assert rows("articles", "label") == ["real"]
    assert rows("splits", "part") == ["test"] * 3


def test_fnc1_keeps_repeated_rows(load_all, rows):
    files = {"train_stances.csv": "Headline,Body ID,Stance\nDam,1,agree\nDam,1,agree\n"}
    for _ in range(2):
        load_all(files | {"train_bodies.csv": 'Body ID,articleBody\n1,"It\nburst"\n'})
    assert rows("pairs", "headline body stance") == [("Dam", "It\nburst", "agree")] * 2


def test_twitter15_tells_posts_by_the_whole_triple(load_all, rows):
    id = "700000000000000000"
    root, first, second, reply = (
        str([user, post, minutes])
        for user, post, minutes in [("1", id, "0.0"), ("2", id, "1.5"), ("2", id, "3.0"), ("3", "8", "4.0")]
    )
    edges = [(root, first), ("['ROOT', 'ROOT', '0.0']", root), (first, first), (first, second), (root, reply)]
    tree = "".join(f"{parent}->{child}\r\n" for parent, child in edges)
    load_all({"label.txt": f"false:{id}\n", "source_tweets.txt": f"{id}\tdam\n", f"tree/{id}.txt": tree})
    assert rows("posts", "kind") == ["original", "reply", "repost", "repost"]
    assert sorted(rows("engagements", "delay")) == pytest.approx([0, 90, 180, 240], abs=0.01)
    assert rows("articles", "rumour label") == [(True, "fake")]


def test_baly_loads_one_corpus_and_leaves_out_absent_channels(load_all, rows):
    header = "source_url\tsource_url_normalized\tfact\tbias\n"
    outlets = "http://a.com/news\ta.com-news\thigh\tleft-center\nhttp://b.com\tb.com\tlow\textreme-right\n"
    files = {
        "baly/acl2020/corpus.tsv": header + "http://c.com\tc.com\tlow\tleft\n",
        "baly/emnlp18/corpus.tsv": header + outlets,
        "baly/emnlp18/splits.json": {"0": {"train": ["a.com-news"], "test": ["b.com"]}},
        "baly/emnlp18/features/wiki.json": {"a.com-news": [1, 2, 3], "b.com": [0, 0, 0]},
        "graph/edges_emnlp2018_level0.csv": "source,target\na.com,b.com\na.com,a.com\n",
    }
    load_all(files, settings={"corpus": "emnlp18"})
    assert rows("sources", "id factuality bias") == [("a.com", "high", "center"), ("b.com", "low", "right")]
    assert rows("features", "node channel") == [("a.com", "wiki")]
    assert rows("splits", "item part") == [("a.com", "train"), ("b.com", "test")]
    assert rows("audiences", "source target") == [("a.com", "b.com")]


RESPONSES = [
    ["A", "r1", "", "2", "2012-01-01 08:01:00", "转发微博"],
    ["A", "r2", "gone", "3", "2012-01-01 08:02:00", "假的//@x:真"],
]
WEIBO_POST = {"text": "大坝", "time": 1325376000, "user": "empty"}
WEIBO = {
    "merged": {
        "posts.jsonl": WEIBO_POST | {"mid": "A", "uid": "1", "label": 1},
        "reposts.csv": "post_mid,mid,parent,uid,date,text\n" + "".join(",".join(row) + "\n" for row in RESPONSES),
    },
    "release": {
        "original-microblog/0_A_1.json": WEIBO_POST,
        "rumor-repost/0_A_1.json": [
            dict(zip(("mid", "parent", "uid", "date", "text"), row[1:], strict=True)) for row in RESPONSES
        ],
    },
}


@pytest.mark.parametrize("layout", WEIBO)
def test_weibo(load_all, rows, layout):
    load_all(WEIBO[layout])
    assert rows("articles", "id label") == [("post:weibo:A", "fake")]
    assert rows("engagements", "user delay") == [("weibo:1", 0), ("weibo:2", 60), ("weibo:3", 120)]
    assert {("repost", None), ("reply", "假的")} <= set(rows("posts", "kind text"))


def test_wefend_keeps_each_report(load_all, rows):
    header = "Ofiicial Account Name,Title,News Url,Image Url,Report Content,label\n"
    load_all({"train/news.csv": header + "日报,大坝,http://mp.weixin.qq.com/s?mid=1,,假##假##骗人,1\n"})
    assert rows("articles", "title source label") == [("大坝", "wechat:日报", "fake")]
    assert rows("posts", "text") == ["假", "假", "骗人"]
    assert rows("splits", "scheme part") == [("wefend", "train")]
