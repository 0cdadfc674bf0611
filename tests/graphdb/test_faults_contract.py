"""Real kills, rival writers and a full disk, on both stores."""

import multiprocessing
import os
import time

import pyarrow as pa
import pytest

from graphdb.runs import active_run

ROWS = 600

OPEN = """
import pyarrow as pa
from graphdb.locate import open_store
from graphdb.neo4j import values
from graphdb.runs import Run

values.BATCH_ROWS = 100
store = open_store(db, password=password)
ids = [f"{turn} {number}" for number in range(ROWS)]
"""
LOAD = """
with store.writing("load"):
    ready.send(True)
    store.upsert("posts", pa.table({"id": ids, "user": ids[::-1], "reply_to": [None, *ids[:-1]]}))
    store.upsert("follows", pa.table({"user": ids, "target": ids[::-1]}))
"""
SCORE = """
ids = store.read("users", ["id"])["id"]
ready.send(True)
results = pa.table({"id": ids, "risk": [turn] * len(ids), "embedding": [[turn + 1.0]] * len(ids)})
store.write_results(Run("score", "account", "test", 0, id=str(turn)), {"users": results})
"""


@pytest.fixture
def start(db):
    """Run a program in a process of its own, and return that once it is about to write."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["graphdb.neo4j.writes", "graphdb.runs", "graphdb.embedded.store", "pandas"])

    def run(program, turn, *, wait=True):
        near, far = context.Pipe()
        names = {"db": db, "password": os.environ.get("NEO4J_PASSWORD"), "turn": turn, "ready": far, "ROWS": ROWS}
        process = context.Process(target=exec, args=(OPEN + program, names), daemon=True)
        process.start()
        far.close()
        process.messages = near
        if wait:
            near.recv()
        return process

    return run


def finish(process):
    """How long a process still ran."""
    began = time.perf_counter()
    process.join()
    assert process.exitcode == 0
    return time.perf_counter() - began


def kill_after(process, seconds):
    process.join(seconds)
    process.kill()
    process.join()


def loaded(store):
    counts = store.counts()
    return {counts["posts"] / ROWS, counts["users"] / ROWS, counts["follows"] / ROWS}


def test_a_killed_load_is_absent_or_reported_and_a_rerun_completes_it(any_store, start):
    finish(start(LOAD, 0))
    duration = finish(start(LOAD, 1))
    for turn in (2, 3):
        for share in (0.1, 0.25, 0.4, 0.55):
            kill_after(start(LOAD, turn), duration * share * turn / 2)
            assert loaded(any_store) in ({turn}, {turn + 1}) or any_store.state().unfinished == ["load"]
        finish(start(LOAD, turn))
        assert (loaded(any_store), any_store.state().unfinished) == ({turn + 1}, [])
    posts = any_store.read("posts", ["user", "reply_to"])
    assert (len(posts), posts["user"].null_count, posts["reply_to"].null_count) == (4 * ROWS, 0, 4)


def test_a_killed_write_back_leaves_the_old_run_or_the_new(any_store, start):
    any_store.upsert("users", pa.table({"id": [str(number) for number in range(ROWS)]}))
    finish(start(SCORE, 0))
    duration = finish(start(SCORE, 1))
    for turn in range(2, 10):
        kill_after(start(SCORE, turn), duration * turn / 10)
        # Neo4j may still be committing the dead process's last batch. A writer waits for that.
        with any_store.writing("wait"):
            pass
        rows = any_store.read("users", ["account_run", "risk", "embedding"]).to_pylist()
        run = active_run(any_store, "account", "score").id
        assert rows == [{"account_run": run, "risk": int(run), "embedding": [int(run) + 1]}] * ROWS
        assert any_store.state().unfinished == []


def test_writers_that_start_together_on_an_empty_store_take_turns(any_store, start):
    for process in [start(LOAD, turn, wait=False) for turn in (0, 0, 1)]:
        finish(process)
    assert (loaded(any_store), any_store.state().unfinished) == ({2}, [])


@pytest.mark.parametrize("db", ["embedded"], indirect=True)
def test_a_full_disk_is_one_line_and_loses_nothing(any_store, start):
    finish(start(LOAD, 0))
    program = """
import resource, secrets, sys
from graphdb.errors import StoreError
# Python would keep a compiled module that the limit has cut short.
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))
try:
    store.upsert("posts", pa.table({"id": ids, "text": [secrets.token_hex(500) for _ in ids]}))
except StoreError as error:
    ready.send(str(error))
"""
    message = start(program, 1, wait=False).messages.recv()
    assert "disk" in message
    assert "\n" not in message
    assert loaded(any_store) == {1}
    finish(start(LOAD, 1))
    assert loaded(any_store) == {2}
