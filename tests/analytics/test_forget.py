import json
from contextlib import suppress

import numpy as np
import pytest

from analytics.accounts.listing import rank_accounts
from analytics.coordination.listing import rank_clusters
from analytics.forget import forget
from gnn.text.cache import VectorCache
from graphdb.errors import ModelError, NotFoundError
from graphdb.runs import Run, save_model
from graphdb.schema import TABLES
from tests.analytics.posting import load, post, ring

ID, HANDLE = "did:plc:zq7xkvw", "wombatwhisper"
CLAIM, PROFILE, LINK = "The reservoir is full of quicksilver", "Amateur xylographer", "https://blog.example/onlymine"
TRACES = (ID, HANDLE, "quicksilver", "xylographer", "onlymine")
STORY = "https://news.example/story"


@pytest.fixture(autouse=True)
def _a_cache_that_no_other_test_needs(monkeypatch, tmp_path):
    monkeypatch.setenv("NEWSGRAPH_CACHE", str(tmp_path / "cache"))


def fill(store):
    claim = f"at://{ID}/post/1"
    posts = [
        post(claim, ID, text=CLAIM),
        post(f"at://{ID}/post/2", ID, 5, text="More quicksilver", reply_to=claim),
        post(f"at://{ID}/post/3", ID, 9, urls=[LINK, STORY], stance="share"),
        post("copy", "bob", 20, repost_of=claim, text=f"RT @{HANDLE}: {CLAIM}"),
        post("copy2", "cat", 25, repost_of="copy", text=CLAIM),
        post("stray", "cat", 27, repost_of="unloaded", text=f"RT @{HANDLE}: quicksilver again"),
        post("answer", "bob", 30, reply_to=claim, text=f"@{HANDLE}. Not so, ask @{HANDLE}s", stance="deny"),
        post("answer2", "cat", 35, reply_to="answer", text="Agreed"),
        post("quote", "cat", 40, quote_of=claim, text=f'Ha: "{CLAIM}"', urls=[f"https://x.com/{HANDLE}/status/1"]),
        post("orphan", "dan", 45, reply_to=f"at://{ID}/post/never-loaded", text="Really?"),
        post("own", "bob", 50, urls=[STORY], text="Worth reading", stance="share"),
        *ring([ID, "bob", "cat", "dan"], lambda burst, _: {"repost_of": f"target{burst}"}),
        post(None, ID, text=CLAIM),
    ]
    load(
        store,
        users=[{"id": ID, "handle": HANDLE, "description": PROFILE}],
        posts=posts,
        articles=[{"id": f"post:{claim}", "label": "fake"}],
        follows=[{"user": "bob", "target": ID}, {"user": "bob", "target": "cat"}],
        ratings=[{"user": ID, "rater": "desk", "value": "malicious"}],
        features=[{"node": ID, "channel": "style", "vector": [1.0, 2.0]}],
    )


def fill_and_analyse(store):
    fill(store)
    rank_accounts(store)
    save_model(store, Run("train", "rumour", "fang", 1), {"tfidf.json": b'{"quicksilver": 2}'})
    store.cypher("MATCH (u:User) RETURN count(u)")


def traces_in(store):
    everything = str([store.read(table).to_pylist() for table in TABLES]).replace(f"{HANDLE}s", "")
    return [trace for trace in TRACES if trace in everything]


def traces_on_disk(folder):
    # An s after the handle makes it another account's.
    contents = [path.read_bytes().replace(f"{HANDLE}s".encode(), b"") for path in folder.rglob("*") if path.is_file()]
    return {trace for trace in TRACES for content in contents if trace.encode() in content}


def test_the_account_and_all_that_came_of_it_go_and_the_rest_stays(any_store):
    fill_and_analyse(any_store)
    removed = {row["table"]: row["rows"] for row in forget(any_store, [ID]).to_pylist()}
    assert (removed["users"], removed["ratings"], removed["features"], any_store.counts()["files"]) == (1, 1, 1, 0)
    assert traces_in(any_store) == []
    assert any_store.read("articles")["id"].to_pylist() == [STORY]
    assert any_store.read("engagements")["post_id"].to_pylist() == ["own"]
    assert any_store.read("follows").to_pylist() == [{"user": "bob", "target": "cat"}]

    posts = {row["id"]: row for row in any_store.read("posts").to_pylist()}
    assert posts["answer"]["text"] == f"[removed]. Not so, ask @{HANDLE}s"
    assert posts["quote"]["text"] == 'Ha: "[removed]"'
    assert posts["answer"]["reply_to"] == posts["copy"]["repost_of"] is not None
    assert sum(row["user"] is not None for row in posts.values()) == 8 + 3 * 8
    assert any_store.cypher("MATCH (u:User) RETURN count(u) AS users")["users"].to_pylist() == [3]
    assert [sorted(members) for members in rank_clusters(any_store)["members"].to_pylist()] == [["bob", "cat", "dan"]]
    assert len(rank_accounts(any_store)) == 3


