"""Free Cypher on a real Neo4j server."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from graphdb.errors import QueryError
from graphdb.runs import Run

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def graph(neo4j_store):
    neo4j_store.upsert("posts", pa.table({"id": ["p"], "user": ["u"], "created_at": [NOON]}))
    return neo4j_store


def test_nodes_relationships_and_paths_come_back_as_structs(graph):
    [row] = graph.cypher("MATCH path = (:User)-[r]->(post {id: $id}) RETURN post, path", {"id": "p"}).to_pylist()
    posted = {"_type": "POSTED", "_start": "u", "_end": "p"}
    assert row["post"] == {"_label": "Post", "id": "p", "created_at": NOON}
    assert [node["id"] for node in row["path"]["nodes"]] == ["u", "p"]
    assert row["path"]["relationships"] == [posted]
    assert graph.cypher("MATCH ()-[r:POSTED]->() RETURN {all: [r]} AS r").to_pylist() == [{"r": {"all": [posted]}}]


def test_times_are_utc_and_no_rows_keep_their_columns(graph):
    query = (
        "RETURN datetime('2026-03-01T14:00+02:00') AS zoned, localdatetime('2026-03-01T12:00') AS local, $t AS given"
    )
    assert graph.cypher(query, {"t": NOON}).to_pylist() == [{"zoned": NOON, "local": NOON, "given": NOON}]
    assert graph.cypher("MATCH (a:Article) RETURN a.id AS id").column_names == ["id"]


def test_a_stored_time_equals_the_same_instant_however_it_is_given(graph):
    query = "MATCH (p:Post) RETURN p.created_at = $t AND p.created_at = datetime('2026-03-01T12:00Z') AS same"
    for moment in (NOON, NOON.replace(tzinfo=None), NOON.astimezone(ZoneInfo("Asia/Tokyo"))):
        assert graph.cypher(query, {"t": moment})["same"].to_pylist() == [True]


def test_rows_and_time_are_bounded(graph):
    endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b"
    assert graph.cypher(f"{endless} RETURN b", max_rows=3)["b"].to_pylist() == [1, 2, 3]
    with pytest.raises(QueryError, match="time limit"):
        graph.cypher(f"{endless} MATCH (u:User) WHERE u.followers = a + b RETURN count(*)", timeout=0)


def test_a_query_cannot_write_read_files_or_manage_the_server(graph):
    refused = {
        "MATCH (n) DETACH DELETE n": "read-only",
        "MATCH (n) CALL (n) { SET n.risk = 1 } IN TRANSACTIONS": "read-only",
        "SHOW USERS": "read-only",
        "TERMINATE TRANSACTIONS 'neo4j-transaction-0'": "read-only",
        "LOAD CSV FROM 'file:///absent.csv' AS row RETURN row": "files",
        "RETURN CASE WHEN true THEN COLLECT { LOAD CSV FROM 'file:///absent.csv' AS row RETURN row } END": "files",
        "RETURN COLLECT { \\u004cOAD CSV FROM 'file:///absent.csv' AS row RETURN row }": "escapes",
        "RETURN [i IN [1] | COUNT { CALL dbms.listConfig() YIELD name RETURN name }]": "procedures",
        "CALL `db`.`clearQueryCaches`()": "procedures",
        "RETURN apoc.cypher.runFirstColumnSingle('RETURN 1', {})": "plugins",
        "RETURN nothing": "not defined",
        "RETURN 1 / 0": "zero",
    }
    for text, cause in refused.items():
        with pytest.raises(QueryError, match=cause):
            graph.cypher(text)
    assert graph.cypher("MATCH (u:User) CALL (u) { RETURN 'LOAD CSV' AS a } RETURN a").to_pylist() == [
        {"a": "LOAD CSV"}
    ]


def test_the_vector_index_follows_a_change_of_width(neo4j_store, monkeypatch):
    neo4j_store.upsert("articles", pa.table({"id": ["a", "b"]}))
    nearest = "CALL db.index.vector.queryNodes('articles_embedding', 1, $vector) YIELD node RETURN node.id AS id"
    for rebuilt_from, vectors in ((1000, [[1.0, 0.0], [0.0, 1.0]]), (1, [[0.0, 0.0, 1.0], [1.0, 1.0, 0.0]])):
        monkeypatch.setattr("graphdb.neo4j.indexes._REINDEXED_ROWS", rebuilt_from)
        results = {"articles": pa.table({"id": ["a", "b"], "embedding": vectors})}
        neo4j_store.write_results(Run("score", "fake", "test", 0), results)
        assert neo4j_store.cypher(nearest, {"vector": vectors[1]})["id"].to_pylist() == ["b"]
