"""What a workspace holds, in forms that compare equal between runs and between stores."""

from contextlib import closing

import numpy as np
import pytest
import safetensors.numpy

from graphdb.copying import copy_store
from graphdb.errors import NoWorkspaceError
from graphdb.locate import open_store
from graphdb.runs import active_run, model_files
from graphdb.schema import TABLES

QUICK = ("--set", "text_model=none", "--set", "fang_epochs=3")
"""Settings with which the default model trains in a fraction of a second."""
embedded = pytest.mark.parametrize("db", ["embedded"], indirect=True)


def opened(db):
    return closing(open_store(db))


def fill(db, source):
    with opened(source) as original, opened(db) as target:
        copy_store(original, target)


def given(db):
    """The rows that came from files, by table. Tables without rows are left out."""
    with opened(db) as store:
        try:
            counts = store.counts()
        except NoWorkspaceError:
            return {}
        tables = (table for table in TABLES.values() if counts[table.name] and not table.computed)
        return {
            table.name: sorted(map(repr, store.read(table.name, table.names("given", "label")).to_pylist()))
            for table in tables
        }


def unfinished(db):
    with opened(db) as store:
        return store.state().unfinished


def model(db, task="fake"):
    """The length of each tensor of the active model, to be compared with `like`."""
    with opened(db) as store:
        files = model_files(store, active_run(store, task, "train").id)
    tensors = {
        f"{file} {name}": tensor
        for file in files
        if file.endswith(".safetensors")
        for name, tensor in safetensors.numpy.load(files[file]).items()
    }
    assert tensors
    return {name: np.linalg.norm(tensor.astype(float)) for name, tensor in tensors.items() if tensor.dtype.kind == "f"}


def scores(db):
    """Each article's score, once it is clear that all of them, and nothing else, come from the active run."""
    with opened(db) as store:
        rows = store.read("articles", ["id", "fake_probability", "fake_run"]).to_pydict()
        assert set(rows["fake_run"]) == {active_run(store, "fake", "score").id}
        return dict(zip(rows["id"], rows["fake_probability"], strict=True))


def like(expected):
    """Equal but for the order of sums, which follows that of a store's rows."""
    return pytest.approx(expected, rel=1e-5, abs=1e-5, nan_ok=True)
