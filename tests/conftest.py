import inspect
import logging
import os
import socket
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import is_hypothesis_test, settings
from neo4j import GraphDatabase

from graphdb.locate import open_store
from graphdb.neo4j.server import LocalServer, missing_program
from graphdb.schema import TABLES
from newsgraph import Workspace
from newsgraph.cli.main import main

# Short runs never repay the optimising compiler.
QUICK_JAVA = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The first worker starts at the top, and others take work from the bottom. Any order passes."""
    items.sort(key=_turn)


def _turn(item):
    # Hypothesis also draws the constants of the modules imported so far. At the start, those are always the same.
    if is_hypothesis_test(item.function):
        return 0
    # Neo4j is slow to start, and to plan each query the first time. In one run of tests, one worker pays for that.
    # Those that take the server itself may restart it, so they end the run.
    if "neo4j_server" in inspect.signature(item.function).parameters:
        return 2
    if "neo4j_server" in item.fixturenames or "neo4j" in item.name:
        return 1
    return 3


@pytest.fixture(autouse=True, scope="session")
def _away_from_the_users_workspace(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("NEWSGRAPH_DB", "NEWSGRAPH_DEVICE", "NEO4J_USERNAME", "NEO4J_PASSWORD"):
            patch.delenv(name, raising=False)
        patch.setenv("NEWSGRAPH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _a_log_that_no_earlier_command_has_set_up():
    log = logging.getLogger("newsgraph")
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the repository does not hold."""
    folder = Path(os.environ.get("NEWSGRAPH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set NEWSGRAPH_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    """A real server of the tests' own, for the whole session. Each parallel worker that needs one has its own.

    NEWSGRAPH_TEST_NEO4J names a folder under which it stays running for the next session. That is never an
    address, so the tests cannot empty a server that they did not start.
    """
    if missing := missing_program():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"Neo4j cannot start without '{missing}'")
    kept = os.environ.get("NEWSGRAPH_TEST_NEO4J")
    worker = os.environ.get("PYTEST_XDIST_WORKER", "")
    home = Path(kept, worker, "emptied-by-newsgraph-tests") if kept else tmp_path_factory.mktemp("neo4j")
    server = LocalServer(home, memory="512m", java_options=QUICK_JAVA)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        # Not the usual port, where a developer's own server may want to start.
        port = probe.getsockname()[1]
    try:
        server.start(None if server.process() else port)
        yield server
    finally:
        if not kept and (process := server.process()):
            process.kill()


@pytest.fixture
def empty_neo4j(neo4j_server):
    """A function that empties that server, starting it again if a test has stopped it, and returns its login."""

    def empty():
        login = neo4j_server.start()
        driver = GraphDatabase.driver(login.uri, auth=(login.username, login.password))
        with driver, driver.session() as session:
            session.run("MATCH (x) CALL (x) { DETACH DELETE x } IN TRANSACTIONS OF 5000 ROWS").consume()
        return login

    return empty


@pytest.fixture
def neo4j_db(empty_neo4j, monkeypatch):
    """The address of that server, emptied, with its password in the environment."""
    login = empty_neo4j()
    monkeypatch.setenv("NEO4J_PASSWORD", login.password)
    return login.uri


@pytest.fixture
def neo4j_store(neo4j_db):
    with closing(open_store(neo4j_db)) as store:
        yield store


@pytest.fixture(params=["embedded", "neo4j"])
def db(request, tmp_path):
    """The address of an empty store, of each kind in turn. `-k "not neo4j"` leaves the server out."""
    return request.getfixturevalue("neo4j_db") if request.param == "neo4j" else str(tmp_path / "db")


@pytest.fixture
def any_store(db):
    store = open_store(db)
    yield store
    store.close()


@pytest.fixture
def workspace(tmp_path):
    """An empty embedded workspace."""
    with Workspace(tmp_path / "db") as opened:
        yield opened


@pytest.fixture
def store(workspace):
    return workspace.store


@pytest.fixture
def small_demo(monkeypatch):
    """Shrinks the demo, and gives its number of stories. tests/test_install.py runs it at its full size."""
    monkeypatch.setitem(Workspace.demo.__kwdefaults__, "stories", 40)
    return 40


@pytest.fixture
def contents():
    """Every row of a store, in a form that compares equal whatever their order."""
    return lambda store: {name: sorted(map(repr, store.read(name).to_pylist())) for name in TABLES}


@pytest.fixture
def cli(capsys):
    """Run a command in this process; returns its exit code, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return run
