import shutil

import pytest

from ingest.sample.week import write_sample
from newsgraph import Workspace


@pytest.fixture(scope="session")
def week_files(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("week"), stories=50)


@pytest.fixture(scope="session")
def loaded_folder(week_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loaded") / "db"
    with Workspace(folder) as workspace:
        workspace.ingest(week_files)
    return folder


@pytest.fixture(scope="session")
def scored_folder(loaded_folder, tmp_path_factory):
    folder = shutil.copytree(loaded_folder, tmp_path_factory.mktemp("scored") / "db")
    with Workspace(folder) as workspace:
        workspace.train(settings={"fang_epochs": 1})
        workspace.score()
    return folder


@pytest.fixture
def week(loaded_folder, tmp_path):
    """A workspace with a synthetic week in it."""
    with Workspace(shutil.copytree(loaded_folder, tmp_path / "week")) as workspace:
        yield workspace


@pytest.fixture
def scored(scored_folder, tmp_path):
    """The same, trained and scored by the default model."""
    with Workspace(shutil.copytree(scored_folder, tmp_path / "scored")) as workspace:
        yield workspace
