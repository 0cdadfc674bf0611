import shutil
from itertools import count
from types import SimpleNamespace

import pytest

from ingest.sample.week import write_sample
from tests.faults.forks import Command, Forks
from tests.faults.states import QUICK, given, model, scores


@pytest.fixture(scope="session")
def forks():
    server = Forks()
    yield server
    server.close()


@pytest.fixture
def start(forks, tmp_path):
    """Start a command in a process of its own. The options are those of `Command`."""
    numbers, started = count(), []

    def launch(*arguments, **options):
        started.append(Command(forks, tmp_path / f"command{next(numbers)}", arguments, **options))
        return started[-1]

    yield launch
    for command in started:
        command.discard()


@pytest.fixture(scope="session")
def clean(forks, tmp_path_factory):
    """What comes of a small week without any fault.

    The workspace `loaded` holds its `files`. `old` adds an `old_model` with its `old_scores`, `stale` adds a newer
    `model`, and `scored` has that one's `scores`.
    """
    folder, numbers = tmp_path_factory.mktemp("clean"), count()
    files, db = write_sample(folder / "week", stories=24), folder / "scored"

    def run(*arguments):
        Command(forks, folder / f"command{next(numbers)}", [*arguments, "--db", db]).succeeded()

    def keep(name):
        return shutil.copytree(db, folder / name)

    run("ingest", files)
    clean = SimpleNamespace(files=files, given=given(db), loaded=keep("loaded"), scored=db)
    run("train", *QUICK, "--seed", 1)
    run("score")
    clean.old_model, clean.old_scores, clean.old = model(db), scores(db), keep("old")
    run("train", *QUICK)
    clean.model, clean.stale = model(db), keep("stale")
    run("score")
    clean.scores = scores(db)
    assert clean.scores != pytest.approx(clean.old_scores, abs=1e-3)
    return clean