def test_no_byte_of_it_stays_in_an_embedded_workspace(store, cli):
    fill_and_analyse(store)
    assert traces_on_disk(store.folder) == set(TRACES)
    assert cli("forget", ID, "--db", store.location)[0] == 0
    assert traces_on_disk(store.folder) == set()


def test_the_vectors_that_stance_keeps_outside_the_workspace_go_too(store):
    load(store, users=[{"id": ID}])
    cache = VectorCache("an encoder")
    cache.through([CLAIM], lambda texts: np.ones((len(texts), 2)), "Encoding")
    (unrelated := cache.path.with_name("mine.sqlite")).touch()
    assert cache.path.exists()
    forget(store, [ID])
    assert not cache.path.exists()
    assert unrelated.exists()


def test_an_interrupted_call_is_finished_by_the_next(store, monkeypatch):
    fill(store)
    with monkeypatch.context() as patch:
        patch.setattr(store, "compact", lambda: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            forget(store, [ID])
    assert traces_on_disk(store.folder)
    with pytest.raises(NotFoundError):
        forget(store, ["nobody"])
    forget(store, [ID])
    assert traces_on_disk(store.folder) == set()


def test_a_call_on_neo4j_that_dies_between_deletions_leaves_no_trace_in_the_end(neo4j_store, monkeypatch):
    fill(neo4j_store)
    delete = neo4j_store._delete

    def delete_then_die(table, keys):
        delete(table, keys)
        if table.name in ("articles", "about", "posts"):
            raise KeyboardInterrupt

    monkeypatch.setattr(neo4j_store, "_delete", delete_then_die)
    for _ in range(40):
        with suppress(KeyboardInterrupt):
            forget(neo4j_store, [ID])
            break
    assert (traces_in(neo4j_store), neo4j_store.state().unfinished) == ([], [])


@pytest.mark.parametrize("at_once", [1, 200])
def test_several_accounts_go_together(at_once, store, monkeypatch):
    monkeypatch.setattr("analytics.forget._ACCOUNTS_AT_ONCE", at_once)
    posts = [
        post("1", "ann", text="Mine"),
        post("2", "ann b", reply_to="1"),
        post("3", "cat", text="@ann@ann@bo @anna"),
    ]
    load(store, users=[{"id": "ann b", "handle": "bo"}], posts=posts)
    forget(store, ["ann", "ann b"])
    assert store.read("posts", ["text"]).to_pylist() == [{"text": "[removed][removed][removed] @anna"}]
    assert store.read("users")["id"].to_pylist() == ["cat"]


def test_an_unknown_id_erases_nothing(store):
    load(store, users=[{"id": ID}])
    store.cache_folder().mkdir(exist_ok=True)
    (cached := store.cache_folder() / "vectors").touch()
    before = store.state()
    with pytest.raises(NotFoundError, match="nobody"):
        forget(store, [ID, "nobody"])
    assert store.state() == before
    assert cached.exists()


def test_forwards_that_name_a_telegram_channel_and_not_its_id_are_emptied(workspace, tmp_path):
    message = {"id": 1, "type": "message", "date_unixtime": "1714564800", "text": CLAIM}
    chats = {
        1: message | {"from": HANDLE, "from_id": "channel1"},
        2: message | {"from": "Echo", "from_id": "channel2", "forwarded_from": HANDLE},
    }
    for id, message in chats.items():
        (path := tmp_path / f"{id}.json").write_text(
            json.dumps({"id": id, "type": "public_channel", "messages": [message]})
        )
        workspace.ingest(path)
    workspace.forget("telegram:channel1")
    everything = str([workspace.store.read(table).to_pylist() for table in TABLES])
    assert [trace for trace in (HANDLE, CLAIM, "telegram:2:1") if trace in everything] == ["telegram:2:1"]


def test_a_handle_erases_nothing_and_names_the_id(store):
    load(store, users=[{"id": ID, "handle": HANDLE}])
    with pytest.raises(NotFoundError, match=f"handle of {ID}"):
        forget(store, [f"@{HANDLE.title()}"])


def test_a_training_that_read_the_account_cannot_save_its_model(any_store):
    fill(any_store)
    begun = Run("train", "fake", "blend", any_store.state().data_version)
    forget(any_store, [ID])
    with pytest.raises(ModelError, match="forgotten during this training"):
        save_model(any_store, begun, {"words": b"quicksilver"})
    assert not any_store.counts()["files"]
    save_model(any_store, Run("train", "fake", "blend", any_store.state().data_version), {"words": b"others"})
    assert any_store.counts()["files"]
