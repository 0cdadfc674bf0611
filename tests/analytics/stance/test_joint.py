import numpy as np
import pyarrow as pa
import pytest

from analytics.detection.fitting import Lesson
from analytics.detection.registry import find_task
from analytics.stance.joint import other_labels
from gnn.joint.detector import JointDetector
from gnn.joint.sequences import of_articles, of_posts
from graphdb.errors import InputError
from graphdb.graph import Graph

QUICK = {"epochs": 15, "patience": 15, "batch_size": 4, "width": 16, "learning_rate": 0.02}

SIDES = {
    "agree": "The {0} has been closed since Monday morning.\nThe council confirmed that the {0} is closed.",
    "disagree": "The story that the {0} has closed is a hoax.\nThe {0} is not closed and is open as usual.",
    "discuss": "The {0} has reportedly closed, sources claim.\nReports about the {0} remain unconfirmed.",
    "unrelated": "A pianist won the prize for young musicians.\nShe played two sonatas from memory.",
}


def pairs(*things, labelled=True):
    return [
        {"id": f"{thing}-{side}", "headline": f"The {thing} has closed", "body": body.format(thing)}
        | {"stance": side if labelled else None}
        for thing in things
        for side, body in SIDES.items()
    ]


@pytest.fixture
def corpus(workspace, load, threads):
    load(workspace, **threads)
    return workspace


def texts(sequences):
    return [[sequences.texts[place] for place in row if place >= 0] for row in sequences.steps[sequences.sequence]]


def test_sequences_are_the_claim_and_then_posts_in_time_order(corpus):
    graph, claim = Graph(corpus.store), "The bridge is shut"
    replies = ["I love the bridge in spring", "Any source on the bridge?", "That is a hoax about the bridge"]
    assert texts(of_articles(graph, pa.array(["post:t0"]), 3)) == [[claim, *replies[:2]]]
    in_parts = of_posts(graph, pa.array(["t0-deny", "t0", "t0-query"]), 3)
    assert texts(in_parts) == [[claim, replies[2]], [claim, *replies[:2]], [claim, *replies[:2]]]
    assert in_parts.step.tolist() == [1, 0, 2]


@pytest.mark.parametrize("settings", [QUICK, QUICK | {"preset": "paper", "learning_rate": 0.2, "variant": "uniform"}])
def test_veracity_is_learned_from_replies_and_written_back(settings, corpus, load):
    assert corpus.train("joint", "veracity", settings=settings)["stance_labels"].item() == 72
    new = [{"id": name, "user": "a", "text": "The ferry is shut"} for name in ("denied", "seen")]
    new += [
        {"id": "r1", "user": "b", "text": "That is a hoax about the ferry", "reply_to": "denied"},
        {"id": "r2", "user": "b", "text": "Yes, I saw the ferry myself", "reply_to": "seen"},
    ]
    load(corpus, posts=new)
    alone = corpus.score("post:seen", task="veracity")
    corpus.score(task="veracity")
    written = corpus.store.read("articles").to_pandas().set_index("id")
    assert written.loc[["post:denied", "post:seen"], "predicted_veracity"].tolist() == ["fake", "real"]
    assert written.loc["post:seen", "veracity_probability"] == pytest.approx(alone["veracity_probability"].item())


def test_rumours_of_any_veracity_count_as_rumours(corpus, load):
    calm = [{"id": f"c{day}", "title": f"Weather forecast for day {day}", "rumour": False} for day in range(8)]
    load(corpus, articles=calm)
    corpus.train("joint", "rumour", settings=QUICK | {"variant": "single", "epochs": 5})
    scores = corpus.score(task="rumour")
    assert ((scores["rumour_probability"] > 0.5) == scores["id"].str.startswith("post:")).all()


@pytest.mark.parametrize(
    ("task", "tested", "partner", "gone"),
    [
        ("veracity", "post:t3", "stance", {"t3-comment", "t3-query", "t3-support"}),
        ("stance", "t3-query", "rumour_class", {"post:t3"}),
    ],
)
def test_tested_threads_are_withheld_from_the_other_task(task, tested, partner, gone, corpus):
    store, spec = corpus.store, find_task(task)
    lesson = Lesson(store, spec, Graph(store), spec.labels(store), pa.array([tested]))
    ((name, labels),) = other_labels(lesson, JointDetector(task=task))["others"].items()
    assert name == partner
    assert set(find_task(partner).labels(store)["id"].to_pylist()) - set(labels["id"].to_pylist()) == gone


def test_the_order_of_rows_changes_nothing(corpus):
    graph, labels = Graph(corpus.store), find_task("stance").labels(corpus.store)
    backwards = graph.replace(posts=graph["posts"][::-1])
    answers = []
    for view, rows in ((graph, labels), (backwards, labels[::-1])):
        detector = JointDetector(task="stance", **QUICK | {"epochs": 2})
        detector.fit(view, rows, [])
        answers.append(detector.predict(view, labels["id"]).probabilities)
    np.testing.assert_array_equal(*answers)


@pytest.mark.parametrize(("model", "settings"), [("entailment", {}), ("joint", QUICK)])
def test_bodies_are_judged_against_headlines(model, settings, corpus, load):
    known = pairs("bridge", "school", "harbour", "airport", "hospital", "station")
    load(corpus, pairs=known + pairs("library", labelled=False))
    corpus.train(model, "pair", settings=settings)
    corpus.score(task="pair")
    written = corpus.store.read("pairs").to_pandas().set_index("id")["predicted_stance"]
    assert [written[f"library-{side}"] for side in SIDES] == list(SIDES)


def test_a_preset_yields_to_given_settings():
    settings = JointDetector(preset="paper", batch_size=3).settings()
    assert (settings["optimizer"], settings["inputs"], settings["batch_size"]) == ("adagrad", "words", 3)
    with pytest.raises(InputError, match="single, uniform, enhanced"):
        JointDetector(variant="double")
