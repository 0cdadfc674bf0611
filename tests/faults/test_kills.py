"""`kill -9` at chosen points of each command that writes."""

from itertools import count
from signal import SIGKILL

import pytest

from tests.faults.states import QUICK, fill, given, like, model, opened, scores, unfinished


@pytest.fixture
def kills(start):
    """Run a command again and again, and kill it ever later in its writing, until it gets to its end.

    Yields after each kill. `target` is where it writes.
    """

    def run(*arguments, target, stride=1):
        # On Neo4j, one write is several commits.
        event = "commit" if "://" in target else "write"
        for number in count(1, stride):
            command = start(*arguments, at=(SIGKILL, event, number)).wait()
            if command.status != -SIGKILL:
                assert (command.status, number > 1) == (0, True), command.err
                return
            if event == "commit":
                with opened(target) as store, store.writing("wait for the dead command's last batches"):
                    pass
            yield

    return run


def test_a_killed_ingest_is_absent_or_reported_and_a_rerun_gives_the_clean_graph(db, kills, clean):
    for _ in kills("ingest", clean.files, "--db", db, target=db):
        assert unfinished(db) == [f"load {clean.files}"] or given(db) in ({}, clean.given)
    assert (given(db), unfinished(db)) == (clean.given, [])


def test_a_killed_training_leaves_the_old_model_and_a_rerun_gives_the_clean_one(db, start, kills, clean):
    fill(db, clean.old)
    train = ("train", *QUICK, "--db", db)
    for event, number in (("read", 2), ("Training", 1), ("Training", 2)):
        assert start(*train, at=(SIGKILL, event, number)).wait().status == -SIGKILL
        assert model(db) == clean.old_model
    for _ in kills(*train, target=db):
        assert model(db) in (clean.old_model, like(clean.model))
    assert (model(db), scores(db), unfinished(db)) == (like(clean.model), clean.old_scores, [])


def test_a_killed_write_back_leaves_the_old_scores_or_the_new(db, kills, clean):
    fill(db, clean.stale)
    for _ in kills("score", "--db", db, target=db, stride=4 if "://" in db else 2):
        assert scores(db) in (clean.old_scores, like(clean.scores))
    assert (scores(db), given(db), unfinished(db)) == (like(clean.scores), clean.given, [])


def test_a_killed_copy_is_completed_by_a_rerun(db, kills, clean, contents):
    for _ in kills("copy", "--db", clean.scored, "--to", db, target=db, stride=3):
        assert unfinished(db) or not given(db)
    with opened(db) as copy, opened(clean.scored) as original:
        assert (contents(copy), unfinished(db)) == (contents(original), [])
