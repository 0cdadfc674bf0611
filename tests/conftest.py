import os
from pathlib import Path

import pytest
from hypothesis import settings

from graphdb.locate import open_store
from newsgraph import Workspace
from newsgraph.cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def _away_from_the_users_workspace():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("NEWSGRAPH_DB", "NEO4J_USERNAME", "NEO4J_PASSWORD"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the repository does not hold."""
    folder = Path(os.environ.get("NEWSGRAPH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set NEWSGRAPH_DATA to their folder")
    return folder


@pytest.fixture(params=["embedded"])
def db(request, tmp_path):
    """The address of an empty store, of each kind in turn."""
    return str(tmp_path / "db")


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
def cli(capsys):
    """Run a command in this process; returns its exit code, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return run
