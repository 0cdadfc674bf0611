import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest

from gnn.text.download import model_folder
from gnn.text.encoder import DEFAULT_MODEL, MULTILINGUAL_MODEL, TextEncoder, choose_model
from gnn.text.int8 import thread_count
from graphdb.errors import ModelError

TEXTS = [
    "The council has voted to close the old bridge.",
    "The harbour was not closed by the storm, sadly.",
    "Is there any source for this?",
    "FAKE!!! That photo is from 2011 \N{POUTING FACE}",
    "no",
    "A long report about rivers, dams and the people who live below them. " * 40,
]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return TextEncoder(cache_folder=tmp_path_factory.mktemp("vectors")).encode(TEXTS)


@pytest.fixture
def encoder(tmp_path):
    return TextEncoder(cache_folder=tmp_path)


def start(code, *arguments, **environment):
    prelude = "import sys; from gnn.text.encoder import TextEncoder\n"
    command = [sys.executable, "-c", prelude + code, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)


def test_vectors_agree_with_sentence_transformers(expected):
    from sentence_transformers import SentenceTransformer

    stock = SentenceTransformer(str(model_folder(DEFAULT_MODEL)), device="cpu").encode(TEXTS)
    assert expected.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(expected, axis=1), 1, atol=1e-5)
    cosines = (stock * expected).sum(axis=1)
    assert cosines.mean() > 0.985
    assert cosines.min() > 0.96


@pytest.mark.parametrize("pooling", ["cls", "max"])
def test_a_folder_is_read_with_its_own_pooling(pooling, tmp_path):
    """The first runs as int8 ONNX; the second is left to PyTorch."""
    from sentence_transformers import SentenceTransformer

    folder = tmp_path / "model"
    shutil.copytree(model_folder(DEFAULT_MODEL), folder, copy_function=os.symlink)
    settings = folder / "1_Pooling" / "config.json"
    settings.unlink()
    settings.write_text(json.dumps({"embedding_dimension": 384, "pooling_mode": pooling}))
    stock = SentenceTransformer(str(folder), device="cpu").encode(TEXTS[:3], normalize_embeddings=True)
    ours = TextEncoder(str(folder), cache_folder=tmp_path).encode(TEXTS[:3])
    assert (stock * ours).sum(axis=1).min() > 0.99


def test_a_vector_does_not_depend_on_its_batch_or_on_threads(tmp_path, monkeypatch):
    words = ["storm", "bridge", "mayor", "false", "vaccine", "1999", "?", "river"]
    random = np.random.default_rng(0)
    texts = list({" ".join(random.choice(words, random.integers(3, 6))) for _ in range(80)})
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    together = TextEncoder(cache_folder=tmp_path / "together").encode(texts)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = TextEncoder(cache_folder=tmp_path / "alone")
    assert thread_count() == 1
    np.testing.assert_array_equal(together, np.concatenate([alone.encode([text]) for text in texts]))


def test_empty_texts_are_zeros(encoder, expected):
    vectors = encoder.encode(pa.array([None, TEXTS[0], " \n", "", TEXTS[0]]))
    np.testing.assert_array_equal(vectors[[1, 4]], expected[[0, 0]])
    assert not vectors[[0, 2, 3]].any()
    assert encoder.encode([]).shape == (0, 384)
    assert not encoder.encode([None]).any()
    assert encoder.encode(["broken \ud83d pair\x00"]).any()


def test_max_tokens_cuts_the_text(tmp_path):
    short = TextEncoder(cache_folder=tmp_path, max_tokens=5).encode(["the old bridge is shut"])
    np.testing.assert_array_equal(short, TextEncoder(cache_folder=tmp_path).encode(["the old bridge"]))


def test_cached_texts_load_no_model(encoder, tmp_path):
    encoder.encode(TEXTS[:2])
    code = f"TextEncoder(cache_folder=sys.argv[1]).encode({TEXTS[1::-1]}); print(*sys.modules)"
    assert not {"onnxruntime", "huggingface_hub", "torch"} & set(start(code, tmp_path).communicate()[0].split())


def test_two_processes_share_a_cache_without_torch_or_a_connection(tmp_path, expected):
    code = (
        "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') and print(event))\n"
        f"encoder = TextEncoder(device='cpu', cache_folder=sys.argv[1]); [encoder.encode([t]) for t in {TEXTS}]\n"
        "print('torch' in sys.modules)"
    )
    assert [process.communicate()[0] for process in [start(code, tmp_path), start(code, tmp_path)]] == ["False\n"] * 2
    np.testing.assert_array_equal(TextEncoder(cache_folder=tmp_path).encode(TEXTS), expected)


@pytest.mark.parametrize("damage", ["garbage", "truncated", "altered"])
def test_a_damaged_cache_is_rebuilt(damage, encoder, expected, tmp_path):
    encoder.encode(TEXTS)
    (path,) = tmp_path.glob("*.sqlite")
    if damage == "altered":
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("UPDATE vectors SET vector = zeroblob(1536)")
    else:
        path.write_bytes(b"?" * 5000 if damage == "garbage" else path.read_bytes()[:20_000])
    np.testing.assert_array_equal(encoder.encode(TEXTS), expected)
    with closing(sqlite3.connect(path)) as connection:
        stored = {vector for (vector,) in connection.execute("SELECT vector FROM vectors")}
    assert stored == {row.tobytes() for row in expected}


def test_an_unusable_cache_folder_only_warns(tmp_path, expected, caplog):
    (tmp_path / "file").touch()
    np.testing.assert_array_equal(TextEncoder(cache_folder=tmp_path / "file").encode(TEXTS[:1]), expected[:1])
    assert "not being cached" in caplog.text


def test_a_missing_model_without_a_network_is_one_line(tmp_path):
    code = "try: TextEncoder(cache_folder=sys.argv[1]).encode(['a'])\nexcept Exception as error: print(repr(error))"
    (line,) = start(code, tmp_path, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path)).communicate()[0].splitlines()
    assert line.startswith("ModelError")
    assert "could not be downloaded" in line


def test_a_folder_of_pickled_or_broken_weights_is_refused(tmp_path):
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(ModelError, match="no safetensors"):
        TextEncoder(str(tmp_path), cache_folder=tmp_path / "cache").encode(["a"])
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(ModelError, match="cannot be loaded"):
        TextEncoder(str(tmp_path), cache_folder=tmp_path / "cache").encode(["a"])


def test_the_multilingual_model_is_chosen_only_when_needed():
    german = "Der Stadtrat hat beschlossen, die alte Brücke zu schließen."
    assert choose_model([*TEXTS, None]) == choose_model([]) == DEFAULT_MODEL
    assert choose_model([german, *(f"{TEXTS[0]} {number}" for number in range(9))]) == DEFAULT_MODEL
    assert choose_model([german, TEXTS[0]]) == choose_model(["这条消息是假的请不要再转发了"]) == MULTILINGUAL_MODEL
