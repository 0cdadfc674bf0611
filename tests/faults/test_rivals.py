"""Two commands at once, and a server that restarts. The first command stops itself midway while the other runs."""

from signal import SIGSTOP

import pyarrow as pa
import pytest

from graphdb.errors import StoreError
from graphdb.graph import Graph, nearby
from tests.faults.states import QUICK, fill, given, like, model, scores, unfinished

WAITING = "Waiting for another command"
LATE_POSTS = """id,user,created_at,text,urls,reply_to
late,newcomer,2026-03-09T10:00:00Z,Look at this,https://late.example/story,
later,latecomer,2026-03-09T10:05:00Z,Really?,,late
"""


@pytest.fixture
def late_posts(tmp_path):
    (path := tmp_path / "posts.csv").write_text(LATE_POSTS)
    return path


@pytest.fixture
def together(start, db):
    """Start other commands while the first is in the middle of its write, and see all to a good end."""

    def run(first, *others, after=2):
        holder = start(*first, "--db", db, at=(SIGSTOP, "write", after)).stopped()
        rivals = [start(*other, "--db", db).await_notice(WAITING) for other in others]
        holder.resume().succeeded()
        return [rival.succeeded() for rival in rivals]

    return run


def test_two_loads_of_the_same_files_give_one_graph(db, together, clean):
    [second] = together(("ingest", clean.files), ("ingest", clean.files))
    assert WAITING in second.err
    assert (given(db), unfinished(db)) == (clean.given, [])


def test_a_second_scoring_and_a_reader_wait_for_a_write_back(db, together, clean):
    fill(db, clean.stale)
    query = ("cypher", "MATCH (a:Article) RETURN a.id AS id, a.fake_probability AS score", "--json")
    _, reader = together(("score",), ("score",), query)
    assert {row["id"]: row["score"] for row in reader.rows} == like(clean.scores)
    assert (scores(db), unfinished(db)) == (like(clean.scores), [])


def test_a_training_that_starts_during_a_load_ends_well(db, together, clean, late_posts):
    fill(db, clean.loaded)
    together(("ingest", late_posts), ("train", *QUICK))
    assert (len(given(db)["posts"]), unfinished(db)) == (len(clean.given["posts"]) + 2, [])


def test_a_load_during_a_training_spoils_neither(db, start, clean, late_posts):
    fill(db, clean.loaded)
    training = start("train", *QUICK, "--db", db, at=(SIGSTOP, "graph table", 1)).stopped()
    start("ingest", late_posts, "--db", db).succeeded()
    training.resume().succeeded()
    assert model(db)
    ranked = start("articles", "--json", "--db", db).succeeded().rows
    assert set(scores(db)) == {row["id"] for row in ranked} == {*clean.scores, "https://late.example/story"}


def test_a_graph_that_is_read_across_changes_has_no_loose_ends(any_store):
    any_store.upsert("follows", pa.table({"user": ["a"], "target": ["b"]}))
    early, edges_first = Graph(any_store), Graph(any_store)
    assert (len(early["users"]), len(edges_first["follows"])) == (2, 1)
    any_store.upsert("follows", pa.table({"user": ["b", "b"], "target": ["a", "new"]}))
    any_store.upsert("posts", pa.table({"id": ["p", "q"], "user": ["a", "new"]}))
    assert sorted(early["follows"]["target"].to_pylist()) == ["a", "b"]
    assert early["posts"].sort_by("id")["user"].to_pylist() == ["a", None]
    any_store.delete("users", {"id": ["a"]})
    with pytest.raises(StoreError, match="Another command deleted users"):
        edges_first["users"]


def test_a_node_that_is_deleted_while_a_neighbourhood_is_pulled_gives_one_line(store):
    store.upsert("engagements", pa.table({"user": ["u", "u"], "article": ["kept", "gone"], "key": ["1", "2"]}))

    def pull(graph):
        graph.pull("engagements", user=["u"])
        store.delete("articles", {"id": ["gone"]})
        assert len(graph.pull("articles", id=["kept", "never linked"])) == 1
        graph.pull("articles", id=["kept", "gone"])

    with pytest.raises(StoreError, match="Another command deleted articles"):
        nearby(store, pull)


def test_a_load_outlasts_a_restart_of_neo4j(neo4j_db, neo4j_server, start, clean):
    loading = start("ingest", clean.files, "--db", neo4j_db, at=(SIGSTOP, "write", 3)).stopped()
    neo4j_server.stop()
    assert "Cannot reach Neo4j" in start("stats", "--db", neo4j_db).failure()
    neo4j_server.start()
    loading.resume().succeeded()
    assert (given(neo4j_db), unfinished(neo4j_db)) == (clean.given, [])
