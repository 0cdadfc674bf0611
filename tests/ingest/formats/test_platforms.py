import json
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphdb.errors import InputError

NEWS = "https://herald.example/dam"
NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def posts(store):
    return lambda: {post["id"]: post for post in store.read("posts").to_pylist()}


def tweet(id, user, **more):
    fields = {"id": 1.5e18, "id_str": id, "user": {"id_str": user, "screen_name": f"u{user}"}, "text": "cut…"}
    return fields | {"created_at": "Wed May 01 12:00:00 +0000 2024"} | more


WHOLE = {"full_text": "Dam &amp; lock", "entities": {"urls": [{"url": "https://t.co/a", "expanded_url": NEWS}]}}
ORIGINAL = tweet("1", "7", extended_tweet=WHOLE, entities={"urls": [{"expanded_url": "https://twitter.com/i/1"}]})


def test_x_v1_reads_a_repost_through_its_original_and_honours_notices(load, posts, rows):
    report = load(
        "stream.json",
        lines(
            tweet("2", "8", retweeted_status=ORIGINAL, quoted_status_id_str="5"),
            {"limit": {"track": 4}},
            tweet("3", "9", in_reply_to_status_id_str="1"),
            tweet("4", "9"),
            {"delete": {"status": {"id_str": "4"}}},
            {"text": "no id"},
        ),
    )
    found = posts()
    assert sorted(found) == ["x:1", "x:2", "x:3"]
    assert [found["x:2"][name] for name in ("repost_of", "quote_of", "text", "urls")] == [
        "x:1",
        None,
        "Dam & lock",
        [NEWS],
    ]
    assert found["x:1"]["created_at"] == NOON
    assert rows("engagements", "user article") == [("x:7", NEWS), ("x:8", NEWS), ("x:9", NEWS)]
    assert rows("users", "handle") == ["u7", "u8", "u9"]
    assert [row["line"] for row in report.rejected_rows()] == [6]


V2_ORIGINAL = {"id": "1", "author_id": "7", "text": "Dam", "created_at": "2024-05-01T12:00:00.000Z"}
V2_ORIGINAL["entities"] = {"urls": [{"expanded_url": "https://bit.ly/a", "unwound_url": NEWS}]}
V2_REPOST = {"id": "2", "author_id": "8", "text": "RT", "referenced_tweets": [{"type": "retweeted", "id": "1"}]}
CAPTURED = {"rest_id": "1", "legacy": {"user_id_str": "7", "full_text": "Dam", "entities": WHOLE["entities"]}}
CAPTURE = {"rest_id": "2", "legacy": {"user_id_str": "8", "retweeted_status_result": {"result": {"tweet": CAPTURED}}}}
ONE_REPOST = {
    "page": lines({"data": [V2_REPOST], "includes": {"tweets": [V2_ORIGINAL]}}, {"errors": [{}]}),
    "stream": lines({"data": V2_REPOST, "includes": {"tweets": [V2_ORIGINAL]}}),
    "flattened": lines(V2_REPOST | {"referenced_tweets": [{"type": "retweeted"} | V2_ORIGINAL]}),
    "csv": "id,author_id,text,referenced_tweets.retweeted.id,retweeted_user_id,entities.urls\n"
    f'2,8,Dam,1,7,"[""{NEWS}""]"\n',
    "zeeschuimer": lines(
        {"source_platform": "twitter.com", "data": CAPTURE}, {"source_platform": "tiktok.com", "data": {}}
    ),
    "4cat": lines(CAPTURE | {"__import_meta": {"source_platform": "twitter.com"}}),
}


@pytest.mark.parametrize("shape", ONE_REPOST)
def test_every_shape_of_x_gives_the_same_graph(load, rows, shape):
    load("posts", ONE_REPOST[shape])
    assert rows("posts", "id user text repost_of") == [
        ("x:1", "x:7", "Dam", None),
        ("x:2", "x:8", "Dam", "x:1"),
    ]
    assert rows("engagements", "user article") == [("x:7", NEWS), ("x:8", NEWS)]


def test_4cat_csv_says_that_it_has_no_parents(load, posts):
    header = "id,thread_id,body,author_id,unix_timestamp,is_retweet,urls\n"
    report = load("x.csv", header + f'2,1,Dam,8,1714564800,yes,"{NEWS}?a=1,2,https://b.example/c"\n')
    assert "NDJSON" in report.warnings[0]
    assert (posts()["x:2"]["kind"], posts()["x:2"]["urls"]) == ("repost", [f"{NEWS}?a=1,2", "https://b.example/c"])


