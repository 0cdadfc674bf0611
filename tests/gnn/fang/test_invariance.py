"""A score depends on content alone: not on ids, row order, the batch, the store or how much of the graph is read."""

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from gnn.fang.detector import FangDetector
from gnn.fang.social import TABLES
from graphdb.graph import Graph

LACKS = {
    "nothing": (),
    "follows": ("follows",),
    "times": ("delay",),
    "content": ("title", "description", "followers", "features"),
    "everything": ("title", "description", "followers", "features", "delay", "stance", "follows", "citations"),
}
lacking = pytest.mark.parametrize("without", LACKS.values(), ids=LACKS)
ID_COLUMNS = {"id", "source", "user", "article", "target", "node", "key"}


def ids_of(labels):
    return labels["id"].combine_chunks()


def disguised(table, random):
    for at, name in enumerate(table.column_names):
        if name in ID_COLUMNS:
            renamed = [value and f"{value[::-1]}?" for value in table[name].to_pylist()]
            table = table.set_column(at, name, pa.array(renamed, pa.string()))
    return table if random is None else table.take(random.permutation(len(table)))


@lacking
def test_renamed_and_shuffled_rows_give_the_same_model_and_scores(store, load, fitted, without):
    graph, labels = load(store, without=without)
    random = np.random.default_rng(1)
    other = graph.replace(**{name: disguised(graph[name], random) for name in TABLES})
    detector, other_ids = fitted(graph, labels, validation_share=0.25), ids_of(disguised(labels, None))
    expected = detector.predict(graph, ids_of(labels)).probabilities
    assert expected[:, 1].std() > 1e-3
    assert_allclose(detector.predict(other, other_ids).probabilities, expected, atol=1e-6)
    refitted = fitted(other, disguised(labels, random), validation_share=0.25)
    assert_allclose(refitted.predict(other, other_ids).probabilities, expected, atol=1e-5)


@lacking
def test_a_neighbourhood_gives_the_scores_and_vectors_of_a_full_pass(store, load, fitted, without):
    graph, labels = load(store, articles=200, users=900, without=without)
    detector, ids = fitted(graph, labels, epochs=1, batch_size=128), ids_of(labels)
    whole = detector.predict(graph, ids, embed=True)
    vectors = {row["id"]: row["embedding"] for rows in whole.embeddings.values() for row in rows.to_pylist()}
    for rows in ([0], [3], [199], [41, 8, 41]):
        with store.reading():
            near = detector.neighbourhood(Graph(store), ids.take(rows))
        part = detector.predict(near, ids.take(rows), embed=True)
        assert_allclose(part.probabilities, whole.probabilities[rows], atol=1e-6)
        for row in pa.concat_tables(part.embeddings.values()).to_pylist():
            assert_allclose(row["embedding"], vectors[row["id"]], atol=1e-5)


def test_a_neighbourhood_does_not_grow_with_the_graph(store, load, fitted):
    graph, labels = load(store, articles=4_000, users=30_000, without=("follows", "features"))
    small = graph.replace(articles=graph["articles"].sort_by("id")[:40])
    detector = fitted(small, labels.sort_by("id")[:40], epochs=1)
    with store.reading():
        near = detector.neighbourhood(Graph(store), pa.array(["a3"]))
    # One user engaged with every article: that hub's own edges may be read, but they are not followed.
    assert len(near["engagements"]) < 4_000 + len(graph["engagements"]) / 20


def test_both_stores_give_the_same_scores(store, neo4j_store, load, fitted):
    (graph, labels), (remote, _) = load(store), load(neo4j_store)
    detector, ids = fitted(graph, labels), ids_of(labels)
    expected = detector.predict(graph, ids).probabilities
    loaded = FangDetector.load(detector.save(), device="cpu")
    assert_allclose(loaded.predict(remote, ids).probabilities, expected, atol=1e-6)
    assert_allclose(
        loaded.predict(loaded.neighbourhood(remote, ids[:2]), ids[:2]).probabilities, expected[:2], atol=1e-6
    )
