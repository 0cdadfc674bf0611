from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphdb import cypher_guard as guard
from graphdb.embedded import cypher
from graphdb.embedded.snapshot import last_snapshot
from graphdb.errors import QueryError
from graphdb.locate import open_store

COUNT = "MATCH (u:User) RETURN count(u) AS n"


def add_user(store, name):
    store.upsert("users", pa.table({"id": [name]}))


def count(store, **options):
    return store.cypher(COUNT, **options)["n"][0].as_py()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("db"))
    add_user(store, "a")
    yield store
    store.close()


@pytest.mark.parametrize(
    "text",
    [
        "LOAD FROM 'x.csv' RETURN *",
        "MATCH (u:User) load /* */ from 'x.csv' RETURN *",
        "WITH 1 AS x LOAD WITH HEADERS (a STRING) FROM 'x.csv' RETURN *",
        "COPY (MATCH (u:User) RETURN u.id) TO 'x.csv'",
        "PROFILE COPY (RETURN 1) TO 'x.csv'",
        "EXPORT DATABASE 'x'",
        "INSTALL json",
        "ATTACH 'x' AS y (dbtype lbug)",
        "CALL timeout=0",
        "CALL read_csv_serial('x.csv') RETURN *",
        "CALL `read_csv_serial`('x.csv') RETURN *",
        "RETURN ';'; RETURN 2",
        "RETURN $absent",
        " ; ",
        "RETURN 1" + " " * guard.MAX_CHARACTERS,
    ],
    ids=lambda text: text[:40],
)
def test_the_guard_refuses_all_but_one_reading_statement(text):
    with pytest.raises(QueryError):
        guard.check(text, [], cypher.PROCEDURES)


@given(st.lists(st.sampled_from(["LOAD FROM", ";", "CALL x", "$p", "'", '"', "\\", "`", "//", "/*", " ", "é"])))
def test_any_text_in_a_string_stays_text(small, words):
    text = "".join(words)
    literal = text.replace("\\", "\\\\").replace("'", "\\'")
    assert small.cypher(f"RETURN '{literal}' AS t // LOAD FROM;")["t"].to_pylist() == [text]


def test_two_columns_of_one_name_are_refused(small):
    with pytest.raises(QueryError, match="two columns named 'a'"):
        small.cypher("RETURN 1 AS a, 2 AS a")


def test_files_stay_out_of_reach_behind_the_guard(small, tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "check", lambda *_: None)
    (file := tmp_path / "notes.csv").write_text("private\n")
    for text in (f"LOAD FROM '{file}' RETURN *", f"COPY (RETURN 1) TO '{file}'"):
        with pytest.raises(QueryError):
            small.cypher(text)
    assert file.read_text() == "private\n"


def test_a_runaway_query_is_stopped_and_the_next_one_runs(small, monkeypatch):
    runaway = "RETURN size(range(1, 400000000))"
    with pytest.raises(QueryError, match="time limit"):
        small.cypher(runaway, timeout=0.05)
    with monkeypatch.context() as patch:
        patch.setattr(cypher, "MAX_MEMORY_BYTES", 1)
        with pytest.raises(QueryError, match="memory"):
            small.cypher(runaway)
    assert count(small) == 1


def test_a_damaged_cypher_file_is_built_again(store):
    add_user(store, "a")
    assert count(store) == 1
    store.close()
    last_snapshot(store).write_bytes(b"")
    assert count(store) == 1


def test_a_large_graph_is_built_one_table_at_a_time(store, monkeypatch):
    monkeypatch.setattr("graphdb.embedded.snapshot.LARGE_BYTES", 0)
    store.upsert("posts", pa.table({"id": ["p"], "user": ["a"], "reply_to": ["q"]}))
    found = store.cypher("MATCH (u:User)-[:POSTED]->(:Post)-[:REPLIES_TO]->(q:Post) RETURN u.id AS u, q.id AS q")
    assert found.to_pylist() == [{"u": "a", "q": "q"}]


def test_the_last_file_answers_while_another_thread_writes(store):
    add_user(store, "a")
    assert count(store) == 1
    writing, may_finish = Event(), Event()

    def write():
        with store.writing("a slow load"):
            add_user(store, "b")
            writing.set()
            may_finish.wait(60)

    with ThreadPoolExecutor() as pool:
        pool.submit(write)
        writing.wait(60)
        assert count(store, fresh=False) == 1
        may_finish.set()
    # Closing waits for the next file, which that query began to build.
    store.close()
    assert count(store, fresh=False) == 2
