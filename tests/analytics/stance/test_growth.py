"""A graph that grows load by load ends as one that was loaded at once, and each load reads little of it."""

import random
from collections import Counter

import pytest

from graphdb.chains import PARENTS
from graphdb.pending import pending
from graphdb.schema import TABLES
from ingest.derive import forest
from newsgraph import Workspace

SAID = ["That's a hoax", "Exactly right, I agree", "Any source for that?", "Stay safe", "Bridge closed by flood", None]
PAGES = [f"https://daily.example/{page}" for page in range(3)]


def random_loads(generator, loads, size=48):
    """Parents come after their children, texts and titles come late, and some parents never come."""
    rows = []
    for number in range(size):
        post = {"id": f"p{number}", "user": f"u{generator.randrange(9)}", "created_at": 1 + generator.randrange(999)}
        post["stance"] = generator.choice([None] * 8 + ["deny", "support"])
        chance = generator.random()
        if number and chance < 0.65:
            post[generator.choice(PARENTS)] = f"p{generator.randrange(number)}"
        elif number and chance < 0.72:
            post |= {"reply_to": f"gone{number}", "article": "post:p0"}
        if "article" not in post and number and generator.random() < 0.3:
            post["urls"] = [generator.choice(PAGES)]
        text = {"id": post["id"], "text": generator.choice(SAID)}
        rows += [("posts", post), ("posts", text)] if generator.random() < 0.2 else [("posts", post | text)]
    rows += [("articles", {"id": page, "url": page, "title": SAID[4]}) for page in PAGES[:2]]
    rows += [("engagements", {"user": "reader", "article": PAGES[0], "post_id": f"p{n}"}) for n in (5, 6)]
    generator.shuffle(rows)
    return [by_table(rows[start::loads]) for start in range(loads)], by_table(rows)


def by_table(rows):
    return {table: [row for other, row in rows if other == table] for table in dict(rows)}


def labelled(store):
    columns = {
        "posts": ["id", "predicted_stance", "predicted_sentiment", "stance_basis"],
        "engagements": TABLES["engagements"].names(),
    }
    return {table: sorted(map(repr, store.read(table, names).to_pylist())) for table, names in columns.items()}


def check_growth(grown, fresh, load, seed, loads):
    loads, everything = random_loads(random.Random(seed), loads=loads)
    for tables in loads:
        load(grown, **tables)
        counts = grown.stance(effort="fast")
    load(fresh, **everything)
    assert counts["posts"].tolist() == fresh.stance(effort="fast")["posts"].tolist()
    assert labelled(grown.store) == labelled(fresh.store)
    assert len(pending(grown.store, "stance")) == 0


@pytest.fixture(autouse=True)
def _never_everything(monkeypatch):
    monkeypatch.setattr(forest, "_WHOLE_GRAPH_SHARE", 99)


@pytest.mark.parametrize("seed", [2, 15])
def test_stances_do_not_depend_on_how_the_posts_arrive(workspace, load, tmp_path, seed):
    with Workspace(tmp_path / "fresh") as fresh, workspace.store.writing("grow"), fresh.store.writing("load"):
        check_growth(workspace, fresh, load, seed, loads=4)


def test_a_graph_grows_alike_on_neo4j(neo4j_db, workspace, load):
    with Workspace(neo4j_db) as grown:
        check_growth(grown, workspace, load, seed=100, loads=2)


def test_responses_to_a_hub_cost_the_same_however_large_it_is(load, tmp_path, monkeypatch):
    def rows_read(size):
        hub = {"id": "hub", "user": "a", "text": SAID[4], "urls": PAGES[:1], "created_at": 1}
        old = [{"id": f"r{n}", "user": f"u{n}", "repost_of": "hub", "created_at": 2} for n in range(size)]
        old += [{"id": f"l{n}", "user": f"u{n}", "urls": PAGES[:1], "created_at": 2} for n in range(size)]
        new = [
            {"id": "denial", "user": "b", "text": SAID[0], "reply_to": "r0", "created_at": 3},
            {"id": "link", "user": "b", "text": SAID[2], "urls": PAGES[:1], "created_at": 3},
        ]
        read = Counter()
        with Workspace(tmp_path / str(size)) as workspace:
            load(workspace, posts=[hub, *old], ratings=[{"article": PAGES[0], "value": "fake"}])
            workspace.stance(effort="fast")
            original = workspace.store._read

            def counting(table, *arguments):
                rows = original(table, *arguments)
                read[table.name] += len(rows)
                return rows

            monkeypatch.setattr(workspace.store, "_read", counting)
            load(workspace, posts=[hub, *new])
            counts = workspace.stance()
        assert (counts["new"].sum(), counts["posts"].sum()) == (2, 2 * size + 3)
        return read

    assert rows_read(5) == rows_read(50)
