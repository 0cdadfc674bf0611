"""Damaged files: what can be computed again is, and the rest is one line."""

from pathlib import Path
from signal import SIGKILL

import pyarrow as pa
import pytest

from graphdb.runs import active_run
from tests.faults.states import QUICK, embedded, fill, like, model, opened, scores

DAMAGES = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "zeroed after its header": lambda content: content[:16_384].ljust(len(content), b"\0"),
}


def damage(path, kind):
    path.write_bytes(DAMAGES[kind](path.read_bytes()))


def test_one_changed_bit_in_a_stored_model_is_noticed(db, start, clean):
    fill(db, clean.stale)
    with opened(db) as store:
        chunks = store.read("files", where={"owner": [active_run(store, "fake", "train").id]}).to_pylist()
        weights = next(chunk for chunk in chunks if chunk["name"].endswith(".safetensors"))
        weights["data"] = weights["data"][:-1] + bytes([weights["data"][-1] ^ 1])
        store.upsert("files", pa.Table.from_pylist([weights]))
    line = start("articles", "--db", db).failure()
    assert ("damaged" in line, "newsgraph train" in line) == (True, True)
    assert scores(db) == clean.old_scores
    start("train", *QUICK, "--db", db).succeeded()
    assert model(db) == like(clean.model)


@embedded
@pytest.mark.parametrize("kind", DAMAGES)
def test_a_damaged_data_file_is_named_and_left_as_it_is(kind, db, start, clean):
    fill(db, clean.loaded)
    damage(file := Path(db, "graph.duckdb"), kind)
    before = file.read_bytes()
    line = start("ingest", clean.files, "--db", db).failure()
    assert f"{file} is damaged" in line
    assert file.read_bytes() == before


def test_damaged_text_vectors_and_checkpoints_are_computed_again(db, start, clean):
    fill(db, clean.loaded)
    train = ("train", "--model", "fang", "--set", "epochs=2", "--db", db)
    start(*train).succeeded()
    undisturbed = model(db)
    assert start(*train, at=(SIGKILL, "Training", 1)).wait().status == -SIGKILL
    with opened(db) as store:
        files = [path for path in store.cache_folder().rglob("*") if path.is_file()]
    assert {path.suffix for path in files} >= {".sqlite", ".checkpoint"}
    for path in files:
        damage(path, "cut short")
    assert "checkpoint is damaged" in start(*train).succeeded().err
    assert model(db) == like(undisturbed)


@embedded
@pytest.mark.parametrize(("kind", "fresh"), [("emptied", True), ("zeroed after its header", False)])
def test_a_damaged_cypher_file_that_still_opens_is_built_again(kind, fresh, db):
    """The explorer asks without `fresh`."""
    query = "MATCH (u:User) RETURN u.id AS id"
    with opened(db) as store:
        store.upsert("users", pa.table({"id": ["ann"]}))
        store.cypher(query)
    [file] = Path(db).rglob("*.lbug")
    damage(file, kind)
    with opened(db) as store:
        assert store.cypher(query, fresh=fresh).to_pylist() == [{"id": "ann"}]


@embedded
def test_a_damaged_waiting_verdict_is_set_aside(db, start, clean):
    fill(db, clean.scored)
    with opened(db) as store:
        (queue := store.queue_folder()).mkdir()
    (queue / "1.verdict").write_text('{"story": "a", "verd')
    assert "Give that verdict again" in start("articles", "--db", db).succeeded().err
    assert [path.name for path in queue.iterdir()] == ["1.damaged"]
    assert scores(db) == like(clean.scores)
