import io
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image

from analytics.detection.explanation import explain
from gnn.mfan.detector import MfanDetector
from gnn.mfan.social import Social, Tie
from graphdb.errors import InputError, ModelError, NotFoundError
from graphdb.files import put_media
from graphdb.graph import Graph
from graphdb.locate import open_store

CLASSES = ["calm", "rumour"]
QUICK = {"epochs": 2, "width": 12, "heads": 2, "batch_size": 10, "learning_rate": 0.02, "dropout": 0.1}
QUICK |= {"adversarial_steps": 1, "text_model": "sentence-transformers/all-MiniLM-L6-v2"}


def fitted(graph, labels, /, **settings):
    detector = MfanDetector(**QUICK | settings)
    detector.fit(graph, labels, CLASSES)
    return detector


def rumour(detector, graph, ids):
    return detector.predict(graph, pa.array(ids, pa.string())).probabilities[:, 1]


@pytest.fixture(scope="module")
def world(fill, tmp_path_factory):
    with closing(open_store(str(tmp_path_factory.mktemp("mfan") / "db"))) as store:
        graph, labels = fill(store)
        yield graph, labels, fitted(graph, labels, epochs=20)


@pytest.fixture(scope="module")
def quick_scores(world):
    graph, labels, _ = world
    return rumour(fitted(graph, labels), graph, labels["id"])


def test_a_thread_becomes_the_edges_of_posting_and_commenting(fill, store):
    social = Social(fill(store, ["zoo"])[0], 16)
    ids = social.ids().to_pylist()
    rows = zip(social.senders, social.receivers, social.ties, strict=True)
    edges = {(ids[receiver], Tie(tie).name, ids[sender]) for sender, receiver, tie in rows}
    assert {edge[1:] for edge in edges if edge[0] == "zoo1"} == {
        ("AUTHOR", "zoo-0-0"),
        ("COMMENT", "zoo1-1"),
        ("COMMENT", "zoo1-2"),
    }
    assert {edge[1:] for edge in edges if edge[0] == "zoo1-2"} == {
        ("AUTHOR", "zoo-2-1"),
        ("STORY", "zoo1"),
        ("PARENT", "zoo1-1"),
    }
    assert {edge[1:] for edge in edges if edge[0] == "zoo-0-0"} == {("OWN_POST", "zoo0"), ("OWN_POST", "zoo1")}
    assert sorted(Social(Graph(store), 2).comments["post_id"].to_pylist()) == ["zoo0-1", "zoo1-1"]


def test_a_saved_model_scores_posts_that_arrive_later_by_their_replies(world, fill, store):
    loaded = MfanDetector.load(world[2].save())
    graph, _ = fill(store, ["theatre"])
    store.upsert("articles", pa.table({"id": ["blank"]}))
    ids = pa.array(["theatre0", "theatre1", "blank"])
    calm, doubted, blank = rumour(loaded, loaded.neighbourhood(graph, ids), ids)
    assert calm < 0.3 < 0.7 < doubted
    assert 0 < blank < 1
    assert [calm, doubted, blank] == pytest.approx(rumour(world[2], graph, ids))


def test_a_score_does_not_depend_on_its_batch(world):
    graph, labels, _ = world
    detector, ids = fitted(graph, labels, fanouts=[3, 2]), labels["id"].to_pylist()
    together = rumour(detector, graph, ids)
    assert rumour(detector, graph, [ids[5], ids[0], ids[5]]) == pytest.approx(together[[5, 0, 5]], abs=1e-6)
    assert rumour(detector, graph, []).shape == (0,)


def test_ids_and_row_order_decide_nothing(quick_scores, fill, store):
    renamed, relabels = fill(store, name=lambda id: id[::-1], order=reversed)
    assert rumour(fitted(renamed, relabels[::-1]), renamed, relabels["id"]) == pytest.approx(quick_scores, abs=1e-5)


def test_the_modalities_effects_add_up_to_the_score(world):
    graph, _, detector = world
    graph = graph.replace(
        articles=pa.concat_tables([graph["articles"], pa.table({"id": ["blank"]})], promote_options="default")
    )
    prediction = detector.predict(graph, pa.array(["ferry1", "blank"]), explain=True, embed=True)
    odds = np.log(prediction.probabilities[:, 1] / prediction.probabilities[:, 0])
    rows = prediction.evidence["evidence"].to_pandas().query("id == 'ferry1'").set_index("evidence")
    assert rows.effect.sum() == pytest.approx(odds[0] - odds[1], abs=1e-4)
    assert (rows.index[0], rows.share["picture"], rows.share.sum()) == ("social graph", 0, pytest.approx(1))
    assert prediction.evidence["hidden_links"].to_pylist()[0] == {"id": "ferry1", "story": "ferry0", "similarity": 1}
    assert sorted(prediction.embeddings["articles"]["id"].to_pylist()) == ["blank", "ferry1"]


