"""Reaching Neo4j: addresses, the local server, and errors that name no password."""

import json
import os
import socket
import subprocess
import sys

import psutil
import pyarrow as pa
import pytest
from neo4j import GraphDatabase

from graphdb.errors import StoreError
from graphdb.neo4j.address import Address

SECRET = "s3cr/t@#:pw"


def test_credentials_come_from_arguments_then_the_address_then_the_environment(monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "from-environment")
    address = Address.parse(f"neo4j+s://ann:{SECRET}@[::1]:7000/news")
    assert address == Address("neo4j+s://[::1]:7000", "news", "ann", SECRET)
    assert SECRET not in f"{address} {address!r}"
    assert Address.parse("bolt://ann:a%20b@localhost", "bob") == Address("bolt://localhost", None, "bob", "a b")
    assert Address.parse("bolt://localhost/") == Address("bolt://localhost", None, "neo4j", "from-environment")


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("bolt://neo4j:{secret}@127.0.0.1:{port}", "Cannot reach"),
        ("neo4j://neo4j:{secret}@127.0.0.1:{port}", "Cannot reach"),
        ("http://neo4j:{secret}@127.0.0.1:{port}", "not a Neo4j address"),
        ("bolt://127.0.0.1:{port}?password={secret}", "not a Neo4j address"),
        ("bolt:/neo4j:{secret}@127.0.0.1:{port}", "not a Neo4j address"),
        ("bolt://127.0.0.1:99999", "not a Neo4j address"),
    ],
)
def test_a_bad_address_is_one_line_without_the_password(cli, address, cause):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        code, _, error = cli("stats", "--db", address.format(secret=SECRET, port=deaf.getsockname()[1]))
    assert (code, error.count("\n")) == (1, 1)
    assert cause in error
    assert "s3cr" not in error


def test_a_wrong_password_is_one_line(cli, neo4j_db):
    code, _, error = cli("stats", "--db", neo4j_db.replace("://", f"://nobody:{SECRET}@"))
    assert (code, error) == (
        1,
        f"Error: Neo4j at {neo4j_db} refused the username or password. Set NEO4J_USERNAME and NEO4J_PASSWORD.\n",
    )


def test_a_wrong_database_or_an_old_server_is_named(cli, neo4j_db, monkeypatch):
    for scheme in ("bolt", "neo4j"):
        assert "has no database" in cli("stats", "--db", neo4j_db.replace("bolt", scheme) + "/absent")[2]
    monkeypatch.setattr("graphdb.neo4j.connection.OLDEST_SERVER", (9999, 1))
    assert "needs 9999.1 or later" in cli("stats", "--db", neo4j_db)[2]


def test_stats_needs_no_dataframe_library_and_follows_routing(neo4j_store):
    neo4j_store.upsert("users", pa.table({"id": ["u"]}))
    routed = neo4j_store.location.replace("bolt", "neo4j") + "/neo4j"
    command = [sys.executable, "-X", "importtime", "-m", "newsgraph", "stats", "--json", "--db", routed]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {"name": "users", "cypher": "User", "count": 1} in json.loads(done.stdout)
    assert "pandas.core" not in done.stderr


def test_another_programs_graph_is_left_alone(neo4j_store):
    with GraphDatabase.driver(neo4j_store.location, auth=("neo4j", os.environ["NEO4J_PASSWORD"])) as driver:
        driver.execute_query("CREATE (:User {id: 'theirs'})")
        with pytest.raises(StoreError, match="User nodes that newsgraph did not write"):
            neo4j_store.upsert("users", pa.table({"id": ["u"]}))
        assert driver.execute_query("MATCH (n) RETURN count(n)").records[0][0] == 1


def test_start_finds_the_running_server_which_listens_on_loopback_only(cli, neo4j_server):
    code, output, _ = cli("neo4j", "start", "--json", "--home", neo4j_server.home)
    login, process = json.loads(output), neo4j_server.process()
    listening = {f"{c.laddr.ip}:{c.laddr.port}" for c in process.net_connections() if c.status == psutil.CONN_LISTEN}
    assert (code, list(login)) == (0, ["uri", "username", "password"])
    assert {f"bolt://{address.removeprefix('::ffff:')}" for address in listening} == {login["uri"]}
    assert login["password"] not in " ".join(process.cmdline())
    assert (neo4j_server.home / "login.json").stat().st_mode & 0o077 == 0


def test_start_and_stop_touch_nothing_that_is_not_theirs(cli, tmp_path):
    (tmp_path / "server.pid").write_text(str(os.getpid()))
    assert cli("neo4j", "stop", "--home", tmp_path)[::2] == (0, f"No Neo4j is running from {tmp_path}.\n")
    code, _, error = cli("neo4j", "start", "--home", tmp_path)
    assert (code, "holds other files" in error) == (1, True)
