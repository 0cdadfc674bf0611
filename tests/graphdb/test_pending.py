import pyarrow as pa
import pytest

from graphdb.copying import copy_store
from graphdb.locate import open_store
from graphdb.pending import pending, settle, stop_watching

EDGE = {"user": "u", "article": "a", "key": "p", "post_id": "p", "origin": "derived"}


def put(store, table, **row):
    store.upsert(table, pa.Table.from_pylist([row]))


def watch(store):
    for task, items in (("stance", "posts"), ("fake", "articles")):
        settle(store, task, items, store.state().data_version)


def touched(store):
    return tuple(sorted(pending(store, task).to_pylist()) for task in ("stance", "fake"))


@pytest.fixture
def watched(store):
    with store.writing("fill"):
        put(store, "about", post="p", article="a")
        put(store, "engagements", **EDGE)
        put(store, "articles", id="other")
        assert pending(store, "stance") is None
        watch(store)
    return store


@pytest.mark.parametrize(
    ("table", "row", "posts", "articles"),
    [
        ("posts", {"id": "new", "reply_to": "absent"}, ["absent", "new"], []),
        ("posts", {"id": "p", "text": "Edited"}, ["p"], ["a"]),
        ("posts", {"id": "p", "predicted_stance": "deny"}, [], []),
        ("articles", {"id": "a", "title": "Late"}, ["p"], ["a"]),
        ("articles", {"id": "a", "label": "fake"}, [], []),
        ("engagements", EDGE, [], []),
        ("engagements", EDGE | {"stance": "deny"}, [], ["a"]),
        ("engagements", EDGE | {"article": "other", "origin": "given"}, ["p"], ["other"]),
    ],
)
def test_a_write_lists_what_it_touches(watched, table, row, posts, articles):
    put(watched, table, **row)
    assert touched(watched) == (posts, articles)


def test_a_deleted_node_leaves_the_list_and_touches_its_neighbours(watched):
    put(watched, "articles", id="a", event="flood")
    watched.delete("articles", {"id": ["a"]})
    assert touched(watched) == (["p"], [])


def test_only_what_a_run_has_seen_is_settled(watched):
    seen = watched.state().data_version
    put(watched, "articles", id="b")
    put(watched, "articles", id="c")
    settle(watched, "fake", "articles", seen)
    assert touched(watched) == ([], ["b", "c"])
    settle(watched, "fake", "articles", watched.state().data_version, pa.array(["b"]))
    assert touched(watched) == ([], ["c"])
    stop_watching(watched, "fake")
    assert pending(watched, "fake") is None


def test_a_copy_has_the_same_list(watched, tmp_path):
    put(watched, "articles", id="b")
    copy_store(watched, copy := open_store(tmp_path / "copy"))
    assert touched(copy) == ([], ["b"])
