import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from gnn.wefend.classifier import Course, Examples
from gnn.wefend.counts import forest_arrays, forest_votes
from gnn.wefend.linear import platt
from gnn.wefend.settings import CLASSIFIERS, WefendSettings
from gnn.wefend.teaching import new_classifier
from graphdb.errors import InputError

SAID = (["写得真好", "谢谢分享", "喜欢这篇"], ["这不是真的！", "别信，没有这回事", "不实消息！"])  # noqa: RUF001
FILLER = ["路过", "看看", "今天天气", "hello there"]
TRUTH = np.arange(80) % 2


def report_sets():
    random = np.random.default_rng(0)
    return [[str(random.choice(SAID[fake])), *map(str, random.choice(FILLER, random.integers(3)))] for fake in TRUTH]


def annotator(kind, **settings):
    chosen = WefendSettings(annotator=kind, epochs=4, batch_size=10, text_model="all-MiniLM-L6-v2", **settings)
    return new_classifier(chosen, 0, "cpu", of_reports=True)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_each_kind_learns_chinese_ignores_order_and_batch_and_survives_saving(kind, tmp_path):
    texts, model = report_sets(), annotator(kind)
    model.prepare(texts[:50], tmp_path)
    inputs = model.read(texts, tmp_path)
    fitted = model.fitted(inputs, Course(Examples(np.arange(50), TRUTH[:50].astype(float))))
    found = fitted.probabilities(inputs)
    assert roc_auc_score(TRUTH[50:], found[50:]) > 0.95

    restored = annotator(kind)
    restored.restore(fitted.save())
    some = [members[::-1] for members in texts[:60:-1]]
    assert restored.probabilities(restored.read(some, tmp_path)) == pytest.approx(found[:60:-1], abs=1e-4)
    assert np.isfinite(restored.probabilities(restored.read([[], [""]], tmp_path))).all()


def test_the_entropy_penalty_makes_a_network_surer_of_unlabelled_texts():
    texts, model = report_sets(), annotator("cnn", learning_rate=5e-4)
    model.prepare(texts, None)
    inputs, given, others = model.read(texts, None), Examples(np.arange(50), TRUTH[:50] * 1.0), np.arange(50, 80)

    def sureness(course):
        return np.abs(model.fitted(inputs, course).probabilities(inputs[others]) - 0.5).mean()

    with pytest.MonkeyPatch.context() as patch:
        # The same draws in both runs, so that only the penalty differs.
        penalised = sureness(Course(given, unlabelled=others))
        patch.setattr("gnn.wefend.neural._ENTROPY_WEIGHT", 0.0)
        assert penalised > sureness(Course(given, unlabelled=others))


def test_word_vectors_start_the_network(tmp_path):
    (file := tmp_path / "words.txt").write_text("2 3\nhello 1 2 3\nunused 4 5 6\n")
    model = annotator("lstm", word_vectors=str(file))
    model.prepare(report_sets(), None)
    number = model.read([["hello"]], None).texts[0, 0]
    assert model._network.words.weight[number].tolist() == [1, 2, 3]

    for content in ("hello 1 x 3\n", "unused 4 5 6\n", "hello 1 2\nthere 1 2 3\n"):
        file.write_text(content)
        with pytest.raises(InputError, match="word2vec text file"):
            model.prepare(report_sets(), None)


def test_the_saved_forest_votes_as_scikit_learns():
    random = np.random.default_rng(0)
    features = random.normal(size=(400, 5)).astype(np.float32)
    truth = features[:, 0] * features[:, 1] + random.normal(size=400) > 0
    forest = RandomForestClassifier(10, max_depth=12, random_state=0).fit(features[:300], truth[:300])
    assert forest_votes(forest_arrays(forest), features) == pytest.approx(forest.predict_proba(features)[:, 1])


def test_scores_that_point_the_wrong_way_give_the_base_rate():
    slope, bias = platt(np.array([1.0, 1, 1, -1]), np.array([0, 0, 0, 1]))
    assert 0 < slope < 0.01
    assert bias == pytest.approx(np.log(1.5 / 3.5))


@pytest.mark.parametrize("settings", [{"selection": "best"}, {"supervision": "semi"}, {"share": 2}, {"preset": "x"}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        WefendSettings.of(settings)
