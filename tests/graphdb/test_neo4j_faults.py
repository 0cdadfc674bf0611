"""Writes to Neo4j that break off, are retried or meet another writer."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count
from subprocess import PIPE
from threading import Thread, main_thread

import psutil
import pyarrow as pa
import pytest

from graphdb.errors import StoreError
from graphdb.locate import open_store
from graphdb.neo4j.address import Address
from graphdb.neo4j.connection import Connection
from graphdb.neo4j.lease import Lease
from graphdb.neo4j.server import is_alive
from graphdb.runs import Run, active_run
from ingest.load import load_files

POSTS = """id,user,created_at,text,urls,reply_to,repost_of
1,ann,2026-03-01T10:00:00Z,Look,https://daily.example/story,,
2,bob,2026-03-01T10:05:00Z,Really?,,1,
3,cat,2026-03-01T10:06:00Z,,,,2
4,bob,2026-03-01T11:00:00Z,I heard a thing,,,
5,ann,2026-03-01T11:01:00Z,No,,4,
6,dan,2026-03-01T11:02:00Z,,,,absent
"""


class Died(BaseException):
    pass


@contextmanager
def dying_after(statements, *, counting=""):
    """Let so many statements that hold the text `counting` commit, then end the write as a kill would."""
    run, seen = Lease.run, count(1)

    def run_then_die(lease, statement, parameters=None):
        records = run(lease, statement, parameters)
        if counting in statement and next(seen) >= statements:
            raise Died
        return records

    with pytest.MonkeyPatch.context() as patch, suppress(Died):
        patch.setattr(Lease, "run", run_then_die)
        yield


def test_a_load_that_dies_after_every_batch_is_completed_by_reruns(neo4j_store, store, contents, cli, tmp_path):
    posts = tmp_path / "posts.csv"
    posts.write_text(POSTS)
    load_files(store, [posts])
    for deaths in range(50):
        with dying_after(1, counting="UNWIND"):
            load_files(neo4j_store, [posts])
            break
        assert neo4j_store.state().unfinished == [f"load {posts}"]
        if not deaths:
            assert f"Unfinished: load {posts}" in cli("stats", "--db", neo4j_store.location)[2]
    assert deaths > 8
    assert neo4j_store.state().unfinished == []
    assert contents(neo4j_store) == contents(store)


def test_results_that_die_after_any_statement_are_read_as_one_run(neo4j_store, monkeypatch):
    ids = ["a", "b", "c"]
    neo4j_store.upsert("articles", pa.table({"id": ids}))
    monkeypatch.setattr("graphdb.neo4j.values.BATCH_ROWS", 1)
    scores, finished_by_reader = {None: None}, 0
    for statements in range(1, 50):
        run = Run("score", "fake", "test", 0)
        scores[run.id] = statements
        with dying_after(statements):
            neo4j_store.write_results(run, {"articles": pa.table({"id": ids, "fake_probability": [statements] * 3})})
            break
        if statements % 2:
            seen = neo4j_store.read("articles", ["fake_run", "fake_probability"])
        else:
            seen = neo4j_store.cypher("MATCH (a:Article) RETURN a.fake_run, a.fake_probability")
        active = getattr(active_run(neo4j_store, "fake", "score"), "id", None)
        assert [tuple(row.values()) for row in seen.to_pylist()] == [(active, scores[active])] * 3
        assert neo4j_store.state().unfinished == []
        finished_by_reader += active == run.id
    assert finished_by_reader > 3


def test_a_batch_that_is_sent_twice_takes_effect_once(neo4j_store, monkeypatch):
    write = Connection.write
    monkeypatch.setattr(Connection, "write", lambda connection, work: [write(connection, work) for _ in range(2)][1])
    neo4j_store.upsert("follows", pa.table({"user": ["u", "v"], "target": ["v", "u"]}))
    assert (neo4j_store.counts()["users"], neo4j_store.counts()["follows"]) == (2, 2)


def test_changing_edges_that_share_nodes_meets_no_deadlock(neo4j_store, monkeypatch, caplog):
    numbers = range(600)
    edges = pa.table({"source": [f"s{n % 30}" for n in numbers], "target": [f"t{n // 30}" for n in numbers]})
    neo4j_store.upsert("citations", edges)
    monkeypatch.setattr("graphdb.neo4j.values.BATCH_ROWS", 60)
    neo4j_store.upsert("citations", edges.append_column("weight", pa.repeat(1.0, len(edges))))
    assert neo4j_store.delete("citations") == len(edges)
    assert "Deadlock" not in caplog.text


def test_what_was_read_during_a_load_is_out_of_date_after_it(neo4j_store, caplog):
    with neo4j_store.writing("load"), closing(open_store(neo4j_store.location)) as reader:
        neo4j_store.upsert("users", pa.table({"id": ["u"]}))
        midway = reader.state()
        reader.read("users")
        reader.read("posts")
        neo4j_store.upsert("users", pa.table({"id": ["v"]}))
    assert (midway.unfinished, caplog.text.count("Unfinished: load")) == (["load"], 1)
    assert midway.data_version < neo4j_store.state().data_version


def test_a_writer_that_lost_its_turn_stops(neo4j_store):
    with pytest.raises(StoreError, match="Another command"), neo4j_store.writing("load"):  # noqa: PT012
        Lease(Connection(Address.parse(neo4j_store.location)))
        neo4j_store.upsert("users", pa.table({"id": ["u"]}))
    assert neo4j_store.counts()["users"] == 0


def until_a_writer_waits(store):
    for _ in range(6000):
        if store._connection.fetch("SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"):
            return
        time.sleep(0.05)


def test_a_writer_waits_for_another_until_that_is_killed(neo4j_store):
    program = """
