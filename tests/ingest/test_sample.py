from ingest.sample.week import SampleWeek


def test_a_seed_fixes_the_week():
    assert SampleWeek(20, seed=1).tables() == SampleWeek(20, seed=1).tables()
    assert SampleWeek(20, seed=1).tables() != SampleWeek(20, seed=2).tables()


def test_the_week_hangs_together_and_names_no_real_site():
    tables = SampleWeek(40, seed=3).tables()
    posts = {post["id"]: post for post in tables["posts"]}
    assert all(source["id"].endswith(".example") for source in tables["sources"])
    assert {article["source"] for article in tables["articles"]} <= {source["id"] for source in tables["sources"]}
    assert len({article["id"] for article in tables["articles"]}) == 40
    assert {post["user"] for post in posts.values()} <= {user["id"] for user in tables["users"]}
    for post in posts.values():
        if parent := post.get("reply_to") or post.get("repost_of"):
            assert posts[parent]["created_at"] <= post["created_at"]
