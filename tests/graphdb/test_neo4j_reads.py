"""Reading from Neo4j: what a few rows cost the server, and the two ways in which many are spared it."""

from contextlib import closing

import pyarrow as pa
import pytest
from neo4j import ManagedTransaction

from graphdb.locate import open_store
from graphdb.neo4j.mirror import Mirror
from graphdb.neo4j.pages import Pages
from graphdb.runs import Run
from graphdb.schema import TABLES
from graphdb.state import State

SIZE = 500

NEIGHBOURHOODS = [
    ("engagements", {"article": ["0"]}),
    ("engagements", {"user": ["0"]}),
    ("engagements", {"post_id": ["0"]}),
    ("engagements", {"user": ["0"], "article": ["0"], "key": ["0"]}),
    ("posts", {"reply_to": ["0"]}),
    ("posts", {"id": ["0"]}),
    ("articles", {"url": ["0"]}),
    ("features", {"node": ["0"]}),
]


def grow(store, numbers):
    ids = [str(number) for number in numbers]
    with store.writing("grow"):
        store.upsert("articles", pa.table({"id": ids, "url": ids}))
        store.upsert("posts", pa.table({"id": ids, "user": ids, "reply_to": ids[::-1]}))
        store.upsert("engagements", pa.table({"user": ids, "article": ids, "key": ids, "post_id": ids}))
        store.upsert("features", pa.table({"node": ids, "channel": ids}))


def operators(plan):
    yield plan
    for child in plan.get("children", []):
        yield from operators(child)


def test_a_few_rows_are_reached_without_a_scan_while_the_statistics_say_empty(neo4j_store, monkeypatch):
    run, profiles = ManagedTransaction.run, {}

    def profiled(tx, query, parameters):
        if "$_rows" not in query:
            return run(tx, query, parameters)
        result = run(tx, f"PROFILE {query}", parameters)
        records = list(result)
        profiles[" ".join(query.split())] = list(operators(result.consume().profile))
        return records

    with neo4j_store.writing("define the indexes"):
        # This samples the empty indexes and forgets every plan, as after a first load.
        neo4j_store._connection.execute("CALL db.prepareForReplanning()")
        grow(neo4j_store, range(SIZE))
    monkeypatch.setattr(ManagedTransaction, "run", profiled)
    assert [len(neo4j_store.read(table, where=where)) for table, where in NEIGHBOURHOODS] == [1] * len(NEIGHBOURHOODS)
    neo4j_store.upsert("posts", pa.table({"id": ["0", "new"], "user": ["1", "1"], "text": ["edited", "added"]}))
    neo4j_store.upsert(
        "engagements", pa.table({"user": ["0", "1"], "article": ["0"] * 2, "key": ["0"] * 2, "delay": [1, 2]})
    )
    scores = {"articles": pa.table({"id": ["0"], "fake_probability": [0.5]})}
    neo4j_store.write_results(Run("score", "fake", "test", 0), scores, replace=False)

    assert len(profiles) > len(NEIGHBOURHOODS)
    for query, plan in profiles.items():
        costs = [(operator["operatorType"], operator.get("dbHits", 0)) for operator in plan]
        # Any scan touches at least SIZE records.
        assert 0 < sum(hits for _, hits in costs) < SIZE / 2, f"{query}\n{costs}"


def rows(store, table, columns=None, where=None):
    return sorted(map(repr, store.read(table, columns, where).to_pylist()))


def test_rows_that_one_transaction_may_not_hold_are_read_in_parts(neo4j_store, store, monkeypatch):
    users = [str(number) for number in range(9)]
    for each in (neo4j_store, store):
        with each.writing("fill"):
            each.upsert("follows", pa.table({"user": users, "target": ["0"] * 5 + ["1"] * 4}))
            each.upsert("source_follows", pa.table({"user": users, "target": users}))
            each.upsert("users", pa.table({"id": users, "followers": [1, 1, 2] * 3}))
    monkeypatch.setattr("graphdb.neo4j.pages.MOST_ROWS", 4)
    for table, where in [("follows", None), ("follows", {"target": users}), ("users", {"followers": [1]})]:
        assert rows(neo4j_store, table, where=where) == rows(store, table, where=where)
    monkeypatch.setattr("graphdb.neo4j.pages.MOST_ROWS", 3)
    for each in (neo4j_store, store):
        for table, column in [("follows", "user"), ("users", "id")]:
            shares = pa.concat_tables(each.read_share(table, [column], number, 2) for number in range(2))
            assert sorted(shares[column].to_pylist()) == users


