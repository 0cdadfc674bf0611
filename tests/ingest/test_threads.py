import json
import random
from contextlib import nullcontext
from dataclasses import replace

import pyarrow as pa
import pytest

from graphdb.chains import PARENTS
from graphdb.locate import open_store
from ingest.derive import forest
from ingest.derive.deletions import delete_posts
from ingest.derive.threads import rebuild_threads
from ingest.load import load_files

HEADER = "id,user,created_at,urls,reply_to,repost_of,stance\n"
STORY, CHECK = "https://daily.example/story", "https://checks.example/no"


def test_responses_inherit_the_article_and_reposts_the_stance(load, rows):
    load(
        "posts.csv",
        f"{HEADER}1,a,100,{STORY},,,support\n2,b,160,{CHECK},1,,deny\n3,c,170,,,2,\n4,d,180,,3,,\n5,e,190,,,1,\n",
    )
    assert rows("engagements", "post_id article stance stance_origin delay") == [
        ("1", STORY, "support", "given", 0),
        ("2", CHECK, None, None, 0),
        ("2", STORY, "deny", "given", 60),
        ("3", CHECK, None, None, 10),
        ("3", STORY, "deny", "given", 70),
        ("4", STORY, None, None, 80),
        ("5", STORY, "support", "given", 90),
    ]


def test_a_root_without_a_link_is_an_article_once_it_draws_a_response(load, rows):
    load("posts.csv", "id,user,text\n1,a,A claim\n2,b,Nobody answers\n")
    assert rows("articles", "id") == []
    load("posts.csv", "id,user,repost_of\n3,c,1\n")
    assert rows("articles", "id text") == [("post:1", "A claim")]
    assert rows("engagements", "user stance") == [("a", None), ("c", "share")]
    load("posts.csv", f"id,urls\n1,{STORY}\n")
    assert rows("articles", "id") == [STORY]
    assert rows("engagements", "user article") == [("a", STORY), ("c", STORY)]


def test_a_report_is_about_its_article_but_no_engagement(load, rows):
    load("reports.csv", "article,text,user\na,Made up,u\n")
    assert (rows("about", "article"), rows("engagements", "user")) == (["a"], [])


def test_a_rebuild_keeps_predicted_stances_where_none_is_given(load, store, rows):
    load("posts.csv", f"{HEADER}1,a,1,{STORY},,,support\n2,b,2,,1,,\n3,c,3,,,2,\n")
    store.upsert(
        "posts",
        pa.table({"id": ["1", "2"], "predicted_stance": ["query", "deny"], "predicted_sentiment": ["negative"] * 2}),
    )
    rebuild_threads(store)
    load("posts.csv", f"{HEADER}4,d,4,,3,,\n")
    assert rows("engagements", "sentiment") == [None, None, None, "negative"]
    assert rows("engagements", "user stance stance_origin") == [
        ("a", "support", "given"),
        ("b", "deny", "predicted"),
        ("c", "deny", "predicted"),
        ("d", None, None),
    ]


def test_a_loaded_edge_of_a_post_is_not_replaced(load, rows):
    load("engagements.csv", "user,article,post_id,stance\nu,a,1,query\n")
    load("posts.csv", "id,user,article\n1,u,a\n")
    assert rows("engagements", "stance origin") == [("query", "given")]


def test_cycles_and_long_chains_end(load, rows):
    chain = "".join(f"{n},u,{n},,{n - 1},,\n" for n in range(1, 300))
    load("posts.csv", f"{HEADER}0,u,0,{STORY},,,\n{chain}x,u,1,,y,,\ny,u,1,,x,,\nz,u,1,,z,,\n")
    load("posts.csv", f"{HEADER}300,u,300,,299,,\n")
    assert rows("engagements", "article") == [STORY] * 301


