"""Saved models: what is kept, and what is refused."""

import pyarrow as pa
import pytest

from graphdb.errors import ModelError
from graphdb.files import get_media, put_files, put_media
from graphdb.runs import Run, list_runs, model_files, save_model


def save(store, task, id):
    save_model(store, Run("train", task, "test", 0, id=id), {"weights": id.encode()})


def test_saving_prunes_old_models_and_what_a_killed_command_left(any_store):
    with any_store.writing("save"):
        [picture] = put_media(any_store, [b"picture"])
        put_files(any_store, {"killed": {"weights": b"half"}})
        for task, id in [("bias", "other"), ("fake", "first"), ("fake", "second"), ("fake", "third")]:
            save(any_store, task, id)
    assert set(any_store.read("files", ["owner"])["owner"].to_pylist()) == {picture, "other", "second", "third"}
    assert model_files(any_store, "second") == {"weights": b"second"}
    assert get_media(any_store, [picture]) == {picture: b"picture"}
    assert len(list_runs(any_store)) == 4
    with pytest.raises(ModelError, match="no longer stored"):
        model_files(any_store, "first")


def test_a_model_whose_bytes_have_changed_is_refused(store):
    save(store, "fake", "model")
    store.upsert("files", pa.table({"owner": ["model"], "name": ["weights"], "part": [0], "data": [b"modem"]}))
    with pytest.raises(ModelError, match="fake model is damaged"):
        model_files(store, "model")
