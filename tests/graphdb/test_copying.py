"""Copying a workspace, between and within both kinds of store."""

import pyarrow as pa
import pytest

from graphdb.copying import _PART_ROWS
from graphdb.errors import InputError
from graphdb.runs import Run, active_run, model_files, save_model
from newsgraph import Workspace


@pytest.fixture
def original(workspace):
    store = workspace.store
    store.upsert("posts", pa.table({"id": ["p", "q"], "user": ["u", "v"], "reply_to": ["q", None]}))
    store.upsert("engagements", pa.table({"user": ["u"], "article": ["a"], "key": ["p"], "stance": ["deny"]}))
    store.upsert("splits", pa.table({"scheme": ["s"], "fold": [0], "item": ["a"], "part": ["test"]}))
    version = store.state().data_version
    save_model(store, Run("train", "fake", "test", version, id="model"), {"weights": b"\0\1"})
    scores = pa.table({"id": ["a"], "fake_probability": [0.9], "embedding": [[0.1, 0.2]]})
    store.write_results(Run("score", "fake", "test", version, model_run="model"), {"articles": scores})
    return workspace


def test_a_copy_and_the_copy_of_that_equal_the_original(original, db, cli, contents, tmp_path):
    there, back = db if "://" in db else tmp_path / "there", tmp_path / "back"
    assert original.copy(there).set_index("name")["count"]["posts"] == 2
    assert cli("copy", "--db", there, "--to", back)[0] == 0
    state = original.store.state()
    with original.store.reading():
        expected = contents(original.store)
    for location in (there, back):
        with Workspace(location) as copy, copy.store.reading():
            copied = copy.store.state()
            assert contents(copy.store) == expected
            assert (copied.version, copied.data_version, copied.unfinished) == (state.version, state.data_version, [])
            assert copied.id != state.id
            assert active_run(copy.store, "fake", "score").data_version == copied.data_version
            assert model_files(copy.store, "model") == {"weights": b"\0\1"}


def test_a_large_table_is_copied_in_parts(original, db, contents, tmp_path, monkeypatch):
    original.store.upsert("about", pa.table({"post": ["p", "q", "q"], "article": ["a", "a", "b"]}))
    there, back = db if "://" in db else tmp_path / "there", tmp_path / "back"
    for kind in _PART_ROWS:
        monkeypatch.setitem(_PART_ROWS, kind, 1)
    original.copy(there)
    with Workspace(there) as copy:
        assert [len(part) for part in copy.store.read_parts("about", 1)] == [1, 1, 1]
        copy.copy(back)
    with Workspace(back) as copy, copy.store.reading(), original.store.reading():
        assert contents(copy.store) == contents(original.store)


def test_a_target_with_data_is_refused(original, tmp_path):
    with Workspace(tmp_path / "other") as other:
        other.store.upsert("users", pa.table({"id": ["theirs"]}))
        with pytest.raises(InputError, match="not empty"):
            original.copy(tmp_path / "other")
        assert other.store.counts()["users"] == 1
    with pytest.raises(InputError, match="itself"):
        original.copy(tmp_path / "other" / ".." / "db")


def test_a_copy_to_neo4j_that_broke_off_is_completed(original, neo4j_store, contents, monkeypatch):
    read = original.store.read

    def interrupted(table, *others):
        if table == "engagements":
            raise KeyboardInterrupt
        return read(table, *others)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(original.store, "read", interrupted)
        original.copy(neo4j_store.location)
    assert neo4j_store.state().unfinished[0].startswith("copy from")
    original.copy(neo4j_store.location)
    assert (contents(neo4j_store), neo4j_store.state().unfinished) == (contents(original.store), [])