def event(did, collection, key, record=None):
    commit = {"operation": "create" if record else "delete", "collection": f"app.bsky.{collection}", "rkey": key}
    return {"did": did, "time_us": 1714564800_000000, "kind": "commit", "commit": commit | {"record": record}}


POST_URI = "at://did:a/app.bsky.feed.post/1"


def test_jetstream(load, posts, rows):
    embed = {"media": {"external": {"uri": NEWS}}, "record": {"record": {"uri": "at://did:c/app.bsky.graph.list/9"}}}
    via = {"uri": "at://did:c/app.bsky.feed.repost/3"}
    load(
        "stream.jsonl",
        lines(
            event(
                "did:a",
                "feed.post",
                "1",
                {"text": "herald.exa...", "createdAt": "2001-01-01T00:00:00Z", "embed": embed},
            ),
            event("did:b", "feed.repost", "2", {"subject": {"uri": POST_URI}, "via": via}),
            event("did:b", "feed.like", "4", {"subject": {"uri": POST_URI}}),
            event("did:b", "graph.follow", "5", {"subject": "did:a"}),
            event("did:b", "feed.post", "6", {"text": "oops"}),
            event("did:b", "feed.post", "6"),
        ),
    )
    post, repost = posts()[f"bsky:{POST_URI}"], posts()["bsky:at://did:b/app.bsky.feed.repost/2"]
    assert (post["created_at"], post["urls"], post["quote_of"]) == (NOON, [NEWS], None)
    assert (repost["repost_of"], repost["via"]) == (post["id"], f"bsky:{via['uri']}")
    assert len(posts()) == 3
    assert rows("follows", "user target") == [("bsky:did:b", "bsky:did:a")]


def test_bluesky_threads_nest_and_a_feed_names_the_reposter(load, rows):
    root = {"uri": POST_URI, "author": {"did": "did:a"}, "record": {"text": "Dam"}}
    reply = {"uri": "at://did:b/app.bsky.feed.post/2", "author": {"did": "did:b"}}
    reply["record"] = {"text": "No", "reply": {"parent": {"uri": POST_URI}}}
    load("thread.json", json.dumps({"thread": {"post": root, "replies": [{"post": reply}, {"blocked": True}]}}))
    load("feed.json", json.dumps({"feed": [{"post": root, "reason": {"by": {"did": "did:c"}}}]}))
    assert rows("posts", "user kind") == [
        ("bsky:did:a", "original"),
        ("bsky:did:b", "reply"),
        ("bsky:did:c", "repost"),
    ]


def status(id, name, **more):
    account = {"id": name, "acct": name, "url": f"https://toot.example/@{name}"}
    return {
        "id": id,
        "uri": f"https://toot.example/users/{name}/statuses/{id}",
        "account": account,
        "content": "",
    } | more


def test_mastodon_finds_parents_by_their_global_address(load, posts):
    content = (
        f'<p><a class="mention" href="https://toot.example/@b">@b</a> see <a href="{NEWS}"><span>her</span>ald</a></p>'
    )
    root = status("1", "a", content=content)
    replies = [status("3", "a", in_reply_to_id="2"), status("2", "b", in_reply_to_id="1", in_reply_to_account_id="a")]
    load(
        "context.json", json.dumps({"ancestors": [], "descendants": [*replies, status("4", "b", visibility="direct")]})
    )
    load("timeline.json", json.dumps([status("5", "c", reblog=root)]))
    found = {id[-1]: post for id, post in posts().items()}
    assert sorted(found) == ["1", "2", "3", "5"]
    assert (found["1"]["text"], found["1"]["urls"]) == ("@b see herald", [NEWS])
    assert [found["3"]["reply_to"], found["2"]["reply_to"], found["5"]["repost_of"]] == [found[n]["id"] for n in "211"]


REDDIT = lines(
    {"id": "a", "subreddit": "news", "created_utc": "1714564800", "author": "ann", "title": "Dam", "url": NEWS},
    {
        "id": "a",
        "subreddit": "news",
        "created_utc": 1714564900.0,
        "author": "[deleted]",
        "body": "[removed]",
        "parent_id": "t3_a",
    },
    {
        "id": "b",
        "subreddit": "pics",
        "created_utc": 1814564900,
        "author": "bo",
        "body": "[x](https://w.example/A_(b)).",
        "parent_id": "t1_a",
    },
)


