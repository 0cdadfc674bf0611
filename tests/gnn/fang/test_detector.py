from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from gnn.checkpoint import resumable
from gnn.fang.detector import FangDetector
from graphdb.errors import InputError, ModelError, NotFoundError
from graphdb.graph import Graph
from graphdb.progress import listener


def scores(detector, graph, labels):
    return detector.predict(graph, labels["id"].combine_chunks()).probabilities


@pytest.mark.parametrize("shortcuts", [True, False])
def test_it_learns_to_score_articles_that_arrive_later(store, load, fitted, shortcuts):
    graph, labels = load(store, articles=120)
    known, later = labels[:80], labels[80:]
    before = graph.replace(articles=graph["articles"].filter(pc.field("id").isin(known["id"])))
    detector = fitted(before, known, shortcuts=shortcuts, epochs=8, learning_rate=0.02, batch_size=16)
    assert roc_auc_score(pc.equal(later["label"], "fake"), scores(detector, graph, later)[:, 1]) > 0.9


def test_saving_keeps_the_scores_and_the_seed_decides_them(store, load, fitted):
    graph, labels = load(store)
    detector = fitted(graph, labels)
    files = detector.save()
    assert all(name.endswith((".json", ".safetensors")) for name in files)
    loaded = FangDetector.load(files, device="cpu")
    assert (loaded.classes, loaded.settings()) == (detector.classes, detector.settings())
    assert_array_equal(scores(loaded, graph, labels), scores(detector, graph, labels))
    assert fitted(graph, labels).save() == files
    assert fitted(graph, labels, seed=1).save()["weights.safetensors"] != files["weights.safetensors"]
    for name, content in files.items():
        with pytest.raises(ModelError, match="damaged"):
            FangDetector.load(files | {name: content[: len(content) // 2]})


def test_an_interrupted_fit_resumes_and_gives_the_same_model(store, load, fitted, caplog):
    @contextmanager
    def interrupt(description, _total):
        def advance(epochs):
            if epochs and description == "Training FANG":
                raise KeyboardInterrupt

        yield advance

    graph, labels = load(store)
    unbroken = fitted(graph, labels).save()
    token = listener.set(interrupt)
    with pytest.raises(KeyboardInterrupt), resumable(store.cache_folder()):
        fitted(graph, labels)
    listener.reset(token)
    with caplog.at_level("INFO", "newsgraph"), resumable(store.cache_folder()):
        assert fitted(graph, labels).save() == unbroken
        assert "resuming after epoch 1" in caplog.text


def test_any_number_of_classes(store, load, fitted):
    graph, labels = load(store)
    labels = labels.set_column(1, "label", pa.array(["real", "fake", "unverified"] * 16))
    probabilities = scores(fitted(graph, labels, ("real", "fake", "unverified", "unused")), graph, labels)
    assert probabilities.shape == (48, 4)
    assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("kept", [(), ("engagements",)])
def test_a_graph_may_lack_everything_else(store, load, fitted, kept):
    lacks = {"title", "source", "users", "engagements", "follows", "citations", "features", "stance", "delay"}
    graph, labels = load(store, without=lacks - set(kept))
    detector, ids = fitted(graph, labels, text_model="auto"), labels["id"].combine_chunks()
    whole = detector.predict(graph, ids, embed=True, explain=True)
    assert np.isfinite(whole.probabilities).all()
    assert_allclose(scores(detector, detector.neighbourhood(graph, ids[:1]), labels[:1]), whole.probabilities[:1], 1e-5)
    assert detector.predict(detector.neighbourhood(graph, ids[:0]), ids[:0], embed=True).probabilities.shape == (0, 2)


def test_every_node_gets_a_vector(store, load, fitted):
    graph, labels = load(store)
    embeddings = fitted(graph, labels, width=10).predict(graph, pa.array(["a1"]), embed=True).embeddings
    for table in ("articles", "sources", "users"):
        assert sorted(embeddings[table]["id"].to_pylist()) == sorted(graph[table]["id"].to_pylist())
        assert np.array(embeddings[table]["embedding"].to_pylist()).shape[1] == 10


@pytest.mark.parametrize("attention", [True, False])
def test_attention_is_spread_over_the_earliest_engagements(store, load, fitted, attention):
    graph, labels = load(store)
    detector = fitted(graph, labels, attention=attention)
    rows = detector.predict(graph, pa.array(["a0", "a5", "a47"]), explain=True).evidence["attention"].to_pandas()
    assert list(rows) == ["id", "user", "stance", "sentiment", "delay", "created_at", "post_id", "weight"]
    assert set(rows["id"]) == {"a0", "a5"}
    given = graph["engagements"].to_pandas()
    for article, read in rows.groupby("id"):
        assert read["delay"].tolist() == sorted(given.loc[given["article"] == article, "delay"])[:6]
        assert read["weight"].sum() == pytest.approx(1)
        assert (read["weight"].std() > 1e-6) == attention


def test_without_time_only_the_order_of_engagements_counts(store, load, fitted):
    graph, labels = load(store, without=("follows",))
    # With one engagement each and no ties, no choice among engagements depends on their digests.
    rows = graph["engagements"].to_pandas().drop_duplicates("user")
    rows["delay"] = np.arange(len(rows), dtype=float)
    early, late = (
        graph.replace(
            engagements=pa.Table.from_pandas(rows.assign(delay=rows["delay"] * factor), graph["engagements"].schema)
        )
        for factor in (1, 500)
    )
    for time in (True, False):
        detector = fitted(early, labels, time=time, fanouts=[30, 30])
        assert np.allclose(scores(detector, early, labels), scores(detector, late, labels), atol=1e-6) != time


def test_timestamps_stand_in_for_delays(store, load, fitted):
    graph, labels = load(store)
    rows = graph["engagements"]
    created = pc.multiply(pc.add(rows["delay"], 1.7e9), 1e6).cast(pa.int64(), safe=False).cast(rows["created_at"].type)
    dated = rows.drop_columns(["delay", "created_at"]).append_column("created_at", created)
    graph = graph.replace(engagements=dated.append_column("delay", pa.nulls(len(rows), pa.float64())))
    attention = fitted(graph, labels).predict(graph, pa.array(["a1"]), explain=True).evidence["attention"].to_pandas()
    assert attention["delay"].tolist() == (attention["created_at"] - attention["created_at"].min()).dt.seconds.tolist()
    assert attention["delay"].max() > 0


def test_precomputed_features_are_used_and_checked(store, load, fitted):
    graph, labels = load(store, without=("features", "engagements", "title", "source"))
    vectors = [[float(label == "fake"), 1.0] for label in labels["label"].to_pylist()]
    store.upsert("features", pa.table({"node": labels["id"], "channel": ["hint"] * 48, "vector": vectors}))
    graph = Graph(store)
    detector = fitted(graph, labels, epochs=10, validation_share=0.0)
    assert roc_auc_score(pc.equal(labels["label"], "fake"), scores(detector, graph, labels)[:, 1]) == 1
    store.upsert("features", pa.table({"node": ["a0"], "channel": ["hint"], "vector": [[1.0]]}))
    with pytest.raises(ModelError, match="one length"):
        scores(detector, Graph(store), labels)


def test_sentence_vectors_tell_apart_words_that_training_never_saw(store, load, fitted):
    graph, labels = load(store, without=("engagements", "features", "source"))
    detector = fitted(graph, labels, text_model="auto")
    store.upsert("articles", pa.table({"id": ["x", "y"], "title": ["river bursts banks", "ballots tallied"]}))
    first, second = detector.predict(Graph(store), pa.array(["x", "y"])).probabilities[:, 1]
    assert first != pytest.approx(second, abs=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"widht": 3},
        {"width": 0},
        {"epochs": 1.5},
        {"fanouts": []},
        {"fanouts": [4, -1]},
        {"time": "no"},
        {"learning_rate": float("nan")},
        {"device": "tpu"},
        {"device": "cuda:99"},
        {"news_loss": False, "stance_loss": False, "proximity_loss": False},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        FangDetector(**settings)


def test_bad_labels_and_ids_are_refused(store, load, fitted):
    graph, labels = load(store)
    with pytest.raises(ModelError, match="at least two"):
        fitted(graph, labels[:1])
    with pytest.raises(ModelError, match="none of"):
        fitted(graph, labels, ("true", "false"))
    with pytest.raises(NotFoundError, match="nowhere"):
        fitted(graph, labels, epochs=1).predict(graph, pa.array(["nowhere"]))