@pytest.fixture
def scans(monkeypatch):
    """The columns of each whole read of posts that reached the server, with tables of any size mirrored."""
    scan, seen = Pages.scan, []

    def counted(pages, *arguments):
        if pages.table.name == "posts":
            seen.append(pages.names)
        return scan(pages, *arguments)

    monkeypatch.setattr("graphdb.neo4j.reads.LEAST_ROWS", 0)
    monkeypatch.setattr(Pages, "scan", counted)
    return seen


def test_the_mirror_follows_this_stores_writes(neo4j_store, store, scans):
    writes = [
        lambda each: each.upsert("posts", pa.table({"id": ["a", "b"], "user": ["u", "v"], "text": ["A", "B"]})),
        lambda each: each.upsert("posts", pa.table({"id": ["b", "c"], "reply_to": ["a", "stub"], "urls": [["x"], []]})),
        lambda each: each.upsert("posts", pa.table({"id": ["a", "b"], "text": [None, "edited"]}), overwrite=True),
        lambda each: each.overwrite("posts", pa.table({"id": ["c", "absent"], "stance_basis": [1, 2]})),
        lambda each: each.delete("users", {"id": ["v"]}),
        lambda each: each.delete("posts", {"id": ["a"]}),
    ]
    first, later = ["id", "user", "text"], ["urls", "reply_to", "stance_basis"]
    for turn, write in enumerate(writes):
        write(neo4j_store)
        write(store)
        columns = first + later * (turn > 0)
        assert rows(neo4j_store, "posts", columns) == rows(store, "posts", columns)
    assert rows(neo4j_store, "posts", ["id"], {"text": ["edited"]}) == [repr({"id": "b"})]
    assert scans == [first, ["id", *later]]


@pytest.mark.parametrize(("allowance", "reads"), [(25_000, 1), (15_000, 2)])
def test_the_mirrored_tables_share_one_allowance(allowance, reads, monkeypatch):
    mirror, fetched = Mirror(State()), []

    def fetch(names):
        fetched.append(names)
        return pa.table({"id": ["a"], "text": ["x" * 10_000]})

    monkeypatch.setattr("graphdb.neo4j.mirror._most_bytes", lambda: allowance)
    for table in ("articles", "posts", "posts"):
        assert len(mirror.read(TABLES[table], ["text"], 1, fetch)) == 1
    assert len(fetched) == 1 + reads


@pytest.mark.usefixtures("scans")
def test_the_mirror_hides_neither_another_writer_nor_a_broken_write(neo4j_store):
    def write(store, text):
        store.upsert("posts", pa.table({"id": ["p"], "text": [text]}))

    def text():
        return neo4j_store.read("posts", ["text"])["text"][0].as_py()

    write(neo4j_store, "own")
    assert text() == "own"
    with closing(open_store(neo4j_store.location)) as other, other.writing("edit twice"):
        for edit in ("first", "second"):
            write(other, edit)
            assert text() == edit
    assert text() == "second"
    with pytest.raises(KeyboardInterrupt), neo4j_store.writing("break off"):  # noqa: PT012
        write(neo4j_store, "broken")
        raise KeyboardInterrupt
    assert text() == "broken"


@pytest.mark.usefixtures("scans")
def test_the_edges_of_a_hub_come_from_the_mirror_and_those_of_a_small_story_from_the_server(neo4j_store, monkeypatch):
    monkeypatch.setattr("graphdb.neo4j.reads._FEW_ROWS", 10)
    users, articles = [str(number) for number in range(32)], ["small"] * 2 + ["hub"] * 30
    neo4j_store.upsert("engagements", pa.table({"user": users, "article": articles, "key": users}))
    neo4j_store.read("engagements", ["user", "article"])
    look_up, asked = Pages.look_up, []
    monkeypatch.setattr(Pages, "look_up", lambda *given: asked.append(given[2]["article"][0]) or look_up(*given))
    assert [len(neo4j_store.read("engagements", ["user"], {"article": [id]})) for id in ("hub", "small")] == [30, 2]
    assert asked == [pa.scalar("small")]