def random_posts(generator, size):
    posts = {}
    for number in range(size):
        post = {"id": f"p{number}", "user": f"u{generator.randrange(9)}", "created_at": generator.randrange(1000)}
        post["stance"] = generator.choice([None, None, "deny", "support"])
        if number and generator.random() < 0.7:
            post[generator.choice(PARENTS)] = f"p{generator.randrange(number)}"
        elif generator.random() < 0.6:
            post["urls"] = [f"https://daily.example/{page}" for page in generator.sample(range(4), 1 + number % 2)]
        posts[post["id"]] = post
    return posts


def edges_by_walking(posts):
    """The same rules, one post at a time."""

    def root(post):
        return next((root(posts[post[link]]) for link in PARENTS if link in post), post)

    def stance(post):
        return post["stance"] or (stance(posts[post["repost_of"]]) if "repost_of" in post else None)

    def reposted(post):
        return reposted(posts[post["repost_of"]]) if "repost_of" in post else post

    edges = []
    for post in posts.values():
        top = root(post)
        for url in top.get("urls", []):
            start = min(other["created_at"] for other in posts.values() if url in other.get("urls", []))
            edges.append((post["id"], url, stance(post), float(max(post["created_at"] - start, 0))))
        if "urls" not in top and sum(root(other) is top for other in posts.values()) > 1:
            said = stance(post) or ("share" if post is not top and reposted(post) is top else None)
            edges.append((post["id"], f"post:{top['id']}", said, float(max(post["created_at"] - top["created_at"], 0))))
    return sorted(edges, key=str)


def as_lines(posts):
    return "".join(f"{json.dumps(post)}\n" for post in posts)


def check_any_order(store, write, rows, seed):
    generator = random.Random(seed)
    posts = random_posts(generator, 60)
    shuffled = generator.sample(list(posts.values()), len(posts))
    for start in range(0, len(shuffled), 20):
        load_files(store, [write("posts.jsonl", as_lines(shuffled[start : start + 20]))])
    expected = edges_by_walking(posts)
    assert rows("engagements", "post_id article stance delay", store) == expected
    assert rows("articles", "id", store) == sorted({edge[1] for edge in expected})


@pytest.mark.parametrize("seed", range(4))
def test_posts_in_any_order_give_the_edges_that_walking_gives(store, write, rows, monkeypatch, seed):
    monkeypatch.setattr(forest, "_WHOLE_GRAPH_SHARE", 9)
    check_any_order(store, write, rows, seed)


def test_both_stores_derive_the_same(any_store, write, rows):
    check_any_order(any_store, write, rows, seed=9)


@pytest.mark.parametrize("writes", [2, 4, 6, 8])
def test_a_load_that_broke_off_outside_a_transaction_is_completed_by_running_it_again(
    tmp_path, write, rows, monkeypatch, writes
):
    posts = random_posts(random.Random(2), 60)
    path, store = write("posts.jsonl", as_lines(posts.values())), open_store(tmp_path / "db")
    load_files(store, [write("users.csv", "id\nu\n")])
    run, allowed = store._run, iter(range(writes))
    with monkeypatch.context() as patch, store.reading():
        # As on Neo4j, what was written before the failure stays.
        patch.setattr(store, "_transaction", lambda _description: nullcontext())
        patch.setattr(store, "_run", lambda *arguments: (next(allowed), run(*arguments)))
        with pytest.raises(StopIteration):
            load_files(store, [path])
    store._save_state(replace(store.state(), unfinished=["load"]))
    load_files(store, [path])
    assert rows("engagements", "post_id article stance delay", store) == edges_by_walking(posts)


def test_a_deleted_post_leaves_a_stub_only_where_others_point_at_it(load, store, rows):
    load("posts.csv", "id,user,text,reply_to\n1,a,A claim,\n2,b,No,1\n3,c,Yes,1\n")
    delete_posts(store, pa.chunked_array([["1", "3"]]))
    assert rows("posts", "id user text reply_to") == [("1", None, None, None), ("2", "b", "No", "1")]
    assert rows("articles", "id") + rows("engagements", "user") == []
