"""Ctrl-C: one line, and a training that resumes."""

import signal
from contextlib import contextmanager, suppress
from signal import SIGINT

import pyarrow as pa
import pytest

from graphdb.progress import listener
from newsgraph.cli.failures import one_line_failures
from tests.faults.states import QUICK, embedded, fill, given, like, model, unfinished

LINE = "Interrupted. Run the same command to finish its work."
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


@pytest.mark.usefixtures("_listening")
def test_an_interrupt_that_a_library_disguises_is_one_line_too(capsys):
    def query():
        """What DuckDB does when the signal comes in the middle of a query."""
        with suppress(KeyboardInterrupt):
            signal.raise_signal(SIGINT)
        raise RuntimeError("Query interrupted")

    with pytest.raises(SystemExit, match="130"), one_line_failures():
        query()
    assert capsys.readouterr().err == f"{LINE}\n"
