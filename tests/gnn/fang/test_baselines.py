import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from gnn.baselines.csi import CsiDetector
from gnn.baselines.gcn import GcnDetector
from gnn.baselines.svm import SvmDetector
from graphdb.errors import InputError
from graphdb.graph import Graph

each_baseline = pytest.mark.parametrize("model", [SvmDetector, CsiDetector, GcnDetector])


@each_baseline
def test_a_saved_baseline_scores_a_neighbourhood_as_it_does_the_whole(store, load, fitted, model):
    graph, labels = load(store)
    detector, ids = fitted(graph, labels, ("real", "unused", "fake"), model), labels["id"].combine_chunks()
    expected = detector.predict(graph, ids, embed=True, explain=True).probabilities
    assert expected[:, 2].std() > 1e-4
    loaded = model.load(detector.save(), device="cpu")
    with store.reading():
        near = loaded.neighbourhood(Graph(store), ids[4:7])
    assert_allclose(loaded.predict(near, ids[4:7]).probabilities, expected[4:7], atol=1e-6)


@each_baseline
def test_a_baseline_learns_from_titles(store, load, fitted, model):
    _, labels = load(store, without=("features",))
    titles = pc.if_else(pc.equal(labels["label"], "fake"), "miracle cure", "council budget")
    store.upsert("articles", pa.table({"id": labels["id"], "title": titles}))
    graph, settings = Graph(store), {} if model is SvmDetector else {"epochs": 10, "batch_size": 12}
    detector = fitted(graph, labels[:36], model=model, **settings)
    fake = detector.predict(graph, labels["id"][36:].combine_chunks()).probabilities[:, 1]
    assert roc_auc_score(pc.equal(labels["label"][36:], "fake"), fake) > 0.9


def test_the_svm_takes_three_classes_even_when_one_is_rare(store, load, fitted):
    graph, labels = load(store)
    labels = labels.set_column(1, "label", pa.array(["real", "fake"] * 23 + ["real", "unverified"]))
    detector = fitted(graph, labels, ("real", "fake", "unverified"), SvmDetector)
    means = detector.predict(graph, labels["id"].combine_chunks()).probabilities.mean(axis=0)
    assert_allclose(means, [24 / 48, 23 / 48, 1 / 48], atol=0.01)


def test_a_baseline_has_none_of_fangs_own_switches():
    assert "stance_loss" not in CsiDetector().settings()
    with pytest.raises(InputError, match="no setting 'fanouts'"):
        GcnDetector(fanouts=[2, 2])
