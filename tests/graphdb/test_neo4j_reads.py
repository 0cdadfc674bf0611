"""What reading and changing a few rows costs Neo4j, by the server's own account of its plans."""

import pyarrow as pa
from neo4j import ManagedTransaction

from graphdb.runs import Run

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
