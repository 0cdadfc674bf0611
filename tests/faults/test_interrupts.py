"""Ctrl-C: one line, and a training that resumes."""

import os
import signal
from contextlib import contextmanager
from signal import SIGINT

import pyarrow as pa
import pytest

from graphdb.progress import listener
from graphdb.sql import connect, sql
from newsgraph.cli.failures import one_line_failures
from tests.faults.states import QUICK, embedded, fill, given, like, model, unfinished

LINE = "Interrupted. Run the same command to finish its work."
LAST_ROW = 10**11
NETWORKS = {
    "fang": ("fake", "text_model=none"),
    "gcn": ("fake", "text_model=none"),
    "csi": ("fake", "text_model=none"),
    "mfan": ("fake", "image=false", "sentence=false", "hidden_links=false", "width=12"),
    "wefend": ("fake", "detector=cnn", "supervision=labelled"),
    "joint": ("veracity", "inputs=words", "width=8"),
}


def settings(*pairs):
    return [word for pair in pairs for word in ("--set", pair)]


def interrupt(start, *arguments, event):
    command = start(*arguments, at=(SIGINT, event, 1)).wait()
    assert (command.status, command.err.splitlines()[-1:]) == (130, [LINE])


@pytest.fixture
def _listening():
    """A test run that was started in the background ignores the signal."""
    usual = signal.signal(SIGINT, signal.default_int_handler)
    yield
    signal.signal(SIGINT, usual)


def test_the_default_model_resumes(db, start, clean):
    fill(db, clean.loaded)
    interrupt(start, "train", *QUICK, "--db", db, event="Training")
    assert "resuming after epoch 1" in start("train", *QUICK, "--db", db).succeeded().err
    assert model(db) == like(clean.model)


@embedded
@pytest.mark.parametrize("name", NETWORKS)
def test_each_network_resumes(name, db, start, clean):
    fill(db, clean.loaded)
    task, *chosen = NETWORKS[name]
    train = ("train", "--model", name, "--task", task, *settings("epochs=2", *chosen), "--db", db)
    interrupt(start, *train, event="Training")
    assert "resuming after epoch 1" in start(*train).succeeded().err
    resumed = model(db, task)
    assert "resuming" not in start(*train).succeeded().err
    assert model(db, task) == like(resumed)


@pytest.mark.usefixtures("_listening")
def test_fine_tuning_resumes(store, cli):
    """In this process, where transformers is imported once."""
    texts = [f"{words} {number}" for number in range(6) for words in ("A hoax", "So true")]
    store.upsert("posts", pa.table({"id": texts, "text": texts, "stance": ["deny", "support"] * 6}))
    chosen = settings("encoder=all-MiniLM-L6-v2", "epochs=2", "max_tokens=8", "learning_rate=0.001")
    train = ("train", "--model", "finetuned", "--task", "stance", *chosen, "--db", store.location)

    @contextmanager
    def listen(description, _total):
        yield lambda units: units and description.startswith("Fine-tuning") and signal.raise_signal(SIGINT)

    token = listener.set(listen)
    try:
        assert cli(*train)[0] == 130
    finally:
        listener.reset(token)
    assert "resuming after epoch 1" in cli(*train)[2]
    resumed = model(store.location, "stance")
    assert cli(*train)[0] == 0
    assert model(store.location, "stance") == like(resumed)


def test_an_interrupted_ingest_is_completed_by_a_rerun(db, start, clean):
    interrupt(start, "ingest", clean.files, "--db", db, event="write")
    start("ingest", clean.files, "--db", db).succeeded()
    assert (given(db), unfinished(db)) == (clean.given, [])


@pytest.fixture
def long_query(_listening):
    """Gives a connection a query of minutes, which presses Ctrl-C at its first row and must not get to its last."""
    reached = []

    def reach(row: int) -> int:
        reached.append(row)
        os.kill(os.getpid(), SIGINT)
        return row

    def prepare(connection):
        # The query then runs in a thread other than the one that handles the signal.
        connection.execute("SET threads = 2")
        connection.create_function("reach", reach)
        return f"SELECT sum(CASE WHEN range IN (0, {LAST_ROW}) THEN reach(range) END) FROM range({LAST_ROW} + 1)"

    yield prepare
    assert reached == [0]


def test_ctrl_c_stops_a_query_at_once_with_one_line(long_query, capsys, monkeypatch):
    with connect() as database:
        monkeypatch.setattr("graphdb.sql._shared_database", lambda: database)
        with pytest.raises(SystemExit, match="130"), one_line_failures():
            sql(long_query(database))
        assert capsys.readouterr().err == f"{LINE}\n"
        assert sql("SELECT 1 AS one").to_pylist() == [{"one": 1}]


def test_ctrl_c_in_a_stores_query_is_a_keyboard_interrupt_and_undoes_the_write(long_query, store):
    with pytest.raises(KeyboardInterrupt), store.writing("break off"), store._connected() as connection:  # noqa: PT012
        store.upsert("users", pa.table({"id": ["ann"]}))
        connection.execute(long_query(connection)).fetchall()
    assert store.counts()["users"] == 0
    assert signal.getsignal(SIGINT) is signal.default_int_handler