def test_reddit(load, posts):
    load("dump", REDDIT)
    found = posts()
    assert found["reddit:t3_a"]["created_at"] == NOON
    assert [found["reddit:t1_a"][name] for name in ("user", "text", "reply_to")] == [None, None, "reddit:t3_a"]
    assert found["reddit:t1_b"]["urls"] == ["https://w.example/A_(b)"]


@pytest.mark.parametrize(
    ("setting", "count"),
    [
        ({"subreddits": "r/News"}, 2),
        ({"domains": "www.herald.example"}, 1),
        ({"since": "2025-01-01"}, 1),
        ({"skip_authors": "Ann"}, 2),
    ],
)
def test_reddit_filters(load, setting, count):
    assert load("dump", REDDIT, settings=setting).rows()[0]["loaded"] == count


def test_telegram_leaves_private_chats_and_infers_one_original_of_forwards(load, posts):
    message = {
        "id": 1,
        "type": "message",
        "date": "2024-05-01T14:00:00",
        "date_unixtime": "1714564800",
        "from_id": "user1",
    }
    message |= {"forwarded_from": "Herald", "text": ["See ", {"type": "text_link", "text": "this", "href": NEWS}]}
    kinds = enumerate(("public_channel", "public_supergroup", "personal_chat"))
    export = json.dumps({"chats": {"list": [{"id": id, "type": kind, "messages": [message]} for id, kind in kinds]}})
    load("result.json", export)
    first, second = posts()["telegram:0:1"], posts()["telegram:1:1"]
    assert (first["text"], first["urls"], first["created_at"]) == ("See this", [NEWS], NOON)
    assert first["repost_of"] == second["repost_of"] is not None
    assert "telegram:2:1" not in posts()
    load("result.json", export, settings={"private": True})
    assert "telegram:2:1" in posts()


SOUND = [
    tweet("2", "8", retweeted_status=ORIGINAL),
    json.loads(ONE_REPOST["flattened"]),
    json.loads(ONE_REPOST["4cat"]),
    event("did:a", "feed.post", "1", {"text": "Dam", "embed": {"external": {"uri": NEWS}}}),
    status("1", "a"),
    json.loads(REDDIT.splitlines()[0]),
]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(SOUND), st.data())
def test_a_spoiled_record_costs_no_other(load, sound, data):
    spoiled = part = json.loads(json.dumps(sound))
    while isinstance(part[key := data.draw(st.sampled_from(sorted(part)))], dict) and data.draw(st.booleans()):
        part = part[key]
    part[key] = data.draw(st.sampled_from([None, 7, "text", [], [7], {"a": 1}, True]))
    try:
        report = load("posts.jsonl", lines(sound, spoiled, sound))
    except InputError as error:
        pytest.fail(f"the sound records were lost: {error}")
    [tally] = [row for row in report.rows() if row["table"] == "posts"]
    assert tally["read"] == 3
    assert {row["line"] for row in report.rejected_rows()} <= {2}


def test_a_padded_twarc_table_with_a_total(load, rows):
    report = load("t.csv", "id, author_id, text, referenced_tweets.retweeted.id\n2, 8, Dam, \nTotal, , , \n")
    assert rows("posts", "id user kind") == [("x:2", "x:8", "original")]
    assert [row["line"] for row in report.rejected_rows()] == [3]


def test_an_older_file_does_not_bring_a_deleted_post_back(load, posts):
    load("new.json", lines(tweet("2", "8"), {"delete": {"status": {"id_str": "1"}}}))
    [row] = load("old.json", lines(tweet("1", "7"), tweet("3", "9", quoted_status=tweet("1", "7")))).rows()
    assert (row["loaded"], row["skipped"], sorted(posts())) == (1, 1, ["x:2", "x:3"])


def test_a_rejected_record_does_not_cost_later_ones_the_post_that_it_embeds(load, posts):
    quoted = {"type": "quoted", "id": "1", "text": "Dam"}
    broken = {"type": "replied_to", "id": "4", "text": "Lock", "entities": {"hashtags": [{}]}}
    data = [
        {"id": "2", "author_id": "8", "text": "Ha", "referenced_tweets": [quoted, broken]},
        {"id": "3", "author_id": "9", "text": "Ho", "referenced_tweets": [quoted]},
    ]
    [row] = load("page.json", lines({"data": data})).rows()
    assert (row["rejected"], posts()["x:1"]["text"]) == (1, "Dam")