@pytest.mark.parametrize(
    "part",
    ["text_cnn", "sentence", "shortcut", "graph", "hidden_links", "signed", "co_attention", "alignment", "adversarial"],
)
def test_each_switch_changes_the_model_and_survives_saving(part, world, quick_scores):
    graph, labels, _ = world
    detector = fitted(graph, labels, **{part: False})
    scores = rumour(detector, graph, labels["id"])
    assert np.abs(scores - quick_scores).max() > 1e-5
    loaded, ids = MfanDetector.load(detector.save()), labels["id"].combine_chunks()[:2]
    assert rumour(loaded, loaded.neighbourhood(graph, ids), ids) == pytest.approx(scores[:2], abs=1e-6)


def test_without_the_graph_scoring_reads_only_the_stories(world, fill, store, monkeypatch):
    detector = fitted(*world[:2], graph=False, epochs=1)
    graph, _ = fill(store, ["zoo"])
    read, tables = store.read, []
    monkeypatch.setattr(store, "read", lambda table, *rest: tables.append(table) or read(table, *rest))
    rumour(detector, detector.neighbourhood(graph, pa.array(["zoo1"])), ["zoo1"])
    assert tables == ["articles"]


def test_pictures_alone_can_decide_and_an_unreadable_one_counts_as_none(store, caplog):
    def picture(seed):
        noise = np.random.default_rng(seed).integers(0, 256, (3, 3, 3) if seed % 2 else (64, 64, 3), np.uint8)
        Image.fromarray(noise).resize((64, 64)).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    hashes = put_media(store, [*map(picture, range(8)), b"no picture"])
    ids = list("abcdefghij")
    store.upsert("articles", pa.table({"id": ids, "text": ["Look at this"] * 10, "image": [*hashes, None]}))
    graph, labels = Graph(store), pa.table({"id": ids[:6], "label": CLASSES * 3})
    calm, doubted, unreadable, absent = rumour(fitted(graph, labels, graph=False, epochs=40), graph, ids[6:])
    assert calm < 0.4 < 0.6 < doubted
    assert unreadable == pytest.approx(absent)
    assert f"{hashes[8][:12]} cannot be read" in caplog.text
    assert np.ptp(rumour(fitted(graph, labels, graph=False, image=False), graph, ids)) < 1e-6


def test_a_story_of_an_event_without_labels_leans_on_the_shortcut(world):
    graph, labels, _ = world

    def of_event(name):
        articles = graph["articles"].drop_columns("event")
        return graph.replace(articles=articles.append_column("event", pa.array([name] * len(articles), pa.string())))

    wary, trusting = (
        fitted(of_event("flood"), labels, new_event_network_share=share, new_event_balance=0.3) for share in (0, 0.6)
    )
    usual, ids = rumour(wary, of_event("flood"), labels["id"]), labels["id"]
    assert rumour(wary, of_event(None), ids) == pytest.approx(usual)
    assert rumour(trusting, of_event("fire"), ids) == pytest.approx(usual)
    assert rumour(wary, of_event("fire"), ids) != pytest.approx(usual, abs=1e-4)


def test_the_workspace_trains_scores_and_explains_with_it(workspace, fill):
    _, labels = fill(workspace.store)
    rumours = [label == "rumour" for label in labels["label"].to_pylist()]
    workspace.store.upsert("articles", pa.table({"id": labels["id"], "rumour": rumours}))
    workspace.train("mfan", "rumour", settings=QUICK)
    workspace.store.upsert("articles", pa.table({"id": ["lone"], "text": ["A pianist won the prize"]}))
    whole = workspace.score(task="rumour").set_index("id").rumour_probability
    assert workspace.score("ferry1", task="rumour").rumour_probability.item() == pytest.approx(
        whole["ferry1"], abs=1e-6
    )
    assert workspace.store.embedding_width("articles") == QUICK["width"]
    linked, lone = (explain(workspace.store, id).tables for id in ("ferry1", "lone"))
    assert linked["hidden_links"]["title"][0].as_py().startswith("The ferry")
    assert lone["evidence"].select(["evidence", "share"]).to_pylist()[0] == {"evidence": "text", "share": 1}


def test_mistakes_get_one_line(world):
    graph, _, detector = world
    with pytest.raises(InputError, match="at least one"):
        MfanDetector(text_cnn=False, sentence=False, image=False, graph=False)
    with pytest.raises(InputError, match="multiple of 3"):
        MfanDetector(width=32)
    with pytest.raises(NotFoundError, match="no article 'absent'"):
        rumour(detector, graph, ["absent"])
    with pytest.raises(ModelError, match="damaged"):
        MfanDetector.load(detector.save() | {"reader.safetensors": b"cut"})