import sys
from graphdb.locate import open_store
with open_store(sys.argv[1]).writing("hold"):
    print("holding", flush=True)
    sys.stdin.read()
"""
    command = [sys.executable, "-c", program, neo4j_store.location]
    with ThreadPoolExecutor() as pool, subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as holder:
        assert holder.stdout.readline() == "holding\n"
        waiting = pool.submit(neo4j_store.upsert, "users", pa.table({"id": ["u"]}))
        until_a_writer_waits(neo4j_store)
        assert not waiting.done()
        holder.kill()
        assert len(waiting.result().new) == 1


def test_ctrl_c_ends_the_wait_for_another_writer(neo4j_store, request):
    # A process that was started in the background ignores the signal.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(partial(signal.signal, signal.SIGINT, usual))

    def interrupt():
        until_a_writer_waits(neo4j_store)
        signal.pthread_kill(main_thread().ident, signal.SIGINT)

    with neo4j_store.writing("hold"), closing(open_store(neo4j_store.location)) as second:
        Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            second.upsert("users", pa.table({"id": ["u"]}))
    assert len(neo4j_store.upsert("users", pa.table({"id": ["u"]})).new) == 1


def test_a_load_outlasts_a_crash_of_the_server(neo4j_store, neo4j_server):
    with ThreadPoolExecutor() as pool, neo4j_store.writing("load"):
        neo4j_store.upsert("follows", pa.table({"user": ["u"], "target": ["v"]}))
        crash(neo4j_server)
        pool.submit(neo4j_server.start)
        neo4j_store.upsert("follows", pa.table({"user": ["u", "v"], "target": ["v", "w"]}))
    assert neo4j_store.read("follows").sort_by("user").to_pydict() == {"user": ["u", "v"], "target": ["v", "w"]}
    assert neo4j_store.state().unfinished == []


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="only Linux can limit another process's files")
def test_a_full_disk_on_the_server_is_one_line_and_a_rerun_completes_the_load(neo4j_store, neo4j_server, monkeypatch):
    rows = pa.table({"user": ["u", "v"], "target": ["v", "w"]})
    monkeypatch.setattr("graphdb.neo4j.connection.PATIENCE_SECONDS", 1)
    try:
        with pytest.raises(StoreError, match=r"\A.*disk.*\Z"), neo4j_store.writing("load"):  # noqa: PT012
            neo4j_store.upsert("follows", rows[:1])
            neo4j_server.process().rlimit(psutil.RLIMIT_FSIZE, (1, 1))
            neo4j_store.upsert("follows", rows)
    finally:
        crash(neo4j_server)
        neo4j_server.start()
    assert neo4j_store.state().unfinished == ["load"]
    with neo4j_store.writing("load"):
        neo4j_store.upsert("follows", rows)
    assert (neo4j_store.read("follows").sort_by("user"), neo4j_store.state().unfinished) == (rows, [])


def crash(server):
    process = server.process()
    process.kill()
    while is_alive(process):
        time.sleep(0.01)
