"""Nothing but a story's evidence and other stories' labels may move its score."""

import numpy as np
import pyarrow as pa
import pytest

from analytics.detection.fitting import Lesson, fit
from analytics.detection.registry import find_task
from analytics.evaluation.harness import Trial
from analytics.evaluation.protocol import Protocol
from graphdb.graph import Graph
from graphdb.schema import TABLES
from ingest.sample.week import write_sample

FAKE = find_task("fake")
SMALL = {"fang_epochs": 1}


def held_out_scores(store, test):
    """The scores that `evaluate` gives these articles when the other labelled ones are for training."""
    ids = FAKE.labels(store)["id"].to_pylist()
    rows = [{"scheme": "s", "fold": 0, "item": id, "part": "test" if id in test else "train"} for id in ids]
    store.upsert("splits", pa.Table.from_pylist(rows))
    trial = Trial(store, protocol=Protocol("given"))
    scored = trial.run("blend", SMALL)
    found = dict(zip(trial.ids(scored.item).to_pylist(), scored.probabilities[:, 1], strict=True))
    return [found[id] for id in test]


def disguised(id):
    return id and f"{id[::-1]}!"


def copy_disguised(source, target):
    """The same graph under other ids, with its rows shuffled."""
    for name in ("sources", "articles", "users", "posts", "engagements", "citations"):
        table = TABLES[name]
        rows = source.read(name, table.names("given", "label"))
        columns = rows.take(np.random.default_rng(0).permutation(len(rows))).to_pydict()
        for column in columns:
            if column in ("id", "key", "post_id", "event") or table[column].refers_to:
                columns[column] = [disguised(id) for id in columns[column]]
        target.upsert(name, pa.table(columns, rows.schema))


def test_ids_order_test_labels_ratings_and_earlier_scores_change_no_score(week, scored, store):
    labels = FAKE.labels(week.store).sort_by("id")[::4].to_pydict()
    test = labels["id"]
    expected = held_out_scores(week.store, test)
    assert np.ptp(expected) > 0.3

    copy_disguised(week.store, store)
    assert held_out_scores(store, [disguised(id) for id in test]) == pytest.approx(expected, abs=1e-4)

    flipped = ["real" if label == "fake" else "fake" for label in labels["label"]]
    scored.store.upsert("articles", pa.table({"id": test, "label": flipped}))
    scored.store.upsert("ratings", pa.table({"id": test, "article": test, "value": flipped}))
    sources = scored.store.read("sources", ["id"])
    scored.store.upsert("sources", sources.append_column("factuality", pa.repeat("low", len(sources))))
    assert held_out_scores(scored.store, test) == pytest.approx(expected, abs=1e-4)


def test_shuffled_labels_score_at_chance_even_on_the_training_articles(workspace, tmp_path):
    workspace.ingest(write_sample(tmp_path / "week", stories=250))
    store, settings = workspace.store, {"fang_epochs": 0, "text_model": "none"}
    labels = FAKE.labels(store).sort_by("id")
    labels = labels.set_column(1, "label", labels["label"].take(np.random.default_rng(0).permutation(len(labels))))
    store.upsert("articles", labels)

    trial = Trial(store, protocol=Protocol(folds=2))
    assert trial.figures(trial.run("blend", settings))["auc"] == pytest.approx(0.5, abs=0.12)

    detector, measured = fit(Lesson(store, FAKE, Graph(store), labels), "blend", settings)
    own = trial.collect("own", lambda fold: detector.predict(trial.graph, trial.ids(fold.test)).probabilities)
    assert trial.figures(own)["auc"] == pytest.approx(0.5, abs=0.12)
    assert measured["auc"] == pytest.approx(0.5, abs=0.12)
