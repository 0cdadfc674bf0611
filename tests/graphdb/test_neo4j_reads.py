"""The cost of reading a neighbourhood on Neo4j, counted in the server's own accesses to storage."""

import pyarrow as pa
from neo4j import ManagedTransaction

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


def hits(plan):
    return plan.get("dbHits", 0) + sum(hits(child) for child in plan.get("children", []))


def test_a_neighbourhood_costs_the_same_in_a_graph_a_hundred_times_the_size(neo4j_store, monkeypatch):
    run = ManagedTransaction.run

    def costs():
        counted = []

        def profiled(tx, query, parameters):
            counted.append(hits(run(tx, f"PROFILE {query}", parameters).consume().profile))
            return run(tx, query, parameters)

        with monkeypatch.context() as patch:
            patch.setattr(ManagedTransaction, "run", profiled)
            assert [len(neo4j_store.read(table, where=where)) for table, where in NEIGHBOURHOODS] == [1] * 8
        return counted

    grow(neo4j_store, range(4))
    small = costs()
    grow(neo4j_store, range(4, 400))
    assert all(0 < after <= before + 10 for before, after in zip(small, costs(), strict=True))
