"""A text model that is missing or damaged. The hub's address is a port of the test's own, where no hub answers."""

import json
import socket
from hashlib import sha256

import pytest

from gnn.text.encoder import DEFAULT_MODEL
from tests.faults.states import embedded, fill, opened

COMMIT = "0" * 40


@pytest.fixture
def hub():
    """Refuses connections. Once it listens, it takes them and never answers."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port


@pytest.fixture
def downloads(tmp_path):
    return tmp_path / "downloads"


@pytest.fixture
def train(db, start, clean, hub, downloads):
    fill(db, clean.loaded)
    address = f"http://127.0.0.1:{hub.getsockname()[1]}"
    settings = {"HF_ENDPOINT": address, "HF_HUB_CACHE": downloads, "HF_HUB_ETAG_TIMEOUT": 1, "no_proxy": "127.0.0.1"}
    return lambda: start("train", "--db", db, **settings).failure()


def download(downloads, weights, checksum):
    """Lay out a model of one file as the hub's client does, and return its folder."""
    folder = downloads / f"models--{DEFAULT_MODEL.replace('/', '--')}"
    for part in ("blobs", "refs", "trees", f"snapshots/{COMMIT}"):
        (folder / part).mkdir(parents=True)
    (folder / "refs" / "main").write_text(COMMIT)
    (folder / "blobs" / checksum).write_bytes(weights)
    (folder / "snapshots" / COMMIT / "model.safetensors").symlink_to(folder / "blobs" / checksum)
    return folder


def test_no_network(db, train):
    assert f"{DEFAULT_MODEL} is not on this machine and could not be downloaded" in train()
    with opened(db) as store:
        assert (store.counts()["runs"], store.state().unfinished) == (0, [])


@embedded
def test_a_network_that_never_answers(train, hub):
    hub.listen()
    assert "could not be downloaded" in train()


@embedded
def test_a_download_that_broke_off_is_not_used(train, downloads):
    folder = download(downloads, b"weights", sha256(b"weights").hexdigest())
    listed = {name: {"size": 7, "blob_id": COMMIT} for name in ("model.safetensors", "tokenizer.json")}
    (folder / "trees" / f"{COMMIT}.json").write_text(json.dumps({"format_version": 1, "files": listed}))
    assert "could not be downloaded" in train()


@embedded
def test_altered_weights_are_not_used(train, downloads):
    folder = download(downloads, b"weighed", sha256(b"weights").hexdigest())
    assert f"is damaged. Delete {folder}," in train()
