import numpy as np
import pyarrow as pa
import pytest

from analytics.detection.fitting import Lesson
from analytics.sources.detector import SourceDetector
from analytics.sources.findings import findings_for
from analytics.sources.tasks import BIAS, FACTUALITY
from gnn.text.encoder import DEFAULT_MODEL
from graphdb.errors import InputError, ModelError
from graphdb.graph import Graph
from graphdb.runs import active_run
from ingest.sample.week import write_sample


def test_evaluate_gives_the_ablation_table(workspace, outlets):
    outlets(workspace.store)
    figures = workspace.evaluate(task="factuality", folds=3).set_index("model")["macro_f1"]
    assert figures.index[:2].tolist() == ["baly", "majority"]
    assert figures["baly"] > 0.8 > 0.5 > figures["channel: features.noise"]
    assert min(figures[["channel: features.signal", "channel: graph.links", "ensemble: without the graph"]]) > 0.7
    assert {"concatenation: all channels", "ensemble: graph"} <= set(figures.index)


@pytest.mark.parametrize("settings", [{"combine": "vote"}, {"channels": "youtub"}, {"balance": 2.0}])
def test_a_bad_setting_is_refused(workspace, outlets, settings):
    outlets(workspace.store)
    with pytest.raises(InputError, match=next(iter(settings)).removesuffix("s")):
        workspace.train(task="factuality", settings=settings)


def test_a_damaged_model_is_reported():
    with pytest.raises(ModelError, match="train it again"):
        SourceDetector.load({"model.json": b"{}", "svm.safetensors": b"?"})


def test_fine_tuning_never_sees_or_describes_a_tested_outlet(store, put, monkeypatch):
    from gnn.text.finetune import FineTuned

    topics = ("Unions demand fair wages, day {}", "Church leaders praise tax cuts, day {}")
    texts = {f"s{n}": topics[n % 2].format(n) for n in range(40)}
    put(store, "articles", [{"id": id, "source": id, "text": text} for id, text in texts.items()])
    ids, learned, fit = pa.array(list(texts)), [], FineTuned.fit
    monkeypatch.setattr(FineTuned, "fit", lambda self, some, targets: learned.extend(some) or fit(self, some, targets))
    detector = SourceDetector(device="cpu", fine_tune=True, fine_tune_model=DEFAULT_MODEL, fine_tune_epochs=1)
    detector.fit(Graph(store), pa.table({"id": ids[:36], "label": ["left", "right"] * 18}), BIAS.classes)
    prediction = detector.predict(Graph(store), ids)
    channels = prediction.evidence["channels"].to_pandas().groupby("channel")["id"].agg(set)
    teachers = {id for id, text in texts.items() if text in learned}
    assert teachers
    assert teachers <= set(ids[:36].to_pylist())
    assert channels["articles.tuned_text"] == channels["articles.tuned_classes"] == set(texts) - teachers
    assert channels["articles.classes"] == channels["articles.style"] == set(texts)
    assert prediction.probabilities[36:].argmax(axis=1).tolist() == [0, 2, 0, 2]
    loaded = SourceDetector.load(detector.save(), device="cpu").predict(Graph(store), ids)
    assert loaded.probabilities == pytest.approx(prediction.probabilities, abs=1e-4)


def test_article_results_are_channels_but_never_carry_a_tested_outlets_labels(workspace, tmp_path, put):
    store = workspace.store
    workspace.ingest(write_sample(tmp_path / "week", stories=80, seed=0))
    # Without leanings, no second model is fitted and no text is encoded.
    outlets = store.read("sources", ["id"])
    store.upsert("sources", outlets.append_column("bias", pa.nulls(len(outlets))), overwrite=True)
    workspace.train("fang", settings={"text_model": "none", "epochs": 1})
    workspace.train(task="factuality", settings={"channels": "graph"})
    workspace.sources()
    assert {"graph.article_scores", "graph.embedding"} <= set(
        active_run(store, "factuality", "train").metrics["weights"]
    )

    articles = store.read("articles", ["id", "source", "label"]).to_pandas().dropna()
    tested = articles["source"].mode()[0]

    def scores():
        lesson = Lesson(store, FACTUALITY, Graph(store), FACTUALITY.labels(store), pa.array([tested]))
        return np.sort(findings_for(lesson, SourceDetector(device="cpu"))["findings"].scores["fake_probability"])

    before, own = scores(), articles[articles["source"] == tested]
    flipped = [{"id": row.id, "label": "real" if row.label == "fake" else "fake"} for row in own.itertuples()]
    put(store, "articles", flipped)
    assert scores() == pytest.approx(before, abs=1e-4)
